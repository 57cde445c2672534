import type { StreamEvent } from './api-client.ts';

/** Which run a session's stream is in the middle of, wherever the reading began. */
export class CurrentRun {
  id: string | null = null;

  /** Give it every event. False for the end of a queued run, which a cancel puts in the middle of another's events. */
  admit(event: StreamEvent): boolean {
    if (event.type === 'run_start' || event.type === 'reply' || event.type === 'delta') this.id = event.runId;
    if (event.type !== 'run_end') return true;
    if (event.status === 'cancelled' && this.id !== null && this.id !== event.runId) return false;
    this.id = null;
    return true;
  }
}
