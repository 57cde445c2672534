import type { Delta, SessionEvent, ToolOutput } from '../../contract/events.ts';
import type { OnDelta } from '../../providers/wire.ts';
import type { EventLog } from '../../store/event-log.ts';
import { presentEvent } from './transcript.ts';

/** An event or a delta, serialised once for all who listen. */
export interface Frame {
  seq?: number;
  json: string;
}

export const frameOf = (event: SessionEvent): Frame => ({ seq: event.seq, json: JSON.stringify(event) });

type Listener = (frame: Frame) => void;

/** What happens in sessions, live: events once they are committed, and deltas once a tick. */
export class Feed {
  private readonly listeners = new Map<string, Set<Listener>>();

  constructor(log: EventLog) {
    log.on('appended', (sessionId, event) => this.publish(sessionId, () => frameOf(presentEvent(event))));
  }

  /** Returns the way to stop. */
  listen(sessionId: string, listener: Listener): () => void {
    const listeners = this.listeners.get(sessionId) ?? new Set();
    this.listeners.set(sessionId, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(sessionId);
    };
  }

  /** For one attempt at a reply. Flush before recording its end, so that no delta comes after that. */
  deltas(sessionId: string, runId: string): { push: OnDelta; flush: () => void } {
    const sent = { text: 0, reasoning: 0 };
    let pending: Delta[] = [];
    const flush = () => {
      for (const delta of pending) this.publish(sessionId, () => ({ json: JSON.stringify(delta) }));
      pending = [];
    };
    const push: OnDelta = (channel, text) => {
      const last = pending.at(-1);
      if (!last) setImmediate(flush);
      if (last?.channel === channel) last.text += text;
      else pending.push({ type: 'delta', runId, channel, offset: sent[channel], text });
      sent[channel] += text.length;
    };
    return { push, flush };
  }

  toolOutput(sessionId: string, output: ToolOutput): void {
    this.publish(sessionId, () => ({ json: JSON.stringify(output) }));
  }

  private publish(sessionId: string, makeFrame: () => Frame): void {
    const listeners = this.listeners.get(sessionId);
    if (!listeners) return;
    const frame = makeFrame();
    for (const listener of listeners) listener(frame);
  }
}
