import { crc32 } from 'node:zlib';
import { parsing } from '../../store/rows.ts';
import type { Store } from '../../store/store.ts';
import type { Opening } from '../../workspace/snapshots/observation.ts';
import type { TreeChange, Version } from '../../workspace/snapshots/snapshots.ts';

/** Whose change it is. An undo has no run and no call. */
export interface Author {
  sessionId: string;
  runId: string | null;
  callId: string | null;
  topSessionId: string;
  topRunId: string | null;
  workspace: string;
  at: number;
}

export interface OpenChange extends Author {
  id: number;
  /** `goneBy` is when a command that dies with the daemon is gone at the latest, should the daemon crash now. */
  opening: Opening & { goneBy?: number };
}

interface Effects {
  /** Null if they could not be recorded. */
  files: TreeChange[] | null;
  notices: string[];
  /** The paths whose change may be a person's. */
  unsure: string[];
  undo: number | null;
}

export interface Change extends Author, Effects {
  id: number;
}

/** A session with its sub-agents, or one run with its. */
export interface Scope {
  sessionId: string;
  runId?: string | undefined;
}

const AUTHOR = `id, session_id AS sessionId, run_id AS runId, call_id AS callId, top_session_id AS topSessionId,
  top_run_id AS topRunId, workspace, at`;
const IN_SCOPE = `(session_id = :sessionId OR top_session_id = :sessionId)
  AND (:runId IS NULL OR :runId IN (run_id, top_run_id))`;

const bind = ({ sessionId, runId }: Scope) => ({ sessionId, runId: runId ?? null });

const WEIGHTS = 2 ** 32;

const weightOf = (path: string, version: Version | null): number =>
  version ? crc32(`${version.mode} ${version.blob} ${path}`) : 0;

const weigh = (files: TreeChange[]): number =>
  files.reduce((sum, { path, before, after }) => (sum + weightOf(path, after) - weightOf(path, before)) % WEIGHTS, 0);

export const OWNER_PREFIX = 'changes:';
/** Who keeps a session's snapshots. */
export const ownerOf = (topSessionId: string): string => OWNER_PREFIX + topSessionId;

/** The rows of changes. Those that have ended are in the order of their ends. */
export class ChangeTable {
  constructor(private readonly store: Store) {}

  open(author: Author, opening: Opening): number {
    return this.insert(author, JSON.stringify(opening), {});
  }

  add(author: Author, effects: Partial<Effects>): number {
    return this.insert(author, null, effects);
  }

  setGoneBy(id: number, time: number): void {
    this.store.run("UPDATE changes SET opening = json_set(opening, '$.goneBy', ?) WHERE id = ?", time, id);
  }

  remove(id: number): void {
    this.store.run('DELETE FROM changes WHERE id = ?', id);
  }

  /** The calls that are under way, in one workspace or in all. */
  underWay(workspace?: string): OpenChange[] {
    return this.selectOpen('workspace = coalesce(?, workspace)', workspace ?? null);
  }

  findOpen({ runId, callId }: Pick<Author, 'runId' | 'callId'>): OpenChange | undefined {
    return this.selectOpen('run_id = ? AND call_id = ?', runId, callId)[0];
  }

  /** Changes that cancel out, by whatever tools, leave it as it was. */
  fingerprint(topSessionId: string): string {
    const sql = `SELECT coalesce(sum(weight), 0) & ${WEIGHTS - 1} AS total FROM changes WHERE top_session_id = ?`;
    return String(this.store.one<{ total: number }>(sql, topSessionId).total);
  }

  /** The calls that have ended and are not undone. */
  standing(scope: Scope): Change[] {
    return this.select(`${IN_SCOPE} AND opening IS NULL AND undo IS NULL`, bind(scope));
  }

  /** The number of the latest undo that reverted a call in the scope. */
  lastUndo(scope: Scope): number | null {
    const sql = `SELECT max(undo) AS undo FROM changes WHERE ${IN_SCOPE} AND call_id IS NOT NULL`;
    return this.store.one<{ undo: number | null }>(sql, bind(scope)).undo;
  }

  /** What an undo wrote: more than one row if a crash cut its first try. */
  writtenBy(topSessionId: string, undo: number): Change[] {
    return this.select('top_session_id = ? AND undo = ? AND call_id IS NULL', topSessionId, undo);
  }

  markUndone(calls: Change[], undo: number): void {
    const ids = JSON.stringify(calls.map(({ id }) => id));
    this.store.run('UPDATE changes SET undo = ? WHERE id IN (SELECT value FROM json_each(?))', undo, ids);
  }

  /** The calls that it reverted stand again. */
  forgetUndo(topSessionId: string, undo: number): void {
    const where = 'top_session_id = ? AND undo = ?';
    this.store.run(`DELETE FROM changes WHERE ${where} AND call_id IS NULL`, topSessionId, undo);
    this.store.run(`UPDATE changes SET undo = NULL WHERE ${where}`, topSessionId, undo);
  }

  /** An unfinished run that is changing files in the workspace, or has done so. */
  writerIn(workspace: string): string | undefined {
    const sql = `SELECT runs.id FROM runs CROSS JOIN changes ON changes.run_id = runs.id
      WHERE runs.ended_at IS NULL AND changes.workspace = ? AND files IS NOT '[]' LIMIT 1`;
    return this.store.get<{ id: string }>(sql, workspace)?.id;
  }

  follow(topSessionId: string, paths: string[]): void {
    for (const path of paths) this.store.run('INSERT OR IGNORE INTO followed_files VALUES (?, ?)', topSessionId, path);
  }

  followed(topSessionId: string): string[] {
    const sql = 'SELECT path FROM followed_files WHERE session_id = ?';
    return this.store.all<{ path: string }>(sql, topSessionId).map(({ path }) => path);
  }

  lastChangeAt(topSessionId: string): number | null {
    const sql = 'SELECT max(at) AS at FROM changes WHERE top_session_id = ?';
    return this.store.one<{ at: number | null }>(sql, topSessionId).at;
  }

  expire(topSessionId: string, notice: string): void {
    this.store.run('DELETE FROM changes WHERE top_session_id = ? AND undo IS NOT NULL', topSessionId);
    const sql = "UPDATE changes SET opening = NULL, files = '[]', notices = json_array(?) WHERE top_session_id = ?";
    this.store.run(sql, notice, topSessionId);
  }

  private insert(author: Author, opening: string | null, effects: Partial<Effects>): number {
    const { files = null, notices = [], unsure = [], undo = null } = effects;
    const json = {
      files: files && JSON.stringify(files),
      notices: JSON.stringify(notices),
      unsure: JSON.stringify(unsure),
    };
    const { lastInsertRowid } = this.store.run(
      `INSERT INTO changes (session_id, run_id, call_id, top_session_id, top_run_id, workspace, at,
         opening, files, notices, unsure, undo, weight)
       VALUES (:sessionId, :runId, :callId, :topSessionId, :topRunId, :workspace, :at,
         :opening, :files, :notices, :unsure, :undo, :weight)`,
      { ...author, ...json, opening, undo, weight: weigh(files ?? []) },
    );
    return Number(lastInsertRowid);
  }

  private selectOpen(where: string, ...parameters: unknown[]): OpenChange[] {
    const sql = `SELECT ${AUTHOR}, opening FROM changes WHERE opening IS NOT NULL AND ${where}`;
    return this.store.all<Record<string, unknown>>(sql, ...parameters).map(parsing<OpenChange>('opening'));
  }

  private select(where: string, ...parameters: unknown[]): Change[] {
    const sql = `SELECT ${AUTHOR}, files, notices, unsure, undo FROM changes WHERE ${where} ORDER BY id`;
    return this.store
      .all<Record<string, unknown>>(sql, ...parameters)
      .map(parsing<Change>('files', 'notices', 'unsure'));
  }
}
