import type { Problem } from '../contract/common.ts';
import type { Ending, RunStatus, Wait } from '../contract/runs.ts';
import { randomId } from '../store/hash.ts';
import type { Store } from '../store/store.ts';

export interface RunRecord<State = unknown> {
  position: number;
  id: string;
  kind: string;
  sessionId: string | null;
  number: number;
  lane: string;
  status: RunStatus;
  hostId: string | null;
  cancelling: 0 | 1;
  crashes: number;
  wait: Wait | null;
  requestHash: string | null;
  error: Problem | null;
  activeMs: number;
  createdAt: number;
  endedAt: number | null;
  state: State;
}

export interface NewRun {
  kind: string;
  sessionId: string | null;
  lane: string;
  /** It may be taken into the session's active run, and otherwise goes next. */
  steers?: boolean;
  idempotency?: { key: string; requestHash: string } | undefined;
  input: unknown;
  state: unknown;
}

type Row = Omit<RunRecord, 'wait' | 'error' | 'state'> & { wait: string | null; error: string | null; state: string };

const COLUMNS = `position, id, kind, session_id AS sessionId, number, lane, status, host_id AS hostId, cancelling,
  crashes, wait, request_hash AS requestHash, error, active_ms AS activeMs, created_at AS createdAt,
  ended_at AS endedAt, state`;

/** No run may ask to sleep for longer. */
export const LONGEST_WAIT_MS = 3_600_000;

const NEXT_TICKET = '(SELECT coalesce(max(ticket), 0) + 1 FROM runs WHERE ticket IS NOT NULL)';

// The condition of the index runs_session_lock.
const HOLDS_LOCK = "host_id IS NULL AND (status IN ('running', 'waiting') OR ticket IS NOT NULL)";

const toRecord = (row: Row): RunRecord => ({
  ...row,
  wait: row.wait && JSON.parse(row.wait),
  error: row.error && JSON.parse(row.error),
  state: JSON.parse(row.state),
});

/** The queue's rules, as SQL. Each change names the state that it leaves, so a late writer changes nothing. */
export class RunTable {
  constructor(private readonly store: Store) {}

  find(id: string): RunRecord | undefined {
    return this.select('id = ?', id)[0];
  }

  findByKey(sessionId: string, idempotencyKey: string): RunRecord | undefined {
    return this.select('session_id = ? AND idempotency_key = ?', sessionId, idempotencyKey)[0];
  }

  /** The run that has the session lock. A session with any unfinished run has one. */
  lockHolder(sessionId: string): RunRecord | undefined {
    return this.select(`session_id = ? AND ${HOLDS_LOCK}`, sessionId)[0];
  }

  /** The unfinished run that will go last. */
  lastOpen(sessionId: string): RunRecord | undefined {
    return this.select('session_id = ? AND ended_at IS NULL ORDER BY steers, number DESC LIMIT 1', sessionId)[0];
  }

  ofSession(sessionId: string, afterNumber: number, limit: number): RunRecord[] {
    return this.select('session_id = ? AND number > ? ORDER BY number LIMIT +?', sessionId, afterNumber, limit);
  }

  newest(beforePosition: number, limit: number): RunRecord[] {
    return this.select('position < ? ORDER BY position DESC LIMIT +?', beforePosition, limit);
  }

  open(afterPosition = 0, limit = -1): RunRecord[] {
    const open = 'SELECT position FROM runs INDEXED BY runs_open WHERE ended_at IS NULL';
    return this.select(`position IN (${open}) AND position > ? ORDER BY position LIMIT +?`, afterPosition, limit);
  }

  countOpen(sessionId: string): number {
    const sql = 'SELECT count(*) AS count FROM runs INDEXED BY runs_open WHERE session_id = ? AND ended_at IS NULL';
    return this.store.one<{ count: number }>(sql, sessionId).count;
  }

  countByStatus(): Record<'queued' | 'running' | 'waiting', number> {
    return this.store.one(`
      SELECT total(status = 'queued') AS queued, total(status = 'running') AS running, total(status = 'waiting') AS waiting
      FROM runs INDEXED BY runs_open WHERE ended_at IS NULL`);
  }

  insert({ kind, sessionId, lane, steers, idempotency, input, state }: NewRun): RunRecord {
    const row = this.store.one<Row>(
      `INSERT INTO runs (id, kind, session_id, number, lane, status, ticket, steers, idempotency_key, request_hash, created_at, state)
       SELECT :id, :kind, :sessionId, (SELECT coalesce(max(number), 0) + 1 FROM runs WHERE session_id = :sessionId),
         :lane, 'queued', iif(busy, NULL, ${NEXT_TICKET}), busy AND :steers, :key, :requestHash, :now, :state
       FROM (SELECT EXISTS (SELECT 1 FROM runs WHERE session_id = :sessionId AND ${HOLDS_LOCK}) AS busy)
       RETURNING ${COLUMNS}`,
      {
        id: `run_${randomId()}`,
        kind,
        sessionId,
        lane,
        steers: Number(steers ?? false),
        key: idempotency?.key ?? null,
        requestHash: idempotency?.requestHash ?? null,
        now: Date.now(),
        state: JSON.stringify(state),
      },
    );
    this.store.run('INSERT INTO run_inputs VALUES (?, ?)', row.position, JSON.stringify(input));
    return toRecord(row);
  }

  /** For a run that has not started. */
  readInput<Input>({ position }: RunRecord): Input {
    return JSON.parse(
      this.store.one<{ input: string }>('SELECT input FROM run_inputs WHERE position = ?', position).input,
    );
  }

  /** In the write that moves it to the log. */
  dropInput({ position }: RunRecord): void {
    this.store.run('DELETE FROM run_inputs WHERE position = ?', position);
  }

  saveState({ position, state }: RunRecord): void {
    this.store.run('UPDATE runs SET state = ? WHERE position = ?', JSON.stringify(state), position);
  }

  forgetCrashes(id: string): void {
    this.store.run('UPDATE runs SET crashes = 0 WHERE id = ?', id);
  }

  nextInLine(fullLanes: string[]): RunRecord | undefined {
    const where = 'ticket IS NOT NULL AND lane NOT IN (SELECT value FROM json_each(?)) ORDER BY ticket LIMIT 1';
    return this.select(where, JSON.stringify(fullLanes))[0];
  }

  claim(id: string): RunRecord[] {
    return this.update("status = 'running', ticket = NULL WHERE id = ? AND ticket IS NOT NULL", id);
  }

  absorbSteers(host: RunRecord): RunRecord[] {
    const where = "session_id = ? AND ended_at IS NULL AND steers = 1 AND status = 'queued'";
    const absorbed = this.update(`status = 'running', host_id = ? WHERE ${where}`, host.id, host.sessionId);
    return absorbed.sort((a, b) => a.number - b.number);
  }

  addActiveTime(id: string, ms: number): RunRecord | undefined {
    return this.update('active_ms = active_ms + ? WHERE id = ?', Math.round(ms), id)[0];
  }

  suspend(id: string, wait: Wait): RunRecord[] {
    const wakeAt = wait.until ? Date.parse(wait.until) : null;
    const set = "status = 'waiting', wait = ?, wake_at = ?";
    return this.update(`${set} WHERE id = ? AND status = 'running'`, JSON.stringify(wait), wakeAt, id);
  }

  /** Puts a run that was cut back in line. */
  requeue(id: string, crashed: boolean): RunRecord[] {
    const set = `status = 'waiting', ticket = ${NEXT_TICKET}, crashes = crashes + ?`;
    return this.update(`${set} WHERE id = ? AND status = 'running'`, Number(crashed), id);
  }

  wake(id: string): RunRecord[] {
    return this.update(`wait = NULL, wake_at = NULL, ticket = ${NEXT_TICKET} WHERE id = ? AND wait IS NOT NULL`, id);
  }

  /** A time later than any wait could end was set before the clock went back, with no daemon there to see it. */
  due(now: number): RunRecord[] {
    const asleep = 'SELECT position FROM runs WHERE wake_at';
    const where = `position IN (${asleep} <= ? UNION ALL ${asleep} > ?) ORDER BY wake_at, position`;
    return this.select(where, now, now + LONGEST_WAIT_MS);
  }

  /** Keeps each wait as long as it was, after the clock has been set back. */
  bringWakesForward(ms: number): void {
    this.store.run('UPDATE runs SET wake_at = wake_at - ? WHERE wake_at IS NOT NULL', ms);
  }

  nextWakeAt(): number | null {
    return this.store.one<{ at: number | null }>('SELECT min(wake_at) AS at FROM runs WHERE wake_at IS NOT NULL').at;
  }

  requestCancel(id: string): void {
    this.store.run('UPDATE runs SET cancelling = 1 WHERE id = ? AND ended_at IS NULL', id);
  }

  /** Ends a run and those that it took in, and passes the session lock on. */
  finish({ id, sessionId }: RunRecord, { status, error }: Ending): RunRecord[] {
    const set = 'status = ?, error = ?, ended_at = ?, ticket = NULL, wait = NULL, wake_at = NULL';
    const ending = [status, error ? JSON.stringify(error) : null, Date.now()];
    const ofSession = 'session_id = ? AND ended_at IS NULL';
    const ended = [
      ...this.update(`${set} WHERE id = ? AND ended_at IS NULL`, ...ending, id),
      ...this.update(`${set} WHERE ${ofSession} AND steers = 1 AND host_id = ?`, ...ending, sessionId, id),
    ];
    this.store.run(
      `UPDATE runs SET ticket = ${NEXT_TICKET}
       WHERE position = (SELECT position FROM runs WHERE ${ofSession} ORDER BY steers DESC, number LIMIT 1)
         AND NOT EXISTS (SELECT 1 FROM runs WHERE session_id = ? AND ${HOLDS_LOCK})`,
      ...[sessionId, sessionId],
    );
    return ended;
  }

  private select(where: string, ...parameters: unknown[]): RunRecord[] {
    return this.store.all<Row>(`SELECT ${COLUMNS} FROM runs WHERE ${where}`, ...parameters).map(toRecord);
  }

  private update(change: string, ...parameters: unknown[]): RunRecord[] {
    const sql = `UPDATE runs SET ${change} RETURNING ${COLUMNS}`;
    return this.store.write(() => this.store.all<Row>(sql, ...parameters)).map(toRecord);
  }
}
