import type { Page, PageQuery } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { SearchHit } from '../contract/sessions.ts';
import type { EventLog } from '../store/event-log.ts';
import { newestFirst, toPage } from '../store/paging.ts';
import type { Store } from '../store/store.ts';
import { findWorkspace } from '../workspace/root.ts';
import { presentEvent } from './transcript.ts';

const SNIPPET_LENGTH = 160;
/** Each write to the index costs several pages, however little it adds. */
const EVENTS_PER_BATCH = 128;

/** An event's own session or, if that was removed, a fork that shares the event. */
const HOLDER = `WITH RECURSIVE heirs (id) AS (
    SELECT events.log_id UNION ALL SELECT logs.id FROM heirs JOIN logs ON base_id = heirs.id AND base_seq >= events.seq)
  SELECT id FROM heirs WHERE EXISTS (SELECT 1 FROM sessions AS own WHERE own.id = heirs.id) LIMIT 1`;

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
    this.catchUp();
    const rows = this.store.all<Row>(
      `SELECT events.id, sessions.id AS sessionId, title, workspace, seq, type, at
       FROM event_words CROSS JOIN events ON events.id = event_words.rowid CROSS JOIN sessions ON sessions.id = (${HOLDER})
       WHERE event_words MATCH :query AND event_words.rowid < :before AND (:root IS NULL OR workspace = :root)
       ORDER BY event_words.rowid DESC LIMIT :limit`,
      {
        query: words.map((word) => `"${word}"`).join(' '),
        before: BigInt(newestFirst(cursor)),
        root: workspace ? findWorkspace(workspace).root : null,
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

  private catchUp(): void {
    const { store } = this;
    this.unindexed = 0;
    const fresh = store.all<{ id: number; logId: string; seq: number; type: string }>(
      'SELECT id, log_id AS logId, seq, type FROM events WHERE id > (SELECT event_id FROM search_progress) ORDER BY id',
    );
    if (fresh.length === 0) return;
    store.write(() => {
      for (const { id, logId, seq, type } of fresh) {
        const text = (type === 'message' || type === 'reply') && this.textAt(logId, seq);
        if (text) store.run('INSERT INTO event_words (rowid, text) VALUES (?, ?)', BigInt(id), text);
      }
      store.run('UPDATE search_progress SET event_id = ?', fresh.at(-1)?.id);
    });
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
