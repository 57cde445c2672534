import type { changeRoutes } from '../contract/changes.ts';
import type { Changes } from '../sessions/changes/changes.ts';
import { requireWorkspace, type Sessions } from '../sessions/sessions.ts';
import type { Handlers } from './server.ts';

export function changeHandlers(
  spool: () => { changes: Changes; sessions: Sessions },
): Pick<Handlers, keyof typeof changeRoutes> {
  const session = ({ id }: { id: string }) => spool().sessions.resolve(id);
  return {
    'GET /v1/sessions/:id/diff': ({ params, query }) => spool().changes.diff(session(params), query.run),
    'GET /v1/sessions/:id/diff/file': ({ params, query }) =>
      spool().changes.sides(session(params), query.path, query.run),
    'POST /v1/sessions/:id/undo': ({ params, body }) => {
      const found = session(params);
      requireWorkspace(found);
      return spool().changes.undo(found, body);
    },
  };
}
