import type { JsonObject } from '../contract/common.ts';
import type { RequestSettings } from '../providers/wire.ts';
import { wires } from '../providers/wires.ts';
import type { StoredEvent } from '../store/event-log.ts';
import { Estimate } from './estimate.ts';
import { type HistoryView, looseNote, shown, turnsOf } from './history.ts';

/** JSON.stringify writes a lone surrogate as an escape, and nothing else as one in this range. Providers reject them. */
const LONE_SURROGATE = /(?<!\\)((?:\\\\)*)\\ud[89a-f][0-9a-f]{2}/g;

function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  return json.includes('\\ud') ? json.replace(LONE_SURROGATE, '$1\uFFFD') : json;
}

/**
 * The request of one segment, as bytes that only grow. All before the latest reply is encoded once and
 * kept; the rest can still gain results and notes, so it is written behind that for each request.
 */
export class Prefix {
  /** The latest reply and all since. The next step is derived from these. */
  readonly recent: StoredEvent[] = [];
  /** The stamp of each fact that the segment has told the model, by topic. */
  readonly told = new Map<string, string>();
  readonly estimate: Estimate;
  lastSeq = 0;
  private bytes = Buffer.alloc(0);
  private settledLength = 0;

  constructor(
    readonly settings: RequestSettings,
    readonly view: HistoryView,
  ) {
    const { fields, historyKey, lead } = wires[view.wire].envelope(settings);
    this.settledLength = this.writeAt(0, toJson({ ...fields, [historyKey]: lead }).slice(0, -']}'.length));
    this.estimate = new Estimate(settings, view.boundarySeq, view.density);
    if (view.opening) this.extend([looseNote(view.opening)]);
  }

  get memoryBytes(): number {
    return this.bytes.length;
  }

  extend(events: Iterable<StoredEvent>): void {
    for (const stored of events) {
      this.lastSeq = stored.seq;
      const event = shown(stored, this.view);
      if (!event) continue;
      if (event.type === 'reply') this.settledLength = this.writeItems(this.encode(this.recent.splice(0)));
      if (event.type === 'note' && event.stamp !== undefined) this.told.set(event.topic, event.stamp);
      this.recent.push(event);
      this.estimate.add(event);
    }
  }

  /** Valid until the next call of either method. `aside` goes into this request alone. */
  request(...aside: StoredEvent[]): Buffer {
    const end = this.writeAt(this.writeItems(this.encode([...this.recent, ...aside])), ']}');
    return this.bytes.subarray(0, end);
  }

  private encode(events: StoredEvent[]): JsonObject[] {
    return turnsOf(events, this.view).flatMap((turn) => wires[this.view.wire].encode(turn, this.settings));
  }

  private writeItems(items: JsonObject[]): number {
    if (items.length === 0) return this.settledLength;
    const isFirst = this.bytes[this.settledLength - 1] === '['.charCodeAt(0);
    return this.writeAt(this.settledLength, (isFirst ? '' : ',') + toJson(items).slice(1, -1));
  }

  private writeAt(offset: number, text: string): number {
    const end = offset + Buffer.byteLength(text);
    if (end > this.bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.ceil(end * 1.5));
      this.bytes.copy(larger, 0, 0, offset);
      this.bytes = larger;
    }
    this.bytes.write(text, offset);
    return end;
  }
}
