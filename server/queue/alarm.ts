/** A timer stands still while the machine sleeps, so a long wait looks at the clock this often. */
const LONGEST_TIMER_MS = 60_000;
/** A smaller step is the clock being kept in time. */
const SMALLEST_JUMP_MS = 1000;

const clockOffset = (): number => Date.now() - performance.now();

/** The queue's one timer. Times are stored by the wall clock, since they outlive the daemon, and that clock can jump. */
export class Alarm {
  private timer: NodeJS.Timeout | undefined;
  private offset = clockOffset();

  /** It may ring early. */
  set(at: number, ring: () => void): void {
    this.clear();
    this.timer = setTimeout(ring, Math.min(at - Date.now(), LONGEST_TIMER_MS));
  }

  clear(): void {
    clearTimeout(this.timer);
  }

  /** How far the clock has been set back since the last call. */
  takeSetback(): number {
    const before = this.offset;
    this.offset = clockOffset();
    const setback = Math.round(before - this.offset);
    return setback < SMALLEST_JUMP_MS ? 0 : setback;
  }
}
