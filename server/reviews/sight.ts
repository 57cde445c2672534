import { posix } from 'node:path';
import { SpoolError } from '../contract/errors.ts';
import type { ToolCall } from '../contract/events.ts';
import { isTruncationWarning } from '../providers/truncation.ts';
import { contentOf } from '../providers/wires.ts';
import type { StoredEvent } from '../store/event-log.ts';
import { some } from '../workspace/paths.ts';
import { InvalidAnswer } from './answer.ts';
import type { Unshown } from './task.ts';

export interface Lookup {
  call: ToolCall;
  text: string;
  failed: boolean;
}

/** A line of a `read` result: its number, and the column at which it goes on if it was cut. */
const READ_LINE = /^(\d+)\t(?:.* \[Line cut\. Read on with offset=\1, limit=1, column=(\d+)\.\]$)?/s;

/** Each tool call of a review, with its result. */
export function lookupsOf(events: StoredEvent[]): Lookup[] {
  const lookups: Lookup[] = [];
  let calls: ToolCall[] = [];
  for (const event of events) {
    if (event.type === 'reply') calls = contentOf(event).calls;
    if (event.type !== 'tool_result') continue;
    const call = calls.find(({ id }) => id === event.callId);
    if (call) lookups.push({ call, text: event.text, failed: event.failed });
  }
  return lookups;
}

/** For each file that was opened, by line, the first column that was not shown. */
function readSoFar(lookups: Lookup[]): Map<string, number[]> {
  const files = new Map<string, number[]>();
  for (const { call, text } of lookups.filter(({ call, failed }) => call.name === 'read' && !failed)) {
    const { path, column }: { path: string; column?: number | null } = JSON.parse(call.arguments);
    const name = posix.normalize(path).normalize();
    const columns = files.get(name) ?? [];
    files.set(name, columns);
    for (const [, line, cutAt = Infinity] of text.split('\n').map((each) => each.match(READ_LINE) ?? [])) {
      if (!line) continue;
      const reached = columns[Number(line) - 1] ?? 1;
      if ((column ?? 1) <= reached) columns[Number(line) - 1] = Math.max(reached, Number(cutAt));
    }
  }
  return files;
}

/**
 * Refuses an answer from a reviewer that has not seen every line under review, and gives notes on what else it
 * did not see. That holds for RED too, which a dismissal or a re-review of a diff can turn into GREEN.
 */
export function requireSight({ toRead, references, binary }: Unshown, events: StoredEvent[], lookups: Lookup[]) {
  const cut = events.find((event) => event.type === 'warning' && isTruncationWarning(event.message));
  if (cut?.type === 'warning') {
    throw new SpoolError('too_large', cut.message, "Or set the model's `context_window` to what the server takes.");
  }
  const read = readSoFar(toRead.length + references.length > 0 ? lookups : []);
  const unread = toRead.flatMap(({ path, lines }) => {
    const columns = read.get(path.normalize()) ?? [];
    const gap = Array.from({ length: lines }, (_, index) => columns[index]).findIndex((next) => next !== Infinity);
    return gap < 0 ? [] : `${path} (from line ${gap + 1}${columns[gap] ? `, column ${columns[gap]}` : ''})`;
  });
  if (unread.length > 0) {
    throw new InvalidAnswer(
      `these files under review were not read to their end: ${some(unread, 20)}. Read them first`,
    );
  }
  const unopened = references.filter((path) => !read.has(path.normalize()));
  if (unopened.length > 0 && lookups.every(({ failed }) => failed)) {
    throw new InvalidAnswer('some files for reference were not shown, and none was looked at. Use the tools first');
  }
  return [
    ...(unopened.length > 0 ? [`Of the files for reference, the reviewer did not open: ${some(unopened)}.`] : []),
    ...(binary.length > 0 ? [`Binary, so the reviewer was told only their sizes: ${some(binary)}.`] : []),
  ];
}
