import { Readable } from 'node:stream';
import type { Environment } from '../contract/common.ts';
import type { DaemonStatus, DoctorCheck } from '../contract/daemon.ts';
import type { Accounts } from '../providers/accounts.ts';
import type { Queue } from '../queue/queue.ts';
import type { Feed } from '../sessions/feed.ts';
import type { Pins } from '../sessions/pins.ts';
import type { RunKeys } from '../sessions/run-keys.ts';
import type { RunViews } from '../sessions/run-views.ts';
import type { Search } from '../sessions/search.ts';
import type { Sender } from '../sessions/sender.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { Transcripts } from '../sessions/transcript.ts';
import { spoolVersion } from '../store/package.ts';
import type { Store } from '../store/store.ts';
import { invalidRequest } from './errors.ts';
import { streamDaemon, streamSession } from './event-stream.ts';
import { openApiDocument } from './openapi.ts';
import type { Handlers } from './server.ts';

/** What works even when the store does not. */
export interface DaemonOperations {
  accounts: Accounts;
  status(): DaemonStatus;
  stop(ifIdle: boolean): void;
  doctor(env?: Environment): Promise<DoctorCheck[]>;
}

export interface Operations {
  store: Store;
  queue: Queue;
  sessions: Sessions;
  sender: Sender;
  pins: Pins;
  runViews: RunViews;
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

  return {
    'GET /v1/health': () => ({ status: 'ok', version: spoolVersion, pid: process.pid }),
    'GET /v1/openapi.json': openApiDocument,
    'GET /v1/daemon': () => daemon.status(),
    'POST /v1/daemon/stop': ({ body }) => {
      daemon.stop(body.ifIdle ?? false);
      return { pid: process.pid };
    },
    'GET /v1/doctor': async () => ({ checks: await daemon.doctor() }),
    'POST /v1/doctor': async ({ body }) => ({ checks: await daemon.doctor(body.env) }),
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
    'DELETE /v1/auth/:provider': ({ params }) => ({ removed: daemon.accounts.logout(params.provider) }),

    'POST /v1/sessions': ({ body }) => spool().sessions.create(body),
    'GET /v1/sessions': ({ query }) => spool().sessions.list(query),
    'GET /v1/search': ({ query }) => spool().search.find(query),
    'GET /v1/sessions/:id': ({ params, query }) =>
      spool().sessions.present(spool().sessions.resolve(params.id, query.workspace)),
    'DELETE /v1/sessions/:id': async ({ params }) => ({ removed: await spool().sessions.remove(session(params)) }),
    'POST /v1/sessions/:id/move': ({ params, body }) => spool().sessions.move(session(params), body.workspace),
    'GET /v1/sessions/:id/pin': ({ params }) => spool().pins.read(session(params).pinHash),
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

    'POST /v1/sessions/:id/runs': async ({ params, query, body, headers, onClose }) => {
      const { store, sender, runViews } = spool();
      const run = await sender.send(params.id, body, headers['idempotency-key']?.toString());
      await store.committed();
      return runViews.present(query.wait ? await runViews.settled(run.id, onClose) : run);
    },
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
  };
}
