import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Logger, pino } from 'pino';
import { createStream } from 'rotating-file-stream';

/** Each write wakes a thread, so lines go out together. */
const HOLD_MS = 50;

/** logs/daemon.log, and three older files. It gets ids, codes and stack traces; never prompts or keys. */
export function openLog(home: string): { logger: Logger; close(): Promise<void> } {
  const path = join(home, 'logs');
  mkdirSync(path, { recursive: true, mode: 0o700 });
  // A log that cannot be written, as on a full disk, is no reason to stop. The next line opens it again.
  const open = () => createStream('daemon.log', { path, size: '5M', rotate: 3, mode: 0o600 }).on('error', () => {});
  let file = open();
  let held = '';
  const flush = () => {
    if (file.errored) file = open();
    if (held) file.write(held);
    held = '';
  };
  const write = (line: string) => {
    if (!held) setTimeout(flush, HOLD_MS).unref();
    held += line;
  };
  const logger = pino(
    {
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      // Only the trace: an error's other fields may hold a request.
      serializers: { err: (error) => (error instanceof Error ? error.stack : String(error)) },
    },
    { write },
  );
  return {
    logger,
    async close() {
      flush();
      if (!file.destroyed) await once(file.end(), 'close').catch(() => {});
    },
  };
}
