import { relative } from 'node:path';
import { noUsage, type Usage } from '../contract/common.ts';
import type { Session, Summary } from '../contract/sessions.ts';
import type { Pin } from '../contract/settings.ts';
import type { EventLog } from '../store/event-log.ts';
import { randomId } from '../store/hash.ts';
import { LogSweeper } from '../store/log-sweep.ts';
import type { Store } from '../store/store.ts';
import { findWorkspace } from '../workspace/root.ts';
import type { Note } from './message.ts';

export interface Totals {
  steps: number;
  /** Of a fork: the steps that it shares, which its own are numbered after. */
  sharedSteps?: number;
  messages: number;
  usage: Usage;
  toolCalls: Summary['toolCalls'];
  durationMs: number;
}

export interface Place {
  workspace: string;
  /** Relative to the workspace. */
  folder: string;
  worktree?: Session['worktree'];
}

export interface SessionRecord extends Place {
  id: string;
  title: string;
  isReview: 0 | 1;
  /** A person has written to it. */
  written: 0 | 1;
  pinHash: string;
  model: string;
  parentId: string | null;
  forkedFrom: Session['forkedFrom'];
  recency: number;
  totals: Totals;
  createdAt: number;
  updatedAt: number;
}

export interface NewSession {
  place: Place;
  pin: Pin;
  title?: string;
  isReview?: boolean;
  parentId?: string;
  forkedFrom?: NonNullable<Session['forkedFrom']>;
}

export interface SessionFilter {
  workspace?: string | undefined;
  parent?: string | undefined;
  reviews?: boolean | undefined;
}

type JsonColumn = 'totals' | 'forkedFrom' | 'worktree';
type Row = Omit<SessionRecord, JsonColumn> & Record<JsonColumn, string>;

const SELECT = `SELECT id, workspace, folder, worktree, title, is_review AS isReview, written, pin_hash AS pinHash, model,
  parent_id AS parentId, forked_from AS forkedFrom, recency, totals, created_at AS createdAt, updated_at AS updatedAt
  FROM sessions`;

const NEXT_RECENCY = '(SELECT coalesce(max(recency), 0) + 1 FROM sessions)';
// The expression of the index sessions_by_workspace.
const REPOSITORY = "coalesce(worktree ->> 'repository', workspace)";

const noTotals: Totals = { steps: 0, messages: 0, usage: noUsage, toolCalls: {}, durationMs: 0 };

export function placeOf(path: string): Place {
  const { root, folder } = findWorkspace(path);
  return { workspace: root, folder: relative(root, folder) };
}

/** Whose trust and approval rules hold in a place. */
export const repositoryOf = ({ workspace, worktree }: Place): string => worktree?.repository ?? workspace;

export const lastStepOf = ({ steps, sharedSteps = 0 }: Totals): number => sharedSteps + steps;

/** The rows of sessions. Their logs are the truth; these are what a listing needs without reading one. */
export class SessionTable {
  readonly stateFolderId: string;
  readonly logs: LogSweeper;

  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
  ) {
    this.logs = new LogSweeper(store);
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

  // With a bare parameter as its limit, SQLite plans a statement anew at each call. Hence each `LIMIT +`.
  withPrefix(prefix: string, limit: number): SessionRecord[] {
    return this.select("id >= :prefix AND id < :prefix || 'g' LIMIT +:limit", { prefix, limit });
  }

  lastWrittenTo(workspace: string): SessionRecord | undefined {
    return this.select(`${REPOSITORY} = ? AND written ORDER BY recency DESC LIMIT 1`, workspace)[0];
  }

  recent({ workspace, parent, reviews }: SessionFilter, before: number, limit: number): SessionRecord[] {
    const where = [
      parent ? 'parent_id = :parent' : '+parent_id IS NULL',
      workspace && !parent && `${REPOSITORY} = :workspace`,
      !reviews && '(written OR NOT is_review)',
      'recency < :before',
    ];
    return this.select(`${where.filter(Boolean).join(' AND ')} ORDER BY recency DESC LIMIT +:limit`, {
      workspace,
      parent,
      before,
      limit,
    });
  }

  /** A session's sub-agents, theirs, and so on; the deepest first. */
  descendants(id: string): SessionRecord[] {
    return this.select('parent_id = ?', id).flatMap((child) => [...this.descendants(child.id), child]);
  }

  insert({ place, pin, title = '', isReview = false, parentId, forkedFrom }: NewSession): SessionRecord {
    const id = randomId();
    return this.store.write(() => {
      this.log.create(id, forkedFrom && { id: forkedFrom.sessionId, seq: forkedFrom.seq });
      const sharedSteps = forkedFrom && this.log.latest(id, 'reply')[0]?.step;
      this.store.run(
        `INSERT INTO sessions (id, workspace, folder, worktree, title, is_review, parent_id, forked_from, totals,
           created_at, updated_at, pin_hash, model, recency)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', '', ${NEXT_RECENCY})`,
        ...[
          id,
          place.workspace,
          place.folder,
          place.worktree ? JSON.stringify(place.worktree) : null,
          title,
          Number(isReview),
        ],
        ...[
          parentId ?? null,
          forkedFrom ? JSON.stringify(forkedFrom) : null,
          JSON.stringify({ ...noTotals, sharedSteps }),
        ],
        ...[Date.now(), Date.now()],
      );
      this.setPin(id, null, pin);
      return this.get(id);
    });
  }

  setPin(id: string, runId: string | null, pin: Pin): void {
    const { model } = pin.config;
    const hash = this.log.putBlob(id, JSON.stringify(pin));
    // A fork shares the event that gave it its pin.
    if (this.log.latest(id, 'pinned')[0]?.pin !== hash)
      this.log.append(id, runId, { type: 'pinned', pin: hash, model });
    this.store.run('UPDATE sessions SET pin_hash = ?, model = ? WHERE id = ?', hash, model, id);
  }

  /** A person wrote to it. The first message gives the title. */
  touch(id: string, title: string): void {
    this.store.run(
      "UPDATE sessions SET written = 1, updated_at = ?, title = iif(title = '', ?, title) WHERE id = ?",
      Date.now(),
      title,
      id,
    );
    // Apart, so that the indexes on it are left alone when the session is the latest already.
    this.store.run(`UPDATE sessions SET recency = ${NEXT_RECENCY} WHERE id = ? AND recency + 1 < ${NEXT_RECENCY}`, id);
  }

  count(id: string, change: (totals: Totals) => Partial<Totals>): Totals {
    const before: Totals = JSON.parse(this.store.one<Row>('SELECT totals FROM sessions WHERE id = ?', id).totals);
    const totals = { ...before, ...change(before) };
    this.store.run('UPDATE sessions SET totals = ? WHERE id = ?', JSON.stringify(totals), id);
    return totals;
  }

  move(id: string, { workspace, folder }: Place): void {
    this.store.run(
      'UPDATE sessions SET workspace = ?, folder = ?, worktree = NULL WHERE id = ?',
      workspace,
      folder,
      id,
    );
  }

  delete(id: string): void {
    this.store.write(() => {
      this.store.run('DELETE FROM sessions WHERE id = ?', id);
      this.logs.abandon(id);
    });
  }

  /** The model is told at the session's next step. */
  holdNote(id: string, { topic, text }: Note): void {
    this.store.run('INSERT INTO held_notes (session_id, topic, text) VALUES (?, ?, ?)', id, topic, text);
  }

  takeHeldNotes(id: string): Note[] {
    const notes = this.store.all<Note>('SELECT topic, text FROM held_notes WHERE session_id = ? ORDER BY id', id);
    if (notes.length > 0) this.store.run('DELETE FROM held_notes WHERE session_id = ?', id);
    return notes;
  }

  seenFiles(id: string): { get(path: string): string | undefined; set(path: string, stamp: string): void } {
    return {
      get: (path) =>
        this.store.get<{ stamp: string }>('SELECT stamp FROM seen_files WHERE session_id = ? AND path = ?', id, path)
          ?.stamp,
      set: (path, stamp) => void this.store.run('INSERT OR REPLACE INTO seen_files VALUES (?, ?, ?)', id, path, stamp),
    };
  }

  private select(where: string, ...parameters: unknown[]): SessionRecord[] {
    return this.store.all<Row>(`${SELECT} WHERE ${where}`, ...parameters).map((row) => ({
      ...row,
      totals: JSON.parse(row.totals),
      forkedFrom: JSON.parse(row.forkedFrom),
      worktree: JSON.parse(row.worktree),
    }));
  }
}
