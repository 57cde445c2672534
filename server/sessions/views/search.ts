import type { Page, PageQuery } from '../../contract/common.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { SearchHit } from '../../contract/sessions.ts';
import type { EventLog } from '../../store/event-log.ts';
import { sha256 } from '../../store/hash.ts';
import { newestFirst, toPage } from '../../store/paging.ts';
import type { Store } from '../../store/store.ts';
import { findWorkspace } from '../../workspace/root.ts';
import { presentEvent } from './transcript.ts';

const SNIPPET_LENGTH = 160;
/** Each write to the index costs several pages, however little it adds. */
const EVENTS_PER_BATCH = 128;

/** An event's own log, and then the forks that share the event. */
const HEIRS = `WITH RECURSIVE heirs (id) AS (
  SELECT events.log_id UNION ALL SELECT logs.id FROM heirs JOIN logs ON base_id = heirs.id AND base_seq >= events.seq)`;

/** An event's own session or, if that was removed, a fork that shares the event. */
const HOLDER = `${HEIRS} SELECT id FROM heirs WHERE EXISTS (SELECT 1 FROM sessions AS own WHERE own.id = heirs.id) LIMIT 1`;

/** Messages and replies, each with the workspaces of all that are or may become its holder. */
const SELECT_SAID = `SELECT id, log_id AS logId, seq,
    (${HEIRS} SELECT json_group_array(DISTINCT workspace) FROM heirs CROSS JOIN sessions USING (id)) AS workspaces
  FROM events WHERE type IN ('message', 'reply')`;

const LAST_INDEXED = '(SELECT event_id FROM search_progress)';

/** Indexed with each event, so that a search of one workspace never walks the matches of the others. */
const wordFor = (workspace: string): string => `w${sha256(workspace).slice(0, 16)}`;

type Said = { id: number; logId: string; seq: number; workspaces: string };
type Row = Omit<SearchHit, 'at' | 'snippet'> & { id: number; at: number };

// The index keeps no positions, so the place of a match is found again here. It matches stems, hence the cut words.
function snippetOf(text: string, words: string[]): string {
  const stems = words.map((word) => [...word].slice(0, Math.max(4, word.length - 3)).join(''));
  const at = text.search(new RegExp(`(?<![\\p{L}\\p{N}])(${stems.join('|')})`, 'iu'));
  const start = Math.max(0, at - SNIPPET_LENGTH / 4);
  const end = start + SNIPPET_LENGTH;
  const snippet = text.slice(start, end).toWellFormed().replace(/\s+/g, ' ').trim();
  return `${start > 0 ? '…' : ''}${snippet}${end < text.length ? '…' : ''}`;
}

/** Full-text search over what people and models said. */
export class Search {
  private unindexed = 0;

  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
  ) {
    log.on('appended', () => {
      if (++this.unindexed < EVENTS_PER_BATCH) return;
      try {
        this.catchUp();
      } catch {
        // As on a full disk. The next batch or search takes these events in.
      }
    });
  }

  find({ q, workspace, cursor, limit }: PageQuery & { q: string; workspace?: string | undefined }): Page<SearchHit> {
    // Only words reach the query, so nothing typed is taken for FTS5's own syntax.
    const words = q.normalize().match(/[\p{L}\p{N}]+/gu);
    if (!words)
      throw new SpoolError('invalid_request', 'The search has no word in it.', 'Give at least one word or number.');
    const root = workspace ? findWorkspace(workspace).root : null;
    this.catchUp();
    const rows = this.store.all<Row>(
      `SELECT events.id, sessions.id AS sessionId, title, workspace, seq, type, at
       FROM event_words CROSS JOIN events ON events.id = event_words.rowid CROSS JOIN sessions ON sessions.id = (${HOLDER})
       WHERE event_words MATCH :query AND event_words.rowid < :before AND (:root IS NULL OR workspace = :root)
       ORDER BY event_words.rowid DESC LIMIT :limit`,
      {
        query: [...words, ...(root ? [wordFor(root)] : [])].map((word) => `"${word}"`).join(' '),
        before: BigInt(newestFirst(cursor)),
        root,
        limit: limit + 1,
      },
    );
    return toPage(
      rows,
      limit,
      ({ id }) => id,
      (row) => this.present(row, words),
    );
  }

  /** Called within the write that moves a session to another workspace. */
  reindex(sessionId: string): void {
    const sql = `${SELECT_SAID} AND log_id = ? AND seq <= ? AND id <= ${LAST_INDEXED} ORDER BY seq`;
    for (const { id, until } of this.log.lineage(sessionId)) this.index(this.store.all<Said>(sql, id, until));
  }

  private catchUp(): void {
    const { store } = this;
    this.unindexed = 0;
    if (!store.get(`SELECT 1 FROM events WHERE id > ${LAST_INDEXED}`)) return;
    store.write(() => {
      this.index(store.all<Said>(`${SELECT_SAID} AND id > ${LAST_INDEXED} ORDER BY id`));
      store.run('UPDATE search_progress SET event_id = (SELECT max(id) FROM events)');
    });
  }

  private index(events: Said[]): void {
    for (const { id, logId, seq, workspaces } of events) {
      const text = this.textAt(logId, seq);
      const words = [text, ...JSON.parse(workspaces).map(wordFor)].join(' ');
      if (text) this.store.run('INSERT OR REPLACE INTO event_words (rowid, text) VALUES (?, ?)', BigInt(id), words);
    }
  }

  private textAt(logId: string, seq: number): string {
    const stored = this.log.at(logId, seq);
    const event = stored && presentEvent(stored);
    return event && 'text' in event ? event.text : '';
  }

  private present({ id, at, ...hit }: Row, words: string[]): SearchHit {
    return {
      ...hit,
      at: new Date(at).toISOString(),
      snippet: snippetOf(this.textAt(hit.sessionId, hit.seq), words),
    };
  }
}
