import { setImmediate as nextTick } from 'node:timers/promises';
import type { EventLog } from '../../store/event-log.ts';
import { sha256 } from '../../store/hash.ts';
import type { Store } from '../../store/store.ts';
import { presentEvent } from './transcript.ts';

/** Each write to the index costs several pages, however little it adds; and a long one holds up other requests. */
const BATCH = { events: 128, characters: 256 * 1024 };

/** An event's own log, and then the forks that share the event. */
export const HEIRS = `WITH RECURSIVE heirs (id) AS (
  SELECT events.log_id UNION ALL SELECT logs.id FROM heirs JOIN logs ON base_id = heirs.id AND base_seq >= events.seq)`;

const LAST_INDEXED = '(SELECT event_id FROM search_progress)';

/** Spool wrote it, from the files under review. It would match most searches. */
const OPENS_A_REVIEW = `type = 'message' AND (SELECT is_review AND forked_from IS NULL FROM sessions WHERE id = log_id)
  AND NOT EXISTS (SELECT 1 FROM events AS earlier
    WHERE earlier.log_id = events.log_id AND earlier.seq < events.seq AND earlier.type = 'message')`;

/** Each with the workspaces of all sessions that share it, which a tool's events do without. */
const UNINDEXED = `SELECT id, log_id AS logId, seq, iif(type IN ('message', 'reply') AND (${OPENS_A_REVIEW}) IS NOT TRUE,
    (${HEIRS} SELECT json_group_array(DISTINCT workspace) FROM heirs CROSS JOIN sessions USING (id)), NULL) AS workspaces
  FROM events WHERE id > ${LAST_INDEXED} ORDER BY id LIMIT ${BATCH.events}`;

type Unindexed = { id: number; logId: string; seq: number; workspaces: string | null };

/** Indexed with each event, so that a search of one workspace does not walk the matches of the others. */
const wordFor = (workspace: string): string => `w${sha256(workspace).slice(0, 16)}`;

/** Keeps the full-text index of messages and replies in step with the logs. */
export class SearchIndex {
  private unindexed = 0;

  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
  ) {
    log.on('appended', () => {
      if (++this.unindexed < BATCH.events) return;
      this.unindexed = 0;
      // It can fail, as on a full disk. The next batch or search then takes these events in.
      nextTick()
        .then(() => this.catchUp())
        .catch(() => {});
    });
  }

  /** Resolves once all that has been said so far can be found. */
  async catchUp(): Promise<void> {
    const { store } = this;
    const { last } = store.one<{ last: number | null }>('SELECT max(id) AS last FROM events');
    const isBehind = () => store.get(`SELECT 1 FROM events WHERE id > ${LAST_INDEXED} AND id <= ?`, last);
    while (isBehind()) {
      store.write(() => this.indexBatch());
      if (isBehind()) await store.committed();
    }
  }

  /** A term of a query that all events of a workspace match, and few others. */
  termFor(workspace: string): string {
    const sql = 'SELECT origin FROM workspace_origins WHERE workspace = ?';
    const origins = this.store.all<{ origin: string }>(sql, workspace).map(({ origin }) => origin);
    return `(${[workspace, ...origins].map(wordFor).join(' OR ')})`;
  }

  /** A session's events stay indexed under the workspaces that it was in. */
  moved(from: string, to: string): void {
    this.store.run(
      `INSERT OR IGNORE INTO workspace_origins
       SELECT :to, :from UNION SELECT :to, origin FROM workspace_origins WHERE workspace = :from`,
      { from, to },
    );
  }

  textAt(logId: string, seq: number): string {
    const stored = this.log.at(logId, seq);
    const event = stored && presentEvent(stored);
    return event && 'text' in event ? event.text : '';
  }

  private indexBatch(): void {
    let [characters, last] = [0, 0];
    for (const { id, logId, seq, workspaces } of this.store.all<Unindexed>(UNINDEXED)) {
      if (characters > BATCH.characters) break;
      last = id;
      const text = workspaces && this.textAt(logId, seq);
      if (!text) continue;
      characters += text.length;
      const words = [text, ...JSON.parse(workspaces).map(wordFor)].join(' ');
      this.store.run('INSERT INTO event_words (rowid, text) VALUES (?, ?)', BigInt(id), words);
    }
    this.store.run('UPDATE search_progress SET event_id = ?', last);
  }
}
