import { stripVTControlCharacters } from 'node:util';
import { randomId } from '../store/hash.ts';
import type { Store } from '../store/store.ts';
import { Capture } from '../workspace/processes/capture.ts';
import { pageBytes } from './page.ts';
import { type ToolContext, ToolError } from './tool.ts';

/** Of the start of an output, and as many of its end. */
export const KEPT_CHARACTERS = 500_000;
const KEPT_OUTPUTS = 50;
const MOST_SHOWN = 16_000;

/** Output that is too long for one result. The model gets both ends, and can page through the rest. */
export class Outputs {
  constructor(private readonly store: Store) {}

  show(output: string, { pin, sessionId }: ToolContext): string {
    const text = stripVTControlCharacters(output).replaceAll('\0', '␀');
    const half = Math.floor(Math.min(pageBytes(pin) / 2, MOST_SHOWN) / 2);
    if (text.length <= 2 * half) return text;

    const id = randomId().slice(0, 8);
    const kept = new Capture(KEPT_CHARACTERS + 100); // With room for the note of a capture before it.
    kept.add(text);
    const { lastInsertRowid } = this.store.run(
      'INSERT INTO command_outputs (id, session_id, text) VALUES (?, ?, ?)',
      ...[id, sessionId, kept.toString()],
    );
    this.store.run('DELETE FROM command_outputs WHERE number <= ? - ?', lastInsertRowid, KEPT_OUTPUTS);
    const head = wholeLines(text.slice(0, half));
    const tail = text.slice(-half).replace(/^.{0,200}\n(?=.)/, '');
    const missing = text.length - head.length - tail.length;
    return `${head}\n[${missing} characters left out. To read on, call output with id="${id}", offset=${head.length}.]\n${tail}`;
  }

  page(id: string, offset: number, { pin }: ToolContext): string {
    const { text } = this.store.get<{ text: string }>('SELECT text FROM command_outputs WHERE id = ?', id) ?? {};
    if (text === undefined) {
      throw new ToolError(`Nothing has the id "${id}": it has ended, or is no longer kept. Run the command again.`);
    }
    if (offset >= text.length) throw new ToolError(`The output ends at offset ${text.length}.`);
    if (text.length - offset <= pageBytes(pin)) return text.slice(offset);
    const page = wholeLines(text.slice(offset, offset + pageBytes(pin)));
    return `${page}\n[${text.length} characters in all. Call again with offset=${offset + page.length} for the rest.]`;
  }

  forget(sessionId: string): void {
    this.store.run('DELETE FROM command_outputs WHERE session_id = ?', sessionId);
  }
}

/** Ends at a line break if one is near, and never within a character. */
function wholeLines(text: string): string {
  const end = text.lastIndexOf('\n') + 1;
  return text.length - end < 200 && end > 0 ? text.slice(0, end) : text.replace(/[\ud800-\udbff]$/, '');
}
