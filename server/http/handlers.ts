import { Readable } from 'node:stream';
import type { Environment } from '../contract/common.ts';
import type { DaemonStatus, DoctorCheck } from '../contract/daemon.ts';
import type { Accounts } from '../providers/accounts.ts';
import type { RunRecord } from '../queue/run-table.ts';
import type { Pins } from '../sessions/pin/pins.ts';
import type { RunKeys } from '../sessions/run/run-keys.ts';
import type { Sender } from '../sessions/sender.ts';
import type { SessionMaker } from '../sessions/session-maker.ts';
import { placeOf } from '../sessions/session-table.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { ContextViews } from '../sessions/views/context-views.ts';
import type { Feed } from '../sessions/views/feed.ts';
import type { Search } from '../sessions/views/search.ts';
import type { Transcripts } from '../sessions/views/transcript.ts';
import { backUp } from '../store/backup.ts';
import { spoolVersion } from '../store/package.ts';
import type { Store } from '../store/store.ts';
import { changeHandlers } from './change-handlers.ts';
import { configHandlers } from './config-handlers.ts';
import { invalidRequest } from './errors.ts';
import { type Announcers, streamDaemon, streamSession } from './event-stream.ts';
import { openApiDocument } from './openapi.ts';
import { reviewHandlers } from './review-handlers.ts';
import type { Handlers } from './server.ts';
import { teamHandlers } from './team-handlers.ts';
import { webHandlers } from './web-handlers.ts';

/** What works even when the store does not. */
export interface DaemonOperations {
  accounts: Accounts;
  status(): DaemonStatus;
  stop(ifIdle: boolean): void;
  doctor(env?: Environment): Promise<DoctorCheck[]>;
}

type NeededBy<Create extends (spool: () => never) => unknown> = ReturnType<Parameters<Create>[0]>;

export type Operations = SessionOperations &
  NeededBy<typeof configHandlers> &
  NeededBy<typeof changeHandlers> &
  NeededBy<typeof reviewHandlers> &
  NeededBy<typeof teamHandlers> &
  NeededBy<typeof webHandlers>;

interface SessionOperations extends Announcers {
  store: Store;
  maker: SessionMaker;
  contextViews: ContextViews;
  sessions: Sessions;
  sender: Sender;
  pins: Pins;
  runKeys: RunKeys;
  transcripts: Transcripts;
  search: Search;
  feed: Feed;
}

function seqOf(lastEventId: string | string[]): number {
  if (/^\d{1,15}$/.test(`${lastEventId}`)) return Number(lastEventId);
  throw invalidRequest("Last-Event-ID must be an event's seq.");
}

/** `spool()` throws the cause when the store could not be opened. */
export function createHandlers(daemon: DaemonOperations, spool: () => Operations): Handlers {
  const session = ({ id }: { id: string }) => spool().sessions.resolve(id);
  const accepted = async (run: RunRecord, wait: boolean | undefined, onClose: (listener: () => void) => void) => {
    const { store, runViews } = spool();
    await store.committed();
    return runViews.present(wait ? await runViews.settled(run.id, onClose) : run);
  };

  return {
    ...configHandlers(spool),
    ...changeHandlers(spool),
    ...reviewHandlers(spool),
    ...teamHandlers(spool),
    ...webHandlers(spool),

    'GET /v1/health': () => ({ status: 'ok', version: spoolVersion, pid: process.pid }),
    'GET /v1/openapi.json': openApiDocument,
    'GET /v1/daemon': () => daemon.status(),
    'POST /v1/daemon/stop': ({ body }) => {
      daemon.stop(body.ifIdle ?? false);
      return { pid: process.pid };
    },
    'GET /v1/doctor': async () => ({ checks: await daemon.doctor() }),
    'POST /v1/doctor': async ({ body }) => ({ checks: await daemon.doctor(body.env) }),
    'POST /v1/backup': ({ body }) => backUp(spool().store, body.file),
    'POST /v1/models': ({ body }) => daemon.accounts.models(body.provider, body.env),
    'POST /v1/auth': ({ body }) => {
      spool().runKeys.offer(body.env);
      return { items: daemon.accounts.statuses(body.env) };
    },
    'PUT /v1/auth/:provider': ({ params, body }) => {
      const { runKeys } = spool();
      const status = daemon.accounts.login(params.provider, body.key, body.env);
      runKeys.offer();
      return status;
    },
    'DELETE /v1/auth/:provider': ({ params }) => daemon.accounts.signOut(params.provider),
    'POST /v1/auth/chatgpt/sign-in': ({ body }) => daemon.accounts.beginSignIn(body),
    'GET /v1/auth/chatgpt/sign-in': async () => {
      const status = await daemon.accounts.signedIn();
      spool().runKeys.offer();
      return status;
    },

    'POST /v1/sessions': async ({ body }) => spool().sessions.present(await spool().maker.create(body)),
    'GET /v1/sessions': ({ query }) => spool().sessions.list(query),
    'GET /v1/search': ({ query }) => spool().search.find(query),
    'GET /v1/sessions/:id': ({ params, query }) =>
      spool().sessions.present(spool().sessions.resolve(params.id, query.workspace)),
    'DELETE /v1/sessions/:id': async ({ params }) => ({ removed: await spool().sessions.remove(session(params)) }),
    'POST /v1/sessions/:id/move': ({ params, body }) => spool().sessions.move(session(params), body.workspace),
    'GET /v1/sessions/:id/pin': ({ params }) => spool().pins.read(session(params).pinHash),
    'POST /v1/sessions/:id/fork': async ({ params, body }) =>
      spool().sessions.present(await spool().maker.fork(session(params), body)),
    'GET /v1/sessions/:id/lockfile': ({ params }) => spool().maker.lockfile(session(params)),
    'POST /v1/sessions/:id/drift': async ({ params, body }) => ({
      differences: await spool().maker.drift(session(params), body.env),
    }),
    'GET /v1/sessions/:id/context': ({ params }) => spool().contextViews.report(session(params)),
    'GET /v1/sessions/:id/steps/:step/request': ({ params }) =>
      spool().contextViews.request(session(params), params.step),
    'GET /v1/sessions/:id/transitions': ({ params, query }) => spool().contextViews.transitions(session(params), query),
    'POST /v1/sessions/:id/compact': ({ params, query, body, onClose }) =>
      accepted(
        spool().sender.chore(session(params), { kind: 'compact', focus: body.focus }, body.env),
        query.wait,
        onClose,
      ),
    'POST /v1/sessions/:id/reset': ({ params, query, onClose }) =>
      accepted(spool().sender.chore(session(params), { kind: 'reset' }), query.wait, onClose),
    'POST /v1/sessions/:id/exclude': ({ params, query, body, onClose }) =>
      accepted(spool().sender.chore(session(params), { kind: 'exclude', seq: body.seq }), query.wait, onClose),
    'GET /v1/sessions/:id/summary': ({ params }) => spool().transcripts.summary(session(params)),
    'GET /v1/sessions/:id/export': ({ params }) =>
      Readable.from(spool().transcripts.export(spool().sessions.present(session(params)))),
    'GET /v1/sessions/:id/events': ({ params, query, headers, openStream }) => {
      const { id } = session(params);
      const after = seqOf(headers['last-event-id'] || query.cursor || `${query.after}`);
      if (!headers.accept?.includes('text/event-stream')) return spool().transcripts.page(id, after, query.limit);
      return streamSession(openStream(), spool(), id, after);
    },
    'GET /v1/blobs/:hash': ({ params }) => ({ data: spool().transcripts.blob(params.hash) }),

    'POST /v1/sessions/:id/runs': async ({ params, query, body, headers, onClose }) =>
      accepted(await spool().sender.send(params.id, body, headers['idempotency-key']?.toString()), query.wait, onClose),
    'GET /v1/sessions/:id/runs': ({ params, query }) => spool().runViews.ofSession(session(params).id, query),
    'GET /v1/runs': ({ query }) => spool().runViews.list(query),
    'GET /v1/runs/:id': async ({ params, query, onClose }) => {
      const { runViews } = spool();
      return runViews.present(query.wait ? await runViews.settled(params.id, onClose) : runViews.get(params.id));
    },
    'POST /v1/runs/:id/cancel': async ({ params, onClose }) =>
      spool().runViews.present(await spool().runViews.cancel(params.id, onClose)),
    'GET /v1/events': ({ openStream }) => {
      const operations = spool();
      return streamDaemon(openStream(), operations);
    },

    'GET /v1/approvals': ({ query }) => spool().approvals.list(query),
    'GET /v1/approvals/:id': ({ params }) => spool().approvals.get(params.id),
    'POST /v1/approvals/:id': ({ params, body }) => spool().approvals.answer(params.id, body),
    'GET /v1/approval-rules': ({ query }) => ({
      items: spool().approvals.rules(placeOf(query.workspace).workspace),
      next: null,
    }),
    'DELETE /v1/approval-rules': ({ query }) => ({
      removed: spool().approvals.removeRules(placeOf(query.workspace).workspace),
    }),
  };
}
