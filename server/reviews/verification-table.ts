import type { Problem, Usage } from '../contract/common.ts';
import type { EvalKind, Priority, Source, VerificationSummary } from '../contract/reviews.ts';
import type { RunStatus, Wait } from '../contract/runs.ts';
import { parsing } from '../store/rows.ts';
import type { Store } from '../store/store.ts';
import { checkIdOf } from './names.ts';
import { DEFAULT_RED_AT, type Means, type Plan, type PlannedCheck, type Task } from './task.ts';
import type { Verdicts } from './verdicts.ts';

type Phase = 'running' | 'waiting' | 'ended' | 'cancelled';

export interface VerificationRecord {
  position: number;
  id: string;
  workspace: string;
  phase: Phase;
  plan: Plan;
  warnings: string[];
  halt: Problem | null;
  revision: number;
  createdAt: number;
  endedAt: number | null;
}

export interface CheckRecord {
  id: string;
  number: number;
  eval: string;
  kind: EvalKind;
  key: string;
  redAt: Priority;
  waitsFor: number[];
  notes: string[];
  hasTask: 0 | 1;
  source: Source | null;
  attemptId: string | null;
  verdictId: string | null;
  error: Problem | null;
  filesChanged: 0 | 1;
  /** These are of its attempt. */
  sessionId: string | null;
  runId: string | null;
  runStatus: RunStatus | null;
  wait: Wait | null;
  usage: Usage | null;
}

export type NewCheck = PlannedCheck & { found?: { source: Source; verdictId: string } | undefined };
type CheckChange = Partial<Pick<CheckRecord, 'source' | 'attemptId' | 'verdictId' | 'error' | 'filesChanged'>>;

/** The rows of verifications and of their checks. */
export class VerificationTable {
  constructor(
    private readonly store: Store,
    private readonly verdicts: Verdicts,
  ) {}

  find(id: string): VerificationRecord | undefined {
    return this.select('id = ?', id)[0];
  }

  /** Newest first. */
  open(): VerificationRecord[] {
    return this.select('ended_at IS NULL ORDER BY position DESC');
  }

  /** The open verifications with a check that waits for this attempt. */
  wanting(attemptId: string): VerificationRecord[] {
    const waiting = 'SELECT verification FROM checks WHERE attempt_id = ? AND verdict_id IS NULL AND error IS NULL';
    return this.select(`position IN (${waiting}) AND ended_at IS NULL`, attemptId);
  }

  /** The ids of the open verifications that started or joined this run. */
  openWith(runId: string): string[] {
    const sql = `SELECT DISTINCT verifications.id FROM attempts JOIN checks ON attempt_id = attempts.id
      JOIN verifications ON verifications.position = verification WHERE run_id = ? AND ended_at IS NULL`;
    return this.store.all<{ id: string }>(sql, runId).map(({ id }) => id);
  }

  /** The known cost of the reviews that it started or joined, and how many of them have none. */
  spent({ position }: VerificationRecord): { usd: number; unpriced: number } {
    const sql = `SELECT total(cost ->> '$') AS usd, total(cost = 'null') AS unpriced FROM (
      SELECT coalesce(attempts.usage, runs.state -> 'usage') -> 'costUsd' AS cost
      FROM checks JOIN attempts ON attempts.id = attempt_id LEFT JOIN runs ON runs.id = run_id WHERE verification = ?)`;
    return this.store.one(sql, position);
  }

  /** For each human eval, its check in the newest verification that could ask for it, if that is open. */
  newestHumanChecks(workspace: string | undefined): string[] {
    const sql = `SELECT id, number, ended_at AS endedAt, max(position) FROM checks JOIN verifications ON position = verification
      WHERE kind = 'human' AND (ended_at IS NULL OR verdict_id IS NOT NULL) AND NOT dry_run AND workspace = coalesce(?, workspace)
      GROUP BY workspace, eval`;
    const rows = this.store.all<{ id: string; number: number; endedAt: number | null }>(sql, workspace ?? null);
    return rows.filter(({ endedAt }) => endedAt === null).map(({ id, number }) => checkIdOf(id, number));
  }

  summaries(workspace: string | undefined, before: number, limit: number) {
    const where = `${workspace ? 'workspace = :workspace AND' : ''} position < :before AND NOT dry_run`;
    const sql = `SELECT position, summary FROM verifications WHERE ${where} ORDER BY position DESC LIMIT :limit`;
    return this.store
      .all<Record<string, unknown>>(sql, { workspace, before, limit })
      .map(parsing<{ position: number; summary: VerificationSummary }>('summary'));
  }

  /** All its checks, or those of one attempt. */
  checks({ id, position }: VerificationRecord, attemptId: string | null = null): CheckRecord[] {
    const sql = `
      SELECT :prefix || checks.number AS id, checks.number, eval, checks.kind, key, red_at AS redAt, waits_for AS waitsFor,
        notes, task IS NOT NULL AS hasTask, source, attempt_id AS attemptId, verdict_id AS verdictId, checks.error,
        files_changed AS filesChanged, attempts.session_id AS sessionId, run_id AS runId, runs.status AS runStatus, wait,
        coalesce(attempts.usage, runs.state -> 'usage') AS usage
      FROM checks LEFT JOIN attempts ON attempts.id = attempt_id LEFT JOIN runs ON runs.id = run_id
      WHERE verification = :position AND (:attemptId IS NULL OR attempt_id = :attemptId) ORDER BY checks.number`;
    return this.store
      .all<Record<string, unknown>>(sql, { position, attemptId, prefix: checkIdOf(id, 0).slice(0, -1) })
      .map(parsing<CheckRecord>('waitsFor', 'notes', 'error', 'wait', 'usage'));
  }

  task({ position }: VerificationRecord, { number }: Pick<CheckRecord, 'number'>): Task {
    const sql = 'SELECT task FROM checks WHERE verification = ? AND number = ?';
    return JSON.parse(this.store.one<{ task: string }>(sql, position, number).task);
  }

  means({ position }: VerificationRecord): Means | null {
    const sql = "SELECT coalesce(means, 'null') AS means FROM verifications WHERE position = ?";
    return JSON.parse(this.store.one<{ means: string }>(sql, position).means);
  }

  insert(id: string, plan: Plan, means: Means, warnings: string[], checks: NewCheck[]): VerificationRecord {
    const { workspace, dryRun = false, kind } = plan.request;
    this.store.run(
      `INSERT INTO verifications (id, workspace, phase, dry_run, plan, means, warnings, created_at)
       VALUES (?, ?, 'running', ?, ?, ?, ?, ?)`,
      ...[id, workspace, Number(dryRun), ...[plan, means, warnings].map((each) => JSON.stringify(each)), Date.now()],
    );
    const verification = this.find(id) as VerificationRecord;
    if (kind === 'review' && !dryRun) this.verdicts.forgetLatestReview(workspace);
    for (const [index, { task, found, ...check }] of checks.entries()) {
      const [number, redAt] = [index + 1, task?.kind === 'agent' ? task.red_at : DEFAULT_RED_AT];
      this.store.run(
        `INSERT INTO checks (verification, number, eval, kind, key, red_at, waits_for, notes, task, source, verdict_id)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[verification.position, number, check.eval, check.kind, check.key, redAt],
        ...[JSON.stringify(check.waitsFor), JSON.stringify(check.notes), task && !found ? JSON.stringify(task) : null],
        ...[found?.source ?? null, found?.verdictId ?? null],
      );
      if (found) this.noteLatest(verification, { id: checkIdOf(id, number), eval: check.eval, redAt }, found.verdictId);
    }
    return verification;
  }

  updateCheck(verification: VerificationRecord, check: CheckRecord, change: CheckChange): void {
    const { source, attemptId, verdictId, error, filesChanged } = change;
    this.store.run(
      `UPDATE checks SET source = coalesce(?, source), attempt_id = coalesce(?, attempt_id),
         verdict_id = coalesce(?, verdict_id), error = coalesce(?, error), files_changed = coalesce(?, files_changed)
       WHERE verification = ? AND number = ?`,
      ...[source, attemptId, verdictId, error && JSON.stringify(error), filesChanged].map((value) => value ?? null),
      ...[verification.position, check.number],
    );
    if (verdictId) this.noteLatest(verification, check, verdictId);
  }

  setPhase({ id, position }: VerificationRecord, phase: Phase): void {
    const endedAt = phase === 'ended' || phase === 'cancelled' ? Date.now() : null;
    this.store.run(
      `UPDATE verifications SET phase = :phase, ended_at = :endedAt, means = iif(:endedAt IS NULL, means, NULL)
       WHERE id = :id AND ended_at IS NULL`,
      { id, phase, endedAt },
    );
    // A task may hold a diff, and from now on it only matters that there was one.
    if (endedAt) this.store.run("UPDATE checks SET task = '{}' WHERE verification = ? AND task IS NOT NULL", position);
  }

  set({ id }: VerificationRecord, column: 'halt' | 'warnings', value: unknown): void {
    this.store.run(`UPDATE verifications SET ${column} = ? WHERE id = ?`, JSON.stringify(value), id);
  }

  setSummary(summary: VerificationSummary): void {
    const sql = 'UPDATE verifications SET summary = ?, revision = ? WHERE id = ?';
    this.store.run(sql, JSON.stringify(summary), summary.revision, summary.id);
  }

  private noteLatest(
    { workspace, plan: { request } }: VerificationRecord,
    check: Pick<CheckRecord, 'id' | 'eval' | 'redAt'>,
    verdictId: string,
  ): void {
    if (request.dryRun) return;
    const { id: checkId, redAt } = check;
    this.verdicts.setLatest(workspace, { kind: request.kind, eval: check.eval, verdictId, checkId, redAt });
  }

  private select(where: string, ...parameters: unknown[]): VerificationRecord[] {
    const sql = `SELECT position, id, workspace, phase, plan, warnings, halt, revision, created_at AS createdAt, ended_at AS endedAt
      FROM verifications WHERE ${where}`;
    return this.store
      .all<Record<string, unknown>>(sql, ...parameters)
      .map(parsing<VerificationRecord>('plan', 'warnings', 'halt'));
  }
}
