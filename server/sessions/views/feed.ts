import type { Delta, SessionEvent, ToolOutput } from '../../contract/events.ts';
import type { OnDelta } from '../../providers/wire.ts';
import type { EventLog, StoredEvent } from '../../store/event-log.ts';
import { presentEvent } from './transcript.ts';

/** An event or a delta, serialised once for all who listen. */
export interface Frame {
  seq?: number;
  json: string;
}

export const frameOf = (event: SessionEvent): Frame => ({ seq: event.seq, json: JSON.stringify(event) });

type Listener = (frame: Frame) => void;
type News = StoredEvent | Delta | ToolOutput;

/**
 * What happens in sessions, live: deltas, and events once they are committed. It goes out at the end of the
 * tick, so that a model request or an answer never waits behind those who only watch.
 */
export class Feed {
  private readonly listeners = new Map<string, Set<Listener>>();
  private unsent = new Map<string, News[]>();

  constructor(log: EventLog) {
    log.on('appended', (sessionId, event) => this.publish(sessionId, event));
  }

  /** Returns the way to stop. */
  listen(sessionId: string, listener: Listener): () => void {
    const listeners = this.listeners.get(sessionId) ?? new Set();
    this.listeners.set(sessionId, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(sessionId);
    };
  }

  /** For one attempt at a reply. The deltas of one tick become one. */
  deltas(sessionId: string, runId: string): OnDelta {
    const offsets = { text: 0, reasoning: 0 };
    let last: Delta | undefined;
    return (channel, text) => {
      if (last?.channel === channel && this.unsent.get(sessionId)?.at(-1) === last) {
        last.text += text;
      } else {
        last = { type: 'delta', runId, channel, offset: offsets[channel], text };
        this.publish(sessionId, last);
      }
      offsets[channel] += text.length;
    };
  }

  publish(sessionId: string, news: News): void {
    if (!this.listeners.has(sessionId)) return;
    if (this.unsent.size === 0) setImmediate(() => this.flush());
    const unsent = this.unsent.get(sessionId);
    if (unsent) unsent.push(news);
    else this.unsent.set(sessionId, [news]);
  }

  private flush(): void {
    const { unsent } = this;
    this.unsent = new Map();
    for (const [sessionId, all] of unsent) {
      for (const news of all) {
        const frame = 'seq' in news ? frameOf(presentEvent(news)) : { json: JSON.stringify(news) };
        for (const listener of this.listeners.get(sessionId) ?? []) listener(frame);
      }
    }
  }
}
