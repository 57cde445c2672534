import { LRUCache } from 'lru-cache';
import { type Segment, shown } from '../../context/history.ts';
import { Prefix } from '../../context/prefix.ts';
import type { WireName } from '../../contract/settings.ts';
import type { EventLog, StoredEvent } from '../../store/event-log.ts';
import type { Store } from '../../store/store.ts';
import type { Pins } from '../pin/pins.ts';
import { segmentAt } from './segments.ts';

const CACHE_BYTES = 24 * 1024 * 1024;
const CACHED_SESSIONS = 128;

const startsSegment = ({ type }: StoredEvent): boolean => type === 'pinned' || type === 'transition';

/** Each session's encoded prefix, kept in step with its log. Losing one costs only the time to encode it again. */
export class Prefixes {
  private readonly cache = new LRUCache<string, { prefix: Prefix; size: number }>({
    maxSize: CACHE_BYTES,
    max: CACHED_SESSIONS,
  });

  constructor(
    store: Store,
    private readonly log: EventLog,
    private readonly pins: Pins,
  ) {
    store.on('undone', () => this.cache.clear());
    log.on('written', (sessionId, event) => {
      if (startsSegment(event)) this.cache.delete(sessionId);
      else this.cache.peek(sessionId)?.prefix.extend([event]);
    });
  }

  current(sessionId: string, wire: WireName): Prefix {
    const cached = this.cache.get(sessionId);
    const prefix =
      cached?.prefix.view.wire === wire ? cached.prefix : this.at(sessionId, wire, this.log.lastSeq(sessionId));
    if (prefix === cached?.prefix && prefix.memoryBytes === cached.size) return prefix;
    const size = prefix.memoryBytes;
    this.cache.set(sessionId, { prefix, size }, { size: Math.min(size, CACHE_BYTES) });
    return prefix;
  }

  /** The prefix as it stood after the event `seq`. */
  at(sessionId: string, wire: WireName, seq: number): Prefix {
    const segment = segmentAt(this.log, sessionId, seq);
    const { config, tools } = this.pins.at(sessionId, seq);
    const prefix = new Prefix(
      { config, tools, cacheKey: this.log.rootOf(sessionId) },
      { ...segment, wire, blob: (hash) => this.log.blob(hash) },
    );
    prefix.extend(this.log.read(sessionId, segment.keepFrom - 1, seq));
    prefix.lastSeq = seq;
    return prefix;
  }

  /** What a prefix holds beside its opening. */
  eventsOf(sessionId: string, { view, lastSeq }: { view: Segment; lastSeq: number }): StoredEvent[] {
    return [...this.log.read(sessionId, view.keepFrom - 1, lastSeq)].flatMap((event) => shown(event, view) ?? []);
  }
}
