import { posix } from 'node:path';
import { sha256 } from '../store/hash.ts';
import { byPath } from '../workspace/paths.ts';

/** The diff of one file, or a stretch of it. */
export interface Piece {
  path: string;
  text: string;
}

export interface Part {
  name: string;
  pieces: Piece[];
}

const sizeOf = (pieces: Piece[]): number => pieces.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);

/** Puts its number in the new file before each line of a diff, since models miscount from a hunk's header. */
export function numberDiff(diff: string): string {
  let number: number | undefined;
  const lines = diff.split('\n').map((line) => {
    if (line.startsWith('diff --git ')) number = undefined;
    const start = line.match(/^@@ -\S+ \+(\d+)/)?.[1];
    if (start) number = Number(start);
    if (start || number === undefined || line === '') return line;
    return /^[ +]/.test(line) ? `${number++}\t${line}` : `\t${line}`;
  });
  return lines.join('\n');
}

/**
 * Divides a change into parts of at most `limit` bytes. Cuts fall between folders where they can, and
 * depend on names and not on running totals: an edit to one file leaves the other parts as they were.
 */
export function split(diffs: Piece[], limit: number): Part[] {
  const sorted = diffs.toSorted(byPath);
  const ranks = sorted.map(({ path }, index) => rankOfCut(sorted[index - 1]?.path ?? '', path));
  const divide = (from: number, to: number): Part[] => {
    const pieces = sorted.slice(from, to);
    const [first] = pieces;
    if (!first) return [];
    if (sizeOf(pieces) <= limit) return [{ name: nameOf(pieces), pieces }];
    if (pieces.length === 1) return stretchesOf(first, limit);
    const inner = ranks.slice(from + 1, to);
    const cut = from + 1 + inner.indexOf(inner.reduce((a, b) => Math.min(a, b)));
    return [...divide(from, cut), ...divide(cut, to)];
  };
  return divide(0, sorted.length);
}

/** The lower, the better: the number of folders that the two share, and a fraction that breaks ties. */
function rankOfCut(before: string, after: string): number {
  return sharedFolders(before, after).length + Number.parseInt(sha256(after).slice(0, 8), 16) / 2 ** 32;
}

function sharedFolders(a: string, b: string): string[] {
  const [left, right] = [a.split('/').slice(0, -1), b.split('/').slice(0, -1)];
  const differs = left.findIndex((name, depth) => name !== right[depth]);
  return differs < 0 ? left : left.slice(0, differs);
}

function nameOf(pieces: Piece[]): string {
  const [first = '', last = ''] = [pieces[0]?.path, pieces.at(-1)?.path];
  if (first === last) return first;
  const depth = sharedFolders(first, last).length;
  const [from, to] = [first, last].map((path) => path.split('/')[depth]);
  return posix.join(...sharedFolders(first, last), `${from}..${to}`);
}

/** Each stretch repeats the file's header. A line that is over the limit by itself goes on in the next. */
function stretchesOf({ path, text }: Piece, limit: number): Part[] {
  const header = text.slice(0, Math.max(0, text.indexOf('\n@@') + 1));
  const room = Math.max(limit - header.length, limit / 2) * (text.length / Buffer.byteLength(text));
  const stretches: string[] = [];
  for (let from = header.length; from < text.length; ) {
    const lineEnd = text.lastIndexOf('\n', from + Math.floor(room) - 1) + 1;
    const to = lineEnd > from ? lineEnd : from + Math.floor(room);
    stretches.push(header + text.slice(from, to).toWellFormed());
    from = to;
  }
  return stretches.map((stretch, index) => ({ name: `${path}#${index + 1}`, pieces: [{ path, text: stretch }] }));
}
