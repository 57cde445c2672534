import { isUtf8 } from 'node:buffer';
import { createReadStream, fstatSync } from 'node:fs';
import { hasCode, messageOf } from '../sdk/error.ts';
import { MAX_BODY_BYTES, tooLarge } from '../sdk/exchange.ts';
import { SpoolError } from '../sdk/index.ts';
import { usageError } from './cli.ts';

async function readAll(source: AsyncIterable<Buffer>, name: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) throw tooLarge(name);
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof SpoolError) throw error;
    const cause = hasCode(error, 'ENOENT') ? 'does not exist' : `cannot be read (${messageOf(error)})`;
    throw usageError(`${name} ${cause}.`, 'Check the path.');
  }
  return Buffer.concat(chunks);
}

export const readFile = (path: string): Promise<Buffer> => readAll(createReadStream(path), path);

/** Less a byte order mark. Settings in another encoding would be misread without a word, so they are refused. */
export async function readTextFile(path: string): Promise<string> {
  const bytes = await readFile(path);
  if (!isUtf8(bytes)) throw usageError(`${path} is not UTF-8.`, 'Save it as UTF-8.');
  return new TextDecoder().decode(bytes);
}

export const readStdin = async (): Promise<string> =>
  new TextDecoder().decode(await readAll(process.stdin, 'The input'));

export function isStdinRedirected(): boolean {
  const stats = fstatSync(0);
  return stats.isFIFO() || stats.isFile();
}

export const canAsk = (): boolean => process.stdin.isTTY === true && process.stderr.isTTY === true;

/** One line from the person. Undefined at the end of input. */
export async function ask(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt, signal });
  // Emitted and not sent, so that whoever asked knows of it by the time this returns.
  lines.on('SIGINT', () => process.emit('SIGINT') && lines.close()).prompt();
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value?.trim();
}

export const confirm = async (question: string): Promise<boolean> =>
  /^y(es)?$/i.test((await ask(`${question} [y/N] `)) ?? '');

/** One line from a terminal, without showing it; or all of a pipe. */
export async function readSecret(prompt: string): Promise<string> {
  if (!process.stdin.isTTY) return readStdin();
  const { createInterface } = await import('node:readline');
  // With no output to echo to, nothing that is typed shows.
  const lines = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  lines.on('SIGINT', () => process.kill(process.pid, 'SIGINT'));
  process.stderr.write(prompt);
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  process.stderr.write('\n');
  return value;
}
