import type { Page, PageQuery } from '../../contract/common.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { SearchHit } from '../../contract/sessions.ts';
import { newestFirst, toPage } from '../../store/paging.ts';
import type { Store } from '../../store/store.ts';
import { findWorkspace } from '../../workspace/root.ts';
import { HEIRS, type SearchIndex } from './search-index.ts';

const SNIPPET_LENGTH = 160;

/** An event's own session or, if that was removed, a fork that shares the event. */
const HOLDER = `${HEIRS} SELECT id FROM heirs WHERE EXISTS (SELECT 1 FROM sessions AS own WHERE own.id = heirs.id) LIMIT 1`;

type Query = PageQuery & { q: string; workspace?: string | undefined };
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
  constructor(
    private readonly store: Store,
    private readonly index: SearchIndex,
  ) {}

  async find({ q, workspace, cursor, limit }: Query): Promise<Page<SearchHit>> {
    // Only words reach the query, so nothing typed is taken for FTS5's own syntax.
    const words = q.normalize().match(/[\p{L}\p{N}]+/gu);
    if (!words)
      throw new SpoolError('invalid_request', 'The search has no word in it.', 'Give at least one word or number.');
    const root = workspace ? findWorkspace(workspace).root : null;
    await this.index.catchUp();
    const rows = this.store.all<Row>(
      `SELECT events.id, sessions.id AS sessionId, title, workspace, seq, type, at
       FROM event_words CROSS JOIN events ON events.id = event_words.rowid CROSS JOIN sessions ON sessions.id = (${HOLDER})
       WHERE event_words MATCH :query AND event_words.rowid < :before AND (:root IS NULL OR workspace = :root)
       ORDER BY event_words.rowid DESC LIMIT :limit`,
      {
        query: [...words.map((word) => `"${word}"`), ...(root ? [this.index.termFor(root)] : [])].join(' AND '),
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

  private present({ id, at, ...hit }: Row, words: string[]): SearchHit {
    return {
      ...hit,
      at: new Date(at).toISOString(),
      snippet: snippetOf(this.index.textAt(hit.sessionId, hit.seq), words),
    };
  }
}
