import { EventEmitter } from 'node:events';
import type { Environment } from '../contract/common.ts';
import { problemOf, SpoolError } from '../contract/errors.ts';
import type { Verification } from '../contract/reviews.ts';
import { CANCELLED } from './attempts.ts';
import { ownerOfVerification } from './names.ts';
import type { Parts } from './parts.ts';
import { affordableReviews, whyStopped } from './spending.ts';
import type { Standing } from './standing.ts';
import { Starter } from './starter.ts';
import { isOfWorkingTree } from './task.ts';
import type { CheckRecord, VerificationRecord } from './verification-table.ts';

/** How many checks have their files read at once. */
const STARTS_AT_ONCE = 16;

const startable = ({ ready }: Standing): CheckRecord[] => ready.filter(({ kind }) => kind !== 'human');

/**
 * Sees each verification to its end. Every step is worked out from what is stored, so going on after a crash
 * is the ordinary path. `ended` fires after the commit.
 */
export class Verifier extends EventEmitter<{ ended: [] }> {
  private readonly starter: Starter;
  /** The callers' environments hold their keys, so they live here and nowhere else. */
  private readonly environments = new Map<string, Environment>();
  /** The verifications that are being advanced, and whether something changed meanwhile. */
  private readonly advancing = new Map<string, { again: boolean }>();
  private stopped = false;

  constructor(private readonly parts: Parts) {
    super();
    this.starter = new Starter(parts);
    const { openRuns } = parts.attempts;
    parts.queue.on('change', (run) => {
      if (!openRuns.has(run.id)) return;
      if (run.endedAt !== null) openRuns.delete(run.id);
      for (const id of parts.table.openWith(run.id)) this.advance(id);
    });
  }

  resume(): void {
    if (this.stopped) return;
    for (const { id, phase } of this.parts.table.open()) if (phase === 'running') this.advance(id);
  }

  stop(): void {
    this.stopped = true;
  }

  /** Called within the write that stores a verification. One with nothing to run is settled in the same write. */
  begin(id: string, env: Environment | undefined): Verification {
    const { views, store } = this.parts;
    const standing = views.standing(id);
    const { dryRun, reuseOnly } = standing.record.plan.request;
    if (dryRun || reuseOnly || startable(standing).length === 0) return this.settle(standing);
    if (env) this.environments.set(id, env);
    store.afterCommit(() => this.advance(id));
    return views.announce(standing);
  }

  /** Lets a verification go on from a sign-off or a dismissal. */
  wake(id: string, env?: Environment): void {
    const { table, store } = this.parts;
    const verification = table.find(id);
    if (!verification || verification.endedAt !== null) return;
    if (env && !this.environments.has(id)) this.environments.set(id, env);
    table.setPhase(verification, 'running');
    store.afterCommit(() => this.advance(id));
  }

  /** Ends a waiting verification that a newer one has replaced, so that nothing is paid for on its old files. */
  retire(verification: VerificationRecord): void {
    this.parts.table.setPhase(verification, 'ended');
    this.conclude(verification.id);
  }

  /** A review that another verification wants goes on. */
  cancel(id: string): Verification {
    const { store, table, views, attempts, runs, queue } = this.parts;
    const { record, active, verification } = views.standing(id);
    if (record.endedAt !== null) return verification;
    return store.write(() => {
      for (const check of active) table.updateCheck(record, check, { error: CANCELLED });
      for (const { attemptId, runId } of active) {
        const run = attemptId && runId && table.wanting(attemptId).length === 0 && runs.find(runId);
        if (!run) continue;
        attempts.closeToJoiners(attemptId);
        queue.cancel(run);
      }
      table.setPhase(record, 'cancelled');
      return this.conclude(id);
    });
  }

  private advance(id: string): void {
    const underWay = this.advancing.get(id);
    if (underWay) return void Object.assign(underWay, { again: true });
    const turn = { again: true };
    this.advancing.set(id, turn);
    const loop = async () => {
      // Changes that were committed together are looked at together.
      await null;
      while (turn.again && !this.stopped) {
        turn.again = false;
        await this.step(id, turn);
      }
      this.advancing.delete(id);
    };
    loop().catch((error) => {
      this.advancing.delete(id);
      if (!this.stopped) this.parts.onFault(error);
    });
  }

  private async step(id: string, turn: { again: boolean }): Promise<void> {
    const { views, table, store } = this.parts;
    if (table.find(id)?.phase !== 'running') return;
    const standing = views.standing(id);
    if (startable(standing).length > 0 || standing.active.length > 0) {
      views.announce(standing);
      if (await this.startWhatIsReady(standing)) turn.again = true;
      return;
    }
    await this.markMovedFiles(standing);
    const warnings = await this.parts.team.sent(standing.record.workspace);
    if (turn.again || this.stopped || table.find(id)?.phase !== 'running') return;
    const latest = views.standing(id);
    if (startable(latest).length > 0) return void Object.assign(turn, { again: true });
    store.write(() => {
      table.set(latest.record, 'warnings', [...new Set([...latest.record.warnings, ...warnings])]);
      this.settle(latest);
    });
  }

  /** Whether anything was done. */
  private async startWhatIsReady(standing: Standing): Promise<boolean> {
    const { table } = this.parts;
    const { record } = standing;
    const ready = startable(standing);
    const means = ready.length > 0 && table.means(record);
    if (!means) return false;
    const stopped = whyStopped(table, record);
    let affordable = affordableReviews(standing, means);
    const chosen = ready
      .filter(({ kind }) => kind === 'command' || stopped || affordable-- > 0)
      .slice(0, STARTS_AT_ONCE);
    const start = async (check: CheckRecord) => {
      if (this.starter.share(record, check)) return;
      if (stopped && check.kind === 'agent') return table.updateCheck(record, check, { error: stopped });
      await this.starter.start(record, check, means, this.environments.get(record.id)).catch((error) => {
        if (this.stopped) return;
        // It is started again when the queue resumes.
        if (this.parts.queue.haltedBy) throw error;
        if (!(error instanceof SpoolError)) this.parts.onFault(error);
        table.updateCheck(record, check, { error: problemOf(error) });
      });
    };
    await Promise.all(chosen.map(start));
    return chosen.length > 0;
  }

  /** The verdict is the snapshot's, so an edit during a review spoils nothing. The person is told. */
  private async markMovedFiles({ record, checks }: Standing): Promise<void> {
    const { table, inputs } = this.parts;
    const { request, denyRead, snapshot } = record.plan;
    const judged = checks.filter(({ kind, hasTask, verdictId }) => kind !== 'command' && hasTask && verdictId);
    if (judged.length === 0 || !isOfWorkingTree(request)) return;
    // A workspace that is gone has moved on too.
    const now = await inputs.now({ root: record.workspace, denyRead }).catch(() => undefined);
    for (const check of now?.tree === snapshot.tree ? [] : judged) {
      const { scope, digest } = table.task(record, check);
      if (!now || (await inputs.digest(now, scope)) !== digest) table.updateCheck(record, check, { filesChanged: 1 });
    }
  }

  /** For a verification with nothing under way and nothing to start. */
  private settle({ record, ready }: Standing): Verification {
    const { dryRun, reuseOnly } = record.plan.request;
    this.parts.table.setPhase(record, ready.length > 0 && !dryRun && !reuseOnly ? 'waiting' : 'ended');
    return this.conclude(record.id);
  }

  private conclude(id: string): Verification {
    const { views, store, snapshots } = this.parts;
    const verification = views.announce(views.standing(id));
    // A sign-off may be days away, and brings the keys of whoever gives it.
    this.environments.delete(id);
    if (verification.endedAt === null) return verification;
    store.afterCommit(() => {
      snapshots.release(ownerOfVerification(id)).catch(this.parts.onFault);
      this.emit('ended');
    });
    return verification;
  }
}
