import type { StoredEvent } from '../store/event-log.ts';
import { sizeOf, thresholdOf } from './estimate.ts';
import type { Prefix } from './prefix.ts';

// Shares of the room, which is what the threshold leaves beside the part that is in every request.
const OPENING_SHARE = 0.35;
const TAIL_SHARE = 0.2;
const STEP_RESULTS_SHARE = 0.4;
/** With less of the threshold than this to work in, one compaction would follow another. */
const LEAST_ROOM = 0.15;
/** Bounds in bytes, for a window that is huge or unknown. */
const LONGEST_OPENING = 120_000;
const LONGEST_TAIL = 80_000;

const isFact = (event: StoredEvent): boolean => event.type === 'note' && event.stamp !== undefined;

/** How a new segment shares out the window. All sizes are in bytes. */
export class Room {
  private readonly bytes: number;
  private readonly threshold: number;
  private readonly fixed: Record<string, number>;

  /** `events` are those that the segment shows. */
  constructor(
    prefix: Prefix,
    private readonly events: StoredEvent[] = [],
    readonly density = prefix.estimate.density,
  ) {
    const { sizes } = prefix.estimate;
    const facts = new Map(events.filter(isFact).map((event) => ['topic' in event && event.topic, sizeOf(event)]));
    this.fixed = {
      'the instructions': sizes.instructions,
      'the tool schemas': sizes.tools,
      'AGENTS.md and skills': [...facts.values()].reduce((sum, size) => sum + size, 0),
    };
    this.threshold = thresholdOf(prefix.settings.config) / density;
    this.bytes = Object.values(this.fixed).reduce((left, size) => left - size, this.threshold);
  }

  get forOpening(): number {
    return Math.min(this.bytes * OPENING_SHARE, LONGEST_OPENING);
  }

  /** For all the tool results of one step, so that the step can be read before it is compacted. */
  get forResults(): number {
    return this.bytes * STEP_RESULTS_SHARE;
  }

  /** What leaves too little room, if anything does. */
  get tooLarge(): string | undefined {
    if (this.bytes >= this.threshold * LEAST_ROOM) return undefined;
    return Object.entries(this.fixed)
      .filter(([, size]) => size > 0)
      .sort(([, a], [, b]) => b - a)
      .map(([name, size]) => `${name} (about ${Math.round(size * this.density)} tokens)`)
      .join(', ');
  }

  /**
   * Where the recent steps that are kept begin. That is at a reply or a run's start, so calls keep their
   * results. They are never most of the history: something must be freed.
   */
  tailStart(): number | undefined {
    const sizes = this.events.map((event) => (isFact(event) ? 0 : sizeOf(event)));
    let left = Math.min(this.bytes * TAIL_SHARE, LONGEST_TAIL, sizes.reduce((sum, size) => sum + size, 0) / 2);
    let start: number | undefined;
    for (const [index, event] of [...this.events.entries()].reverse()) {
      left -= sizes[index] ?? 0;
      if (left < 0) break;
      if (event.type === 'reply' || event.type === 'run_start') start = event.seq;
    }
    return start;
  }
}
