import { contentOf } from '../providers/wires.ts';
import type { EventLog, StoredEvent } from '../store/event-log.ts';
import { type Segment, shown } from './history.ts';
import type { Durable } from './opening.ts';

const QUOTED_MESSAGES = 200;
const LISTED_FAILURES = 8;

/** The messages before the event `keepFrom`, and the plan. Those of the run `runId` are the open task. */
export function durableOf(
  log: EventLog,
  { id: runId, sessionId }: { id: string; sessionId: string },
  segment: Segment,
  keepFrom: number,
): Durable {
  const latest = log.latest(sessionId, 'message', QUOTED_MESSAGES, keepFrom - 1).reverse();
  const first =
    latest.length === QUOTED_MESSAGES
      ? log.earliest(sessionId, 'message').filter(({ seq }) => seq !== latest[0]?.seq)
      : [];
  const messages = [...first, ...latest].filter(({ seq }) => !segment.excluded.includes(seq));
  const textsOf = (isOpen: boolean) =>
    messages
      .filter((message) => (message.runId === runId) === isOpen)
      .map((message) => (shown(message, segment) as typeof message).text);
  return { earlier: textsOf(false), task: textsOf(true), plan: log.latest(sessionId, 'plan')[0]?.items ?? [] };
}

/** The latest distinct calls that failed, and the last step's if they were going in circles. */
export function failuresIn(events: StoredEvent[], isCircling: boolean): string[] {
  const lastReply = events.findLast(({ type }) => type === 'reply')?.seq ?? 0;
  const calls = new Map<string, string>();
  const lines: string[] = [];
  for (const event of events) {
    if (event.type === 'reply') for (const call of contentOf(event).calls) calls.set(call.id, call.arguments);
    if (event.type !== 'tool_result' || !(event.failed || (isCircling && event.seq > lastReply))) continue;
    const line = `${event.name} ${calls.get(event.callId)?.slice(0, 200)}: ${event.text.slice(0, 300)}`;
    lines.push(line.replace(/\s+/g, ' ').toWellFormed());
  }
  return [...new Set(lines)].slice(-LISTED_FAILURES);
}
