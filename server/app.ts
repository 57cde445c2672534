import type { Logger } from 'pino';
import type { UserConfigFile } from './config/user-config.ts';
import { codeOf, SpoolError } from './contract/errors.ts';
import { examine } from './doctor.ts';
import { createHandlers, type DaemonOperations } from './http/handlers.ts';
import { createServer, type HttpServer } from './http/server.ts';
import { Accounts } from './providers/accounts.ts';
import { Credentials } from './providers/credentials.ts';
import { KeyFile } from './providers/key-file.ts';
import { Spool } from './spool.ts';
import { spoolVersion } from './store/package.ts';
import { explainStoreError } from './store/store-error.ts';

export interface AppOptions {
  home: string;
  token: string;
  host: string;
  config: UserConfigFile;
  logger: Logger;
  /** A client asked the daemon to stop. */
  onStopRequest(): void;
  /** The first run since the start has ended, and its client has been told. */
  onFirstAnswer(): void;
}

export interface App extends HttpServer {
  /** Carries on with the runs that the last daemon left. */
  resume(): void;
}

/** The daemon, but for its process. With a store that cannot be opened it still serves, to say why. */
export function createApp({ home, token, host, config, logger, onStopRequest, onFirstAnswer }: AppOptions): App {
  const startedAt = new Date().toISOString();
  const credentials = new Credentials(new KeyFile(home));
  const accounts = new Accounts(config, credentials);

  let opened: Spool | undefined;
  let whyNotOpened: unknown;
  try {
    opened = new Spool(home, config, credentials, accounts, logger);
  } catch (error) {
    whyNotOpened = explainStoreError(error);
    // That passes, and the next command then starts a daemon that works.
    if (codeOf(whyNotOpened) === 'disk_full') throw whyNotOpened;
    logger.error({ err: whyNotOpened }, 'the store cannot be opened');
  }
  opened?.queue.on('change', function onChange({ endedAt }) {
    if (endedAt === null) return;
    opened.queue.off('change', onChange);
    setImmediate(onFirstAnswer);
  });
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
    home,
    token,
    host,
    handlers: createHandlers(daemon, spool),
    committed: async () => opened?.store.committed(),
    onFault: (err) => logger.error({ err }, 'request fault'),
  });

  return {
    listen: server.listen,
    resume: () => void opened?.resume().catch((err) => logger.error({ err }, 'resume fault')),
    async close() {
      await server.close();
      await opened?.close();
    },
  };
}
