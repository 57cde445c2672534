import { join } from 'node:path';
import type { Logger } from 'pino';
import type { UserConfigFile } from './config/user-config.ts';
import { SpoolError } from './contract/errors.ts';
import { examine } from './doctor.ts';
import { createHandlers, type DaemonOperations } from './http/handlers.ts';
import { createServer, type HttpServer } from './http/server.ts';
import { Accounts } from './providers/accounts.ts';
import { Credentials } from './providers/credentials.ts';
import { KeyFile } from './providers/key-file.ts';
import { Queue } from './queue/queue.ts';
import { RunTable } from './queue/run-table.ts';
import { MessageExecutor } from './sessions/executor.ts';
import { Feed } from './sessions/feed.ts';
import { MESSAGE_KIND } from './sessions/message-run.ts';
import { Pins } from './sessions/pins.ts';
import { Prefixes } from './sessions/prefixes.ts';
import { Retries } from './sessions/retries.ts';
import { RunKeys } from './sessions/run-keys.ts';
import { RunViews } from './sessions/run-views.ts';
import { Search } from './sessions/search.ts';
import { Sender } from './sessions/sender.ts';
import { SessionTable } from './sessions/session-table.ts';
import { Sessions } from './sessions/sessions.ts';
import { Transcripts } from './sessions/transcript.ts';
import { EventLog } from './store/event-log.ts';
import { spoolVersion } from './store/package.ts';
import { Store } from './store/store.ts';
import { explainStoreError } from './store/store-error.ts';

export interface AppOptions {
  home: string;
  token: string;
  host: string;
  config: UserConfigFile;
  logger: Logger;
  /** A client asked the daemon to stop. */
  onStopRequest(): void;
}

export interface App extends HttpServer {
  /** Carries on with the runs that the last daemon left. */
  resume(): void;
}

/** Wires all that stands on the store. */
function openSpool({ home, config, logger }: AppOptions, credentials: Credentials, accounts: Accounts) {
  const store = Store.open(join(home, 'spool.db'));
  const log = new EventLog(store);
  const runs = new RunTable(store);
  const queue = new Queue(store, runs, {
    total: () => config.latestValid()?.queue.max_concurrent ?? Infinity,
    ofLane: (provider) => config.latestValid()?.providers[provider]?.max_concurrent ?? Infinity,
  });
  const sessionTable = new SessionTable(store, log);
  const pins = new Pins(log, config, accounts);
  const parts = {
    ...{ home, config, accounts, store, log, runs, queue, sessionTable, pins },
    sessions: new Sessions(store, log, sessionTable, runs, pins),
    runKeys: new RunKeys(credentials, config, runs, queue),
    runViews: new RunViews(log, runs, queue),
    prefixes: new Prefixes(store, log, pins),
    transcripts: new Transcripts(log),
    search: new Search(store, log),
    retries: new Retries(store),
    feed: new Feed(log),
  };

  queue.on('fault', (err) => logger.error({ err }, 'queue fault'));
  queue.on('change', ({ id, sessionId, status, error, wait, activeMs }) => {
    // Codes only: a provider's message may quote the prompt.
    if (status !== 'queued' && status !== 'running') {
      logger.info({ run: id, session: sessionId, cause: error?.code ?? wait?.reason, activeMs }, `run ${status}`);
    }
  });
  const resume = () => {
    queue.start({ [MESSAGE_KIND]: new MessageExecutor(parts) });
    queue.wakeAll('key');
    queue.wakeAll('config');
    // This also fills the slots that a raised limit has added.
    config.on('change', () => queue.wakeAll('config'));
  };
  return { ...parts, sender: new Sender(parts), resume };
}

/** The daemon, but for its process. With a store that cannot be opened it still serves, to say why. */
export function createApp(options: AppOptions): App {
  const { home, token, host, config, logger, onStopRequest } = options;
  const startedAt = new Date().toISOString();
  const credentials = new Credentials(new KeyFile(home));
  const accounts = new Accounts(config, credentials);

  let opened: ReturnType<typeof openSpool> | undefined;
  let whyNotOpened: unknown;
  try {
    opened = openSpool(options, credentials, accounts);
  } catch (error) {
    whyNotOpened = explainStoreError(error);
    logger.error({ err: whyNotOpened }, 'the store cannot be opened');
  }
  const spool = () => {
    if (!opened) throw whyNotOpened;
    return opened;
  };

  const countRuns = () => opened?.runs.countByStatus() ?? { queued: 0, running: 0, waiting: 0 };
  const daemon: DaemonOperations = {
    accounts,
    status: () => ({ version: spoolVersion, pid: process.pid, home, startedAt, runs: countRuns() }),
    doctor: (env) => examine({ home, config, accounts, stored: spool }, env),
    stop(ifIdle) {
      if (ifIdle && Object.values(countRuns()).some((count) => count > 0)) {
        throw new SpoolError('daemon_busy', 'The daemon has unfinished runs.', '`spool queue` shows them.');
      }
      onStopRequest();
    },
  };
  const server = createServer({
    token,
    host,
    handlers: createHandlers(daemon, spool),
    committed: async () => opened?.store.committed(),
    onFault: (err) => logger.error({ err }, 'request fault'),
  });

  return {
    listen: server.listen,
    resume: () => opened?.resume(),
    async close() {
      await server.close();
      await opened?.queue.stop();
      opened?.store.close();
    },
  };
}
