import { EventEmitter } from 'node:events';
import type { JsonObject } from '../contract/common.ts';
import type { ReplyContent, SessionEvent, SessionEventOf } from '../contract/events.ts';
import type { WireName } from '../contract/settings.ts';
import { sha256 } from './hash.ts';
import type { Store } from './store.ts';

/** A reply is stored as the provider's own items. What it says is read from those, not stored again. */
export type StoredReply = Omit<SessionEventOf<'reply'>, keyof ReplyContent> & {
  wire: WireName;
  items: JsonObject[];
  /** What a summary was asked with. That is no part of the prefix, so it has no event of its own. */
  asked?: SummaryRequest;
};
export interface SummaryRequest {
  prompt: string;
  /** Set when the history was too large to be sent, and was retold in this many characters. */
  digestLength?: number;
}
export type StoredEvent = Exclude<SessionEvent, { type: 'reply' }> | StoredReply;
export type EventOf<Type extends StoredEvent['type']> = Extract<StoredEvent, { type: Type }>;

type Unstamped<Event> = Event extends unknown ? Omit<Event, 'seq' | 'runId' | 'at'> : never;
export type NewEvent = Unstamped<StoredEvent>;

interface EventRow {
  seq: number;
  type: string;
  runId: string | null;
  at: number;
  text: string | null;
  data: string;
}

interface Base {
  baseId: string | null;
  baseSeq: number;
}

const LONG_TEXT = 2048;
const PAGE_CHARACTERS = 1 << 20;

const SELECT_EVENTS = `
  SELECT seq, type, run_id AS runId, at, data,
    (SELECT CAST(content AS TEXT) FROM blobs WHERE hash = text_hash) AS text
  FROM events`;

// With a bare parameter for a limit, SQLite plans the statement again at every use.
const LIMIT = 'LIMIT +?';

const LANDMARKS = "'pinned', 'transition', 'message', 'plan'";

// SQLite uses a partial index only for a query that repeats its condition.
const selectOfType = (type: string): string =>
  `${SELECT_EVENTS} ${LANDMARKS.includes(`'${type}'`) ? `INDEXED BY events_landmarks WHERE type IN (${LANDMARKS}) AND` : 'WHERE'}
   log_id = ? AND type = ? AND seq <= ?`;

const toEvent = ({ seq, type, runId, at, text, data }: EventRow): StoredEvent => ({
  seq,
  type,
  runId,
  at: new Date(at).toISOString(),
  ...JSON.parse(data),
  ...(text !== null && { text }),
});

/** The append-only logs of all sessions, and the blobs that they use. `written` fires at once, `appended` after the commit. */
export class EventLog extends EventEmitter<Record<'written' | 'appended', [logId: string, event: StoredEvent]>> {
  constructor(private readonly store: Store) {
    super();
  }

  /** With a `base`, the new log starts with that log's events up to `seq`, and copies none. */
  create(id: string, base?: { id: string; seq: number }): void {
    const owner = base && this.ownerOf(base.id, base.seq);
    this.store.run('INSERT INTO logs (id, base_id, base_seq) VALUES (?, ?, ?)', id, owner ?? null, base?.seq ?? 0);
  }

  append(logId: string, runId: string | null, event: NewEvent): number {
    return this.store.write(() => {
      const { type, ...fields } = event;
      const [seq, at] = [this.lastSeq(logId) + 1, Date.now()];
      const textHash = 'text' in event && event.text.length > LONG_TEXT ? this.putBlob(logId, event.text) : null;
      const data = JSON.stringify(textHash ? { ...fields, text: undefined } : fields);
      this.store.run(
        'INSERT INTO events (log_id, seq, type, run_id, at, text_hash, data) VALUES (?, ?, ?, ?, ?, ?, ?)',
        ...[logId, seq, type, runId, at, textHash, data],
      );
      const stored = { seq, runId, at: new Date(at).toISOString(), ...event };
      this.emit('written', logId, stored);
      this.store.afterCommit(() => this.emit('appended', logId, stored));
      return seq;
    });
  }

  lastSeq(logId: string): number {
    const sql =
      'SELECT coalesce((SELECT max(seq) FROM events WHERE log_id = logs.id), base_seq) AS seq FROM logs WHERE id = ?';
    return this.store.get<{ seq: number }>(sql, logId)?.seq ?? 0;
  }

  /** The next events after `after`: at least one if there are any, but fewer than `limit` when they are large. */
  page(logId: string, after: number, limit = 1000): StoredEvent[] {
    const events: StoredEvent[] = [];
    let characters = 0;
    for (const { id, until } of this.lineage(logId).reverse()) {
      const sql = `${SELECT_EVENTS} WHERE log_id = ? AND seq > ? AND seq <= ? ORDER BY seq`;
      for (const row of this.store.iterate<EventRow>(sql, id, after, until)) {
        characters += row.data.length + (row.text?.length ?? 0);
        if (events.push(toEvent(row)) >= limit || characters > PAGE_CHARACTERS) return events;
      }
    }
    return events;
  }

  *read(logId: string, after: number, until = this.lastSeq(logId)): Generator<StoredEvent> {
    for (let seq = after; seq < until; ) {
      const events = this.page(logId, seq, until - seq);
      yield* events;
      seq = events.at(-1)?.seq ?? until;
    }
  }

  at(logId: string, seq: number): StoredEvent | undefined {
    return this.page(logId, seq - 1, 1)[0];
  }

  /** The latest events of one type up to `until`, newest first. */
  latest<Type extends StoredEvent['type']>(logId: string, type: Type, count = 1, until = Infinity): EventOf<Type>[] {
    const sql = `${selectOfType(type)} ORDER BY seq DESC ${LIMIT}`;
    const rows: EventRow[] = [];
    for (const log of this.lineage(logId)) {
      rows.push(...this.store.all<EventRow>(sql, log.id, type, Math.min(until, log.until), count - rows.length));
    }
    return rows.map(toEvent) as EventOf<Type>[];
  }

  /** The earliest events of one type after `after`, oldest first. */
  earliest<Type extends StoredEvent['type']>(logId: string, type: Type, count = 1, after = 0): EventOf<Type>[] {
    const rows: EventRow[] = [];
    for (const { id, until } of this.lineage(logId).reverse()) {
      const sql = `${selectOfType(type)} AND seq > ? ORDER BY seq ${LIMIT}`;
      rows.push(...this.store.all<EventRow>(sql, id, type, until, after, count - rows.length));
    }
    return rows.map(toEvent) as EventOf<Type>[];
  }

  /** Steps rise with `seq`, so a long log is bisected. */
  replyOfStep(logId: string, step: number): StoredReply | undefined {
    for (let [low, high] = [1, this.lastSeq(logId)]; low <= high; ) {
      const middle = (low + high) >> 1;
      const [reply] = this.latest(logId, 'reply', 1, middle);
      if (reply?.step === step) return reply;
      if (reply && reply.step > step) high = reply.seq - 1;
      else low = middle + 1;
    }
    return undefined;
  }

  /** The log that a fork's first events belong to. */
  rootOf(logId: string): string {
    return this.lineage(logId).at(-1)?.id ?? logId;
  }

  /** Stores content once, for as long as a log that uses it lives. Returns its hash. */
  putBlob(logId: string, content: string | Buffer): string {
    const hash = sha256(content);
    this.store.write(() => {
      this.store.run('INSERT OR IGNORE INTO blobs VALUES (?, CAST(? AS BLOB))', hash, content);
      this.store.run('INSERT OR IGNORE INTO blob_uses VALUES (?, ?, ?)', logId, hash, this.lastSeq(logId) + 1);
    });
    return hash;
  }

  findBlob(hash: string): Buffer | undefined {
    return this.store.get<{ content: Buffer }>('SELECT content FROM blobs WHERE hash = ?', hash)?.content;
  }

  blob(hash: string): Buffer {
    const content = this.findBlob(hash);
    if (!content) throw new Error(`The store lacks the blob ${hash}.`);
    return content;
  }

  /** A log and its bases, each with the last of its events that belongs to the first. */
  private lineage(logId: string): { id: string; until: number }[] {
    const chain = [];
    for (let id: string | null = logId, until = Infinity; id !== null; ) {
      chain.push({ id, until });
      const base: Base | undefined = this.store.get(
        'SELECT base_id AS baseId, base_seq AS baseSeq FROM logs WHERE id = ?',
        id,
      );
      [id, until] = [base?.baseId ?? null, base?.baseSeq ?? 0];
    }
    return chain;
  }

  private ownerOf(logId: string, seq: number): string | undefined {
    return this.lineage(logId).findLast(({ until }) => seq <= until)?.id;
  }
}
