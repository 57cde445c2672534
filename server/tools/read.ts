import * as z from 'zod';
import type { Entry } from '../workspace/workspace.ts';
import { readBytes, SMALL_FILE_BYTES, stampOf, streamBytes } from './file-bytes.ts';
import { fillPage, Position } from './page.ts';
import { Argument, defineTool, ToolError } from './tool.ts';

const MAX_LINES = 2000;
const LINE_LENGTH = 2000;
const SNIFFED_BYTES = 64 * 1024;

export const read = defineTool({
  name: 'read',
  description: `Read a text file. Each line comes after its number and a tab. Shows up to ${MAX_LINES} lines, and says how to go on.`,
  input: z.strictObject({
    path: Argument.describe('The file, relative to the workspace root.'),
    offset: Position.optional().describe('The first line to show, from 1.'),
    limit: z.int().min(1).optional().describe('How many lines to show.'),
    column: Position.optional().describe('Where to start in each line, from 1. For a line that was cut.'),
  }),
  readOnly: true,
  async execute({ path, offset = 1, limit = MAX_LINES, column = 1 }, { workspace, signal, pin, seen }) {
    const file = workspace.find(path, { anywhere: pin.config.permissions === 'full-access' });
    if (file.stats.isDirectory()) throw new ToolError(`${file.path} is a folder. Use list to see what it holds.`);
    // A small file takes less time to read than to hand to another thread.
    const bytes = file.stats.size <= SMALL_FILE_BYTES ? readBytes(file) : undefined;
    const chunks = bytes ? [bytes] : streamBytes(file, signal);
    const lines = numberedLines(textOf(file, chunks), offset, column);
    const page = await fillPage(lines, pin, { offset, limit: Math.min(limit, MAX_LINES), more: 'The file goes on.' });
    seen.set(file.path, stampOf(file.stats, bytes));
    return page || `${file.path} is empty.`;
  },
});

/** A file's text piece by piece, without its BOM. */
async function* textOf({ path, stats }: Entry, chunks: AsyncIterable<Buffer> | Buffer[]): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let isFirst = true;
  for await (const bytes of chunks) {
    if (isFirst && bytes.subarray(0, SNIFFED_BYTES).includes(0)) {
      throw new ToolError(`${path} is a binary file of ${stats.size} bytes. Only UTF-8 text can be read.`);
    }
    isFirst = false;
    yield decoder.decode(bytes, { stream: true });
  }
  yield decoder.decode();
}

/** Holds only the shown part of one line at a time, however long the file or the line. */
async function* numberedLines(text: AsyncIterable<string>, offset: number, column: number): AsyncGenerator<string> {
  // Two more than are shown: one may be the CR of a CRLF, and the other proves that the line goes on.
  const end = column - 1 + LINE_LENGTH + 2;
  let number = 1;
  let length = 0;
  let kept = '';
  for await (const piece of text) {
    for (const [index, part] of piece.split('\n').entries()) {
      if (index > 0) {
        if (number >= offset) yield formatLine(number, kept, column);
        number++;
        length = 0;
        kept = '';
      }
      if (number >= offset && length < end) kept += part.slice(Math.max(column - 1 - length, 0), end - length);
      length += part.length;
    }
  }
  const lineCount = length > 0 ? number : number - 1;
  if (lineCount > 0 && offset > lineCount) {
    throw new ToolError(`The file ends at line ${lineCount}. Use an offset up to that.`);
  }
  if (length > 0) yield formatLine(number, kept, column);
}

function formatLine(number: number, kept: string, column: number): string {
  const line = kept.replace(/\r$/, '');
  if (line.length <= LINE_LENGTH) return `${number}\t${line}`;
  const shown = line.slice(0, LINE_LENGTH).replace(/\p{Surrogate}$/u, '');
  return `${number}\t${shown} [Line cut. Read on with offset=${number}, limit=1, column=${column + shown.length}.]`;
}
