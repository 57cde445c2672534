import { LRUCache } from 'lru-cache';
import { Prefix } from '../context/prefix.ts';
import type { WireName } from '../contract/settings.ts';
import type { EventLog, StoredEvent } from '../store/event-log.ts';
import type { Store } from '../store/store.ts';
import type { Pins } from './pins.ts';

const CACHE_BYTES = 48 * 1024 * 1024;

const startsSegment = ({ type }: StoredEvent): boolean => type === 'pinned' || type === 'transition';

/** Each session's encoded prefix, kept in step with its log. Losing one costs only the time to encode it again. */
export class Prefixes {
  private readonly cache = new LRUCache<string, Prefix>({ maxSize: CACHE_BYTES });

  constructor(
    store: Store,
    private readonly log: EventLog,
    private readonly pins: Pins,
  ) {
    store.on('rollback', () => this.cache.clear());
  }

  current(sessionId: string, wire: WireName): Prefix {
    let prefix = this.cache.get(sessionId);
    const fresh = prefix ? [...this.log.read(sessionId, prefix.lastSeq)] : [];
    if (prefix?.view.wire === wire && !fresh.some(startsSegment)) prefix.extend(fresh);
    else prefix = this.at(sessionId, wire, this.log.lastSeq(sessionId));
    // Set anew, as the cache measures only a value that it has not seen.
    this.cache.delete(sessionId);
    this.cache.set(sessionId, prefix, { size: Math.min(prefix.memoryBytes, CACHE_BYTES) });
    return prefix;
  }

  /** The prefix as it stood after the event `seq`. */
  at(sessionId: string, wire: WireName, seq: number): Prefix {
    const [pinned] = this.log.latest(sessionId, 'pinned', 1, seq);
    if (!pinned) throw new Error(`The session ${sessionId} has no pin.`);
    const { config, tools } = this.pins.read(pinned.pin);
    const boundarySeq = this.log.latest(sessionId, 'transition', 1, seq)[0]?.seq ?? 0;
    const prefix = new Prefix(
      { config, tools, cacheKey: sessionId },
      { wire, boundarySeq, blob: (hash) => this.log.blob(hash) },
    );
    prefix.extend(this.log.read(sessionId, 0, seq));
    return prefix;
  }
}
