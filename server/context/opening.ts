import type { Manifest } from '../contract/context.ts';
import type { PlanItem } from '../contract/events.ts';
import { clip } from './clip.ts';

/** What outlives any conversation. */
export interface Durable {
  /** The user's messages from before the open task, oldest first. */
  earlier: string[];
  /** The words of the open task, unless the segment keeps them as they were sent. */
  task: string[];
  plan: PlanItem[];
}

export interface Orientation extends Pick<Manifest, 'kind' | 'trigger' | 'stallCount' | 'checkpoints'> {
  at: string | undefined;
  changedFiles: string[];
  failures: string[];
}

const RECALL = 'Use `recall` to search all that came before.';
const CUT = '[cut here; `recall` has the rest]';
const SHORTEST_QUOTE = 200;
const MARKS = { pending: '[ ]', in_progress: '[>]', done: '[x]' };

const section = (title: string, body: string): string => body && `## ${title}\n${body}`;
const bullets = (items: string[]): string => items.map((item) => `- ${item}`).join('\n');

/** Messages word for word, within `bytes`: the first and the latest, then the rest from the newest back. */
function quote(messages: string[], bytes: number): string {
  const order = [...new Set([0, ...[...messages.keys()].reverse()])].slice(0, messages.length);
  const quotes = new Map<number, string>();
  let left = bytes;
  for (const [rank, index] of order.entries()) {
    const text = messages[index] ?? '';
    // The first two are cut if need be. The first leaves the latest up to half.
    const share =
      rank === 0 && messages.length > 1 ? left - Math.min(Buffer.byteLength(messages.at(-1) ?? ''), left / 2) : left;
    if (rank > 1 && Buffer.byteLength(text) > left) continue;
    const kept = `<message>\n${clip(text, Math.max(share, SHORTEST_QUOTE), CUT)}\n</message>`;
    quotes.set(index, kept);
    left -= Buffer.byteLength(kept);
  }
  const missing = messages.length - quotes.size;
  return [
    ...[...quotes].sort(([a], [b]) => a - b).map(([, text]) => text),
    missing > 0 && `(${missing} more are left out.)`,
  ]
    .filter(Boolean)
    .join('\n');
}

/** An opening less its quote of one message, whole or cut. */
export const withoutQuote = (opening: string, text: string): string =>
  opening
    .replaceAll(`<message>\n${text}\n</message>`, '')
    .replace(/<message>\n(.*?)\n<\/message>/gs, (quoted, kept: string) => {
      const [head = '', tail] = kept.split(`\n${CUT}\n`);
      return tail !== undefined && text.startsWith(head.slice(0, -1)) ? '' : quoted;
    });

/** The open task comes last and has the first claim on `bytes`; then `middle`; then the earlier messages. */
function compose(lead: string, middle: string[], { earlier, task, plan }: Durable, bytes: number): string {
  const open = quote(task, bytes * 0.6);
  const steps = clip(bullets(plan.map(({ status, text }) => `${MARKS[status]} ${text}`)), bytes * 0.15);
  const room = bytes - Buffer.byteLength(lead + open + steps);
  const body = clip(
    middle.filter(Boolean).join('\n\n'),
    room - Math.min(Buffer.byteLength(earlier.join('')), room * 0.4),
  );
  return [
    lead,
    section("The user's earlier messages, word for word", quote(earlier, room - Buffer.byteLength(body))),
    body,
    section('Your plan', steps),
    section("The open task, in the user's words. Carry on with it", open),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export const compactionOpening = (summary: string, durable: Durable, bytes: number): string =>
  compose(
    `The conversation so far was compacted to save room. ${RECALL}`,
    [section('Your summary', summary)],
    durable,
    bytes,
  );

export function resetOpening(facts: Orientation, durable: Durable, bytes: number): string {
  const { kind, at, trigger, stallCount, checkpoints, changedFiles, failures } = facts;
  const lead = [
    `Your context was reset. Kind: ${kind}.${at ? ` Time: ${at}.` : ''} Trigger: ${trigger}. Stall count: ${stallCount}.`,
    `The workspace is as you left it. ${stallCount > 0 ? 'You were going in circles: take another approach. ' : ''}${RECALL}`,
    checkpoints.length > 0 && `Read these checkpoint files first: ${checkpoints.join(', ')}`,
  ];
  return compose(
    lead.filter(Boolean).join('\n'),
    [section('Files changed so far', bullets(changedFiles)), section('What was tried and failed', bullets(failures))],
    durable,
    bytes,
  );
}
