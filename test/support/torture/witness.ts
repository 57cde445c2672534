import { hash } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { SessionEvent } from '../../../server/contract/events.ts';

export type Moment = 'acknowledged' | 'requested' | 'replied' | 'heard' | 'effect';

/** Each of the model's replies bears its number, in its text and in the effects that it asks for. */
export const repliesIn = (text: string): string[] => text.match(/reply-\d+/g) ?? [];

/** What the world outside the daemon has seen, which no crash may take back. */
export class Witness extends EventEmitter<Record<Moment, []>> {
  /** By id, with the text of the message. */
  readonly runs = new Map<string, { sessionId: string; text?: string | undefined }>();
  readonly sessions = new Set<string>();
  /** Sessions whose removal was asked for, whether or not the answer came. */
  readonly doomed = new Set<string>();
  readonly verifications: string[] = [];
  readonly decisions = new Map<string, 'approved' | 'denied'>();
  readonly heard: { sessionId: string; event: SessionEvent }[] = [];
  /** Promises that were broken in plain sight. */
  readonly breaches: string[] = [];
  readonly counts: Record<string, number> = {};
  private readonly requestOf = new Map<string, string>();
  private readonly finished = new Map<string, string>();

  count(name: string, more = 1): void {
    this.counts[name] = (this.counts[name] ?? 0) + more;
  }

  /** Returns the name for the request's reply. */
  requested(raw: string): string {
    const [request, reply] = [hash('sha1', raw), `reply-${this.requestOf.size}`];
    if (this.finished.has(request))
      this.breaches.push(`a finished step was requested again: ${this.finished.get(request)}`);
    this.requestOf.set(reply, request);
    this.sawFinished(raw);
    this.emit('requested');
    return reply;
  }

  /** A reply that was stored, shown, sent back to the model or acted on has finished its step. */
  sawFinished(text: string): void {
    for (const reply of repliesIn(text)) {
      const request = this.requestOf.get(reply) ?? '';
      const first = this.finished.get(request) ?? reply;
      if (first !== reply) this.breaches.push(`a finished step was requested again: ${first} and ${reply}`);
      this.finished.set(request, reply);
    }
  }
}
