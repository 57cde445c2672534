import { chmodSync, mkdirSync, realpathSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { type App, createApp } from './app.ts';
import { UserConfigFile } from './config/user-config.ts';
import { codeOf, messageOf, SpoolError } from './contract/errors.ts';
import { inheritAddress, publishAddress } from './daemon-file.ts';
import { openLog } from './logger.ts';
import { takeInstanceLock } from './store/instance-lock.ts';
import { spoolVersion } from './store/package.ts';
import { explainStoreError } from './store/store-error.ts';

/** A stop that takes longer is cut short. That is as safe as any crash. */
const STOP_TIMEOUT_MS = 3000;

const V8_FLAGS = [
  // The daemon stays running, so a small heap is worth a few more collections.
  '--semi-space-growth-factor=1',
  '--heap-growing-percent=15',
  // Its time is spread over many functions that each run a few times a step. Compile them at once, and cheaply.
  '--always-sparkplug',
  '--no-turbo-inlining',
];

/** The launcher listens. By itself it saves only at an exit, which a daemon may never reach. */
const saveCompiledCode = (): void => void (process as NodeJS.EventEmitter).emit('spool:save-code');

/** Makes this process the daemon of a state folder, until a signal or a client stops it. */
export async function runDaemon(
  stateFolder: string,
  address: { host?: string; port?: number } = {},
): Promise<'listening' | 'already-running'> {
  // V8 takes cached code only under the flags that it was saved with, so what has been loaded so far is saved first.
  saveCompiledCode();
  setFlagsFromString(V8_FLAGS.join(' '));
  mkdirSync(stateFolder, { recursive: true, mode: 0o700 });
  chmodSync(stateFolder, 0o700);
  const home = realpathSync(stateFolder);
  const lock = takeInstanceLock(home);
  if (!lock) return 'already-running';

  const { logger, close: closeLog } = openLog(home);
  const config = new UserConfigFile(home);
  const { host = '127.0.0.1', port: fixedPort } = { ...config.latestValid()?.daemon, ...address };
  const { token, port: lastPort } = inheritAddress(home);

  let isStopping = false;
  async function stop(): Promise<void> {
    if (isStopping) return;
    isStopping = true;
    setTimeout(() => process.exit(1), STOP_TIMEOUT_MS);
    await app.close();
    logger.info('stopped');
    await closeLog();
    lock?.close();
    process.exit(0);
  }
  // Two ticks, so that the answer to the request is written first.
  const onStopRequest = () => setImmediate(() => setImmediate(stop));

  const app = createApp({ home, token, host, config, logger, onStopRequest, onFirstAnswer: saveCompiledCode });
  const url = await listen(app, host, fixedPort, lastPort);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);
  process.on('uncaughtException', (err) => {
    logger.fatal({ err }, 'crashed');
    void closeLog().finally(() => process.exit(1));
  });
  try {
    publishAddress(home, { url, token, pid: process.pid, version: spoolVersion });
  } catch (error) {
    // A daemon that no client can find would keep out the next one.
    await app.close();
    throw explainStoreError(error);
  }
  app.resume();
  logger.info({ url, pid: process.pid, version: spoolVersion }, 'listening');
  return 'listening';
}

async function listen(app: App, host: string, fixedPort: number | undefined, lastPort: number): Promise<string> {
  try {
    return await app.listen(fixedPort ?? lastPort);
  } catch (error) {
    if (fixedPort === undefined && lastPort !== 0 && codeOf(error) === 'EADDRINUSE')
      return listen(app, host, undefined, 0);
    await app.close();
    throw new SpoolError(
      'invalid_config',
      `The daemon cannot listen on ${host}: ${messageOf(error)}.`,
      'Free the port, or change [daemon] in config.toml.',
    );
  }
}
