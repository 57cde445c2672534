import { contentOf } from '../providers/wires.ts';
import type { StoredEvent } from '../store/event-log.ts';
import { clip } from './clip.ts';

/** An event as plain text, for a reader who does not have the conversation. Empty if it says nothing. */
export function retell(event: StoredEvent): string {
  if (event.type === 'message') return `User: ${event.text}`;
  if (event.type === 'tool_result') return `${event.failed ? 'Failure' : 'Result'} of ${event.name}: ${event.text}`;
  if (event.type === 'note') return event.stamp === undefined ? `Note: ${event.text}` : '';
  if (event.type !== 'reply') return '';
  const { text, calls } = contentOf(event);
  return [text && `You: ${text}`, ...calls.map((call) => `You called ${call.name} ${call.arguments}`)]
    .filter(Boolean)
    .join('\n');
}

/** A history that is too large to be sent, cut down to `length`: the opening, then the latest of the rest. */
export function digest(opening: string, events: StoredEvent[], length: number): string {
  const start = clip(opening, length / 3);
  const told = events.map(retell).filter(Boolean);
  let left = length - Buffer.byteLength(start);
  const share = Math.max(left / told.length, Math.min(left / 4, 600));
  const kept: string[] = [];
  for (const text of told.toReversed()) {
    const piece = clip(text, share);
    left -= Buffer.byteLength(piece) + 2;
    if (left < 0) break;
    kept.unshift(piece);
  }
  const skipped = kept.length < told.length && `[${told.length - kept.length} earlier items are left out]`;
  return ['The conversation so far, shortened:', start, skipped, ...kept].filter(Boolean).join('\n\n');
}
