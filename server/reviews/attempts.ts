import type { Problem, Usage } from '../contract/common.ts';
import type { Store } from '../store/store.ts';
import type { Job, Task } from './task.ts';
import type { VerificationTable } from './verification-table.ts';

export interface Attempt<Kind extends Task = Task> {
  /** That of the check that started it. */
  id: string;
  runId: string;
  sessionId: string | null;
  /** Null once its conversation is gone. */
  job: Job<Kind> | null;
  fate: Fate | null;
}

export const CANCELLED: Problem = { code: 'cancelled', message: 'It was cancelled.', hint: 'Verify again.' };

export type Fate = 'collected' | 'not_saved';

type Wanted = Pick<Job, 'key' | 'workspace'> & Pick<Task, 'kind'>;

const SELECT = 'SELECT id, run_id AS runId, session_id AS sessionId, job, fate FROM attempts';

/** A command's result is that of one working tree, while a review's holds anywhere. */
const joinableAs = ({ key, kind, workspace }: Wanted): string => (kind === 'command' ? `${key} ${workspace}` : key);

/** The reviews and commands that were started, each for all the checks that need its key. */
export class Attempts {
  /** The ids of their runs that are not known to have ended, so that a change of any other run costs no query. */
  readonly openRuns: Set<string>;

  constructor(
    private readonly store: Store,
    private readonly table: VerificationTable,
  ) {
    const sql = 'SELECT runs.id FROM runs CROSS JOIN attempts ON run_id = runs.id WHERE ended_at IS NULL';
    this.openRuns = new Set(store.all<{ id: string }>(sql).map(({ id }) => id));
  }

  by<Kind extends Task>(column: 'id' | 'run_id' | 'session_id' | 'joinable_as', value: string) {
    const row = this.store.get<Omit<Attempt, 'job'> & { job: string | null }>(`${SELECT} WHERE ${column} = ?`, value);
    return row && ({ ...row, job: row.job && JSON.parse(row.job) } as Attempt<Kind>);
  }

  /** For a run that has not ended, which always has its job. */
  ofRun<Kind extends Task>(runId: string): Attempt<Kind> & { job: Job<Kind> } {
    const attempt = this.by<Kind>('run_id', runId);
    if (!attempt?.job) throw new Error(`The store lacks the attempt of ${runId}.`);
    return { ...attempt, job: attempt.job };
  }

  /** By its run's id, or by its session's id or the start of that. */
  named(name: string): Attempt | undefined {
    const sql = "SELECT id FROM attempts WHERE run_id = :name OR (session_id >= :name AND session_id < :name || 'g')";
    const row = name ? this.store.get<{ id: string }>(sql, { name }) : undefined;
    return row && this.by('id', row.id);
  }

  joinable(wanted: Wanted): Attempt | undefined {
    return this.by('joinable_as', joinableAs(wanted));
  }

  insert(id: string, job: Job, run: { id: string; sessionId: string | null }): void {
    const name = joinableAs({ ...job, kind: job.task.kind });
    // A forced review takes the place of one that is under way.
    this.store.run('UPDATE attempts SET joinable_as = NULL WHERE joinable_as = ?', name);
    const sql = 'INSERT INTO attempts (id, joinable_as, run_id, session_id, job) VALUES (?, ?, ?, ?, ?)';
    this.store.run(sql, id, name, run.id, run.sessionId, JSON.stringify(job));
    this.openRuns.add(run.id);
  }

  closeToJoiners(id: string): void {
    this.store.run('UPDATE attempts SET joinable_as = NULL WHERE id = ?', id);
  }

  /** Hands the outcome to every check that waits for it. */
  end(id: string, usage: Usage, outcome: { verdictId: string } | { error: Problem }): void {
    for (const verification of this.table.wanting(id)) {
      for (const check of this.table.checks(verification, id)) this.table.updateCheck(verification, check, outcome);
    }
    this.store.run('UPDATE attempts SET joinable_as = NULL, usage = ? WHERE id = ?', JSON.stringify(usage), id);
  }
}
