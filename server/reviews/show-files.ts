import { posix } from 'node:path';
import binaryExtensions from 'binary-extensions';
import { SpoolError } from '../contract/errors.ts';
import { some } from '../workspace/paths.ts';
import type { TreeEntry } from '../workspace/snapshots/snapshots.ts';
import type { Unshown } from './task.ts';

const MOST_NAMED_FILES = 300;
/** What a reviewer may be left to read, in first messages. With the first, that is about twice its window. */
const MOST_TO_READ = 4;
const BATCH_BYTES = 16 * 1024 ** 2;

interface Files {
  /** Those under review come first, and so have first claim on the room. */
  files: TreeEntry[];
  /** Those under review. The others are for reference. */
  own: Set<TreeEntry>;
  sizeOf(file: TreeEntry): number;
  load(blobs: string[]): Promise<Map<string, Buffer>>;
}

const isBinary = (content: Buffer): boolean => content.subarray(0, 8000).includes(0);

const MORE_BINARY_KINDS = [
  ...['avif', 'heic', 'lockb', 'mo', 'node', 'wasm', 'db', 'sqlite', 'sqlite3'],
  ...['arrow', 'avro', 'feather', 'parquet', 'npy', 'npz', 'pkl', 'h5', 'pt', 'onnx', 'gguf', 'safetensors'],
];
const BINARY_KINDS = new Set([...binaryExtensions, ...MORE_BINARY_KINDS].map((kind) => kind.toLowerCase()));

/** One NUL byte, or saving it as UTF-16, makes a source file binary too. */
const isNamedAsBinary = (path: string): boolean =>
  BINARY_KINDS.has(posix.basename(path).replace(/.*\./s, '').toLowerCase());

export const linesOf = (content: Buffer): string[] => new TextDecoder().decode(content).split(/\r?\n/);

/** As `read` counts them. */
function linesShown(content: Buffer): string[] {
  const lines = linesOf(content);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}

const isLink = ({ mode }: TreeEntry): boolean => mode === '120000';

const nameOf = (path: string): string => (/\p{Cc}/u.test(path) ? JSON.stringify(path) : path);

/** Every line of a file comes after its number, so no file can pose as a heading of the message. */
function show(file: TreeEntry, content: Buffer): string {
  if (isLink(file)) return `## ${nameOf(file.path)} (a link to ${JSON.stringify(content.toString())})`;
  if (isBinary(content)) return `## ${nameOf(file.path)} (binary, ${content.length} bytes)`;
  const heading = `## ${nameOf(file.path)}${file.mode === '100755' ? ' (executable)' : ''}`;
  return [heading, ...linesShown(content).map((line, index) => `${index + 1}\t${line}`)].join('\n');
}

function listing(heading: string, request: string, names: string[]): string[] {
  const more = names.length > MOST_NAMED_FILES ? ['and more, which glob lists'] : [];
  const items = [...names.slice(0, MOST_NAMED_FILES), ...more].map((name) => `- ${name}`);
  return items.length > 0 ? [`# ${heading}\n\n${request}\n${items.join('\n')}`] : [];
}

const listingsOf = ({ toRead, references }: Unshown): string[] => [
  ...listing(
    'Not shown, and under review',
    'Before you answer, `read` every line of each of these.',
    toRead.map(({ path, lines }) => `${nameOf(path)} (${lines} lines)`),
  ),
  ...listing(
    'Not shown, and for reference',
    'Look up what the criteria need of these before you answer.',
    references.map(nameOf),
  ),
];

const tooLarge = (room: number) =>
  new SpoolError(
    'too_large',
    `The artifact is too large for one reviewer, which is shown ${room} bytes and can read ${room * MOST_TO_READ} more, in ${MOST_NAMED_FILES} files.`,
    'Split it into several artifacts, or narrow it with `include` or `exclude`. `spool review` splits a change by itself.',
  );

const onlyBinary = (paths: string[]) =>
  new SpoolError(
    'invalid_request',
    `The artifact has only binary files, which a reviewer cannot read: ${some(paths)}.`,
    'Give it UTF-8 text, or use a command or a human eval.',
  );

const unreadableText = (paths: string[]) =>
  new SpoolError(
    'invalid_request',
    `A reviewer cannot read what is binary, UTF-16 or holds a NUL byte: ${some(paths)}.`,
    'Save text as UTF-8. Leave a binary file out of the artifact with `exclude`.',
  );

/** The sections of a first message that hold the files which fit in `room` bytes, and name the rest. */
export async function showFiles(source: Files, room: number) {
  const { files, own, sizeOf } = source;
  let unclaimed = room;
  const wanted = files.filter((file) => {
    const fits = sizeOf(file) + file.path.length <= unclaimed;
    if (fits) unclaimed -= sizeOf(file) + file.path.length;
    return fits || own.has(file);
  });
  const shown = new Map<TreeEntry, string>();
  const unshown: Unshown = { toRead: [], references: [], binary: [] };
  let [left, readable] = [room, room * MOST_TO_READ];
  for await (const { file, content } of contentsOf(wanted, source)) {
    const isText = !isLink(file) && !isBinary(content);
    const text = isText && content.length > left ? undefined : show(file, content);
    if (text && Buffer.byteLength(text) <= left) {
      shown.set(file, text);
      left -= Buffer.byteLength(text);
    } else if (own.has(file) && isText) {
      readable -= content.length;
      if (readable < 0 || unshown.toRead.length === MOST_NAMED_FILES) throw tooLarge(room);
      unshown.toRead.push({ path: file.path, lines: linesShown(content).length });
    } else if (own.has(file) && isLink(file)) shown.set(file, show(file, content));
    if (own.has(file) && isBinary(content)) unshown.binary.push(file.path);
  }
  if (unshown.binary.length === own.size) throw onlyBinary(unshown.binary);
  const unreadable = unshown.binary.filter((path) => !isNamedAsBinary(path));
  if (unreadable.length > 0) throw unreadableText(unreadable);
  unshown.references = files.filter((file) => !own.has(file) && !shown.has(file)).map(({ path }) => path);
  return { sections: [...shown.values(), ...listingsOf(unshown)], unshown };
}

/** Holds only a batch in memory at a time. */
async function* contentsOf(files: TreeEntry[], { sizeOf, load }: Files) {
  for (let rest = files; rest.length > 0; ) {
    let bytes = 0;
    const over = rest.findIndex((file) => {
      bytes += sizeOf(file);
      return bytes > BATCH_BYTES;
    });
    const batch = over < 0 ? rest : rest.slice(0, over + 1);
    const blobs = await load(batch.map(({ blob }) => blob));
    for (const file of batch) yield { file, content: blobs.get(file.blob) ?? Buffer.of() };
    rest = rest.slice(batch.length);
  }
}
