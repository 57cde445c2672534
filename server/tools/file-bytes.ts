import { closeSync, constants, createReadStream, openSync, readFileSync, type Stats } from 'node:fs';
import { sha256 } from '../store/hash.ts';
import type { Place } from '../workspace/workspace.ts';

export const SMALL_FILE_BYTES = 256 * 1024;

/** The flags keep a link or a pipe that has just taken the file's place from being followed or waited on. */
const open = ({ absolute }: Place): number =>
  openSync(absolute, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);

export function readBytes(file: Place): Buffer {
  const fd = open(file);
  try {
    return readFileSync(fd);
  } finally {
    closeSync(fd);
  }
}

export const streamBytes = (file: Place, signal: AbortSignal): AsyncIterable<Buffer> =>
  createReadStream('', { fd: open(file), signal });

/** Differs once a file has changed. A large one is read in parts, so it is judged by its size and time. */
export const stampOf = ({ size, mtimeMs, ino }: Stats, bytes: Buffer | undefined): string =>
  bytes && size <= SMALL_FILE_BYTES ? sha256(bytes).slice(0, 16) : `${ino} ${size} ${mtimeMs}`;
