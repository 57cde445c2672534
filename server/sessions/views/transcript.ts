import { setImmediate as nextTick } from 'node:timers/promises';
import type { Page } from '../../contract/common.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { SessionEvent } from '../../contract/events.ts';
import type { Session, Summary } from '../../contract/sessions.ts';
import { contentOf } from '../../providers/wires.ts';
import type { EventLog, StoredEvent } from '../../store/event-log.ts';
import type { SessionRecord } from '../session-table.ts';

const RECENT_STEPS = 100;
const EXPORTED_AT_ONCE = 100;

export function presentEvent(event: StoredEvent): SessionEvent {
  if (event.type !== 'reply') return event;
  const { wire, items, asked, ...rest } = event;
  return { ...rest, ...contentOf(event) };
}

function blobsOf(event: StoredEvent): string[] {
  if (event.type === 'pinned') return [event.pin];
  return event.type === 'message' ? (event.images ?? []).map(({ blob }) => blob) : [];
}

/** A session's log, as clients read it. */
export class Transcripts {
  constructor(private readonly log: EventLog) {}

  page(sessionId: string, after: number, limit?: number): Page<SessionEvent> {
    const items = this.log.page(sessionId, after, limit).map(presentEvent);
    const last = items.at(-1)?.seq;
    return { items, next: last !== undefined && last < this.log.lastSeq(sessionId) ? String(last) : null };
  }

  summary({ id, totals: { steps, messages, usage, toolCalls, durationMs } }: SessionRecord): Summary {
    return {
      steps,
      followUps: Math.max(0, messages - 1),
      usage,
      cacheHitRate: usage.inputTokens > 0 ? usage.cacheReadTokens / usage.inputTokens : 0,
      toolCalls,
      durationMs,
      recentSteps: this.log
        .latest(id, 'reply', RECENT_STEPS)
        .map(({ step, model, usage, durationMs }) => ({ step, model, usage, durationMs }))
        .reverse(),
    };
  }

  blob(hash: string): string {
    const content = this.log.findBlob(hash);
    if (!content) throw new SpoolError('not_found', 'There is no such blob.', "Take its hash from a session's events.");
    return content.toString('base64');
  }

  /** One JSON document, a page at a time, so that a long session blocks nobody and fills no memory. */
  async *export(session: Session): AsyncGenerator<string> {
    const blobs = new Set<string>();
    yield `{"session":${JSON.stringify(session)},"events":[`;
    for (let after = 0; after < session.lastSeq; await nextTick()) {
      const events = this.log.page(session.id, after, Math.min(EXPORTED_AT_ONCE, session.lastSeq - after));
      if (events.length === 0) throw new Error('The session was removed during its export.');
      for (const hash of events.flatMap(blobsOf)) blobs.add(hash);
      yield (after > 0 ? ',' : '') +
        events.map((event) => JSON.stringify({ ...event, ...presentEvent(event) })).join(',');
      after += events.length;
    }
    yield '],"blobs":{';
    for (const [index, hash] of [...blobs].entries()) yield `${index > 0 ? ',' : ''}"${hash}":"${this.blob(hash)}"`;
    yield '}}';
  }
}
