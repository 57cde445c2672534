import type { teamRoutes } from '../contract/team.ts';
import type { Reviews } from '../reviews/reviews.ts';
import type { TeamClient } from '../team/client.ts';
import type { Handlers } from './server.ts';

export const teamHandlers = (
  spool: () => { team: TeamClient; reviews: Reviews },
): Pick<Handlers, keyof typeof teamRoutes> => ({
  'POST /v1/team/login': ({ body }) => spool().team.login(body),
  'POST /v1/team/logout': ({ body }) => spool().team.logout(body.workspace),
  'POST /v1/team/status': ({ body }) => spool().team.status(body),
  'POST /v1/team/push': ({ body }) =>
    spool().team.push(body, (workspace) => spool().reviews.verdicts.madeIn(workspace)),
});
