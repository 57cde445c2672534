import { noUsage, type Usage } from '../contract/common.ts';
import type { Summary } from '../contract/sessions.ts';
import type { Pin } from '../contract/settings.ts';
import type { EventLog } from '../store/event-log.ts';
import { randomId } from '../store/hash.ts';
import type { Store } from '../store/store.ts';

export interface Totals {
  steps: number;
  messages: number;
  usage: Usage;
  toolCalls: Summary['toolCalls'];
  durationMs: number;
}

export interface SessionRecord {
  id: string;
  workspace: string;
  folder: string;
  title: string;
  pinHash: string;
  model: string;
  parentId: string | null;
  forkedFrom: { sessionId: string; seq: number } | null;
  recency: number;
  totals: Totals;
  createdAt: number;
  updatedAt: number;
}

export interface Place {
  workspace: string;
  /** Relative to the workspace. */
  folder: string;
}

type Row = Omit<SessionRecord, 'totals' | 'forkedFrom'> & { totals: string; forkedFrom: string | null };

const SELECT = `SELECT id, workspace, folder, title, pin_hash AS pinHash, model, parent_id AS parentId,
  forked_from AS forkedFrom, recency, totals, created_at AS createdAt, updated_at AS updatedAt FROM sessions`;

const NEXT_RECENCY = '(SELECT coalesce(max(recency), 0) + 1 FROM sessions)';

const noTotals: Totals = { steps: 0, messages: 0, usage: noUsage, toolCalls: {}, durationMs: 0 };

/** The rows of sessions. Their logs are the truth; these are what a listing needs without reading one. */
export class SessionTable {
  readonly stateFolderId: string;

  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
  ) {
    this.stateFolderId = store.one<{ id: string }>('SELECT id FROM state_folder').id;
  }

  find(id: string): SessionRecord | undefined {
    return this.select('id = ?', id)[0];
  }

  /** For an id that the store itself gave. */
  get(id: string): SessionRecord {
    const session = this.find(id);
    if (!session) throw new Error(`The store lacks the session ${id}.`);
    return session;
  }

  withPrefix(prefix: string, limit: number): SessionRecord[] {
    return this.select("id >= :prefix AND id < :prefix || 'g' LIMIT :limit", { prefix, limit });
  }

  lastWrittenTo(workspace: string): SessionRecord | undefined {
    return this.select(
      "workspace = ? AND title != '' AND parent_id IS NULL ORDER BY recency DESC LIMIT 1",
      workspace,
    )[0];
  }

  recent(workspace: string | undefined, beforeRecency: number, limit: number): SessionRecord[] {
    const order = 'recency < ? ORDER BY recency DESC LIMIT ?';
    return workspace === undefined
      ? this.select(order, beforeRecency, limit)
      : this.select(`workspace = ? AND ${order}`, workspace, beforeRecency, limit);
  }

  insert({ workspace, folder }: Place, pin: Pin): SessionRecord {
    const id = randomId();
    return this.store.write(() => {
      this.log.create(id);
      this.store.run(
        `INSERT INTO sessions (id, workspace, folder, pin_hash, model, recency, totals, created_at, updated_at)
         VALUES (:id, :workspace, :folder, '', '', ${NEXT_RECENCY}, :totals, :now, :now)`,
        { id, workspace, folder, totals: JSON.stringify(noTotals), now: Date.now() },
      );
      this.setPin(id, null, pin);
      return this.get(id);
    });
  }

  setPin(id: string, runId: string | null, pin: Pin): void {
    const { model } = pin.config;
    const hash = this.log.putBlob(id, JSON.stringify(pin));
    this.log.append(id, runId, { type: 'pinned', pin: hash, model });
    this.store.run('UPDATE sessions SET pin_hash = ?, model = ? WHERE id = ?', hash, model, id);
  }

  /** A person wrote to it. The first message gives the title. */
  touch(id: string, title: string): void {
    const set = `recency = ${NEXT_RECENCY}, updated_at = ?, title = iif(title = '', ?, title)`;
    this.store.run(`UPDATE sessions SET ${set} WHERE id = ?`, Date.now(), title, id);
  }

  count(id: string, change: (totals: Totals) => Partial<Totals>): Totals {
    const before = this.get(id).totals;
    const totals = { ...before, ...change(before) };
    this.store.run('UPDATE sessions SET totals = ? WHERE id = ?', JSON.stringify(totals), id);
    return totals;
  }

  move(id: string, { workspace, folder }: Place): void {
    this.store.run('UPDATE sessions SET workspace = ?, folder = ? WHERE id = ?', workspace, folder, id);
  }

  delete(id: string): void {
    this.store.write(() => {
      this.store.run('DELETE FROM sessions WHERE id = ?', id);
      this.log.release(id);
    });
  }

  private select(where: string, ...parameters: unknown[]): SessionRecord[] {
    return this.store.all<Row>(`${SELECT} WHERE ${where}`, ...parameters).map((row) => ({
      ...row,
      totals: JSON.parse(row.totals),
      forkedFrom: row.forkedFrom && JSON.parse(row.forkedFrom),
    }));
  }
}
