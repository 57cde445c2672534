import type { Environment } from '../contract/common.ts';
import { placeOf } from '../sessions/session-table.ts';
import { Briefings } from './briefing.ts';
import { COMMAND_KIND, type CommandState } from './command-executor.ts';
import { ownerOfAttempt } from './names.ts';
import type { Parts } from './parts.ts';
import { roomOf } from './prompt.ts';
import { heldVerdict } from './reuse.ts';
import { ALL_SHOWN, isOfWorkingTree, type Job, type Means } from './task.ts';
import type { CheckRecord, VerificationRecord } from './verification-table.ts';

/** Gives a check that is ready its attempt: one that is under way, or a new one. */
export class Starter {
  private readonly briefings: Briefings;

  constructor(private readonly parts: Parts) {
    this.briefings = new Briefings(parts.snapshots, parts.inputs);
  }

  /** Whether the check needs no attempt of its own, because another verification has finished or begun its key. */
  share(verification: VerificationRecord, check: CheckRecord): boolean {
    const { table, attempts, unseen } = this.parts;
    if (verification.plan.request.force) return false;
    const { plan, workspace } = verification;
    const verdict = heldVerdict(this.parts, plan, check.key, () => table.task(verification, check));
    const attempt =
      verdict || unseen.isOutrun(workspace, check.key) ? undefined : attempts.joinable({ ...check, workspace });
    if (verdict) table.updateCheck(verification, check, { source: 'reused', verdictId: verdict.id });
    if (attempt) table.updateCheck(verification, check, { source: 'joined', attemptId: attempt.id });
    return !!(verdict ?? attempt);
  }

  async start(verification: VerificationRecord, check: CheckRecord, means: Means, env: Environment | undefined) {
    const { store, table, attempts, snapshots } = this.parts;
    const { job, accept } = await this.prepare(verification, check, means, env);
    await snapshots.keep(ownerOfAttempt(check.id), [job.tree]);
    store.write(() => {
      // Both may have happened while the files were read.
      if (table.find(verification.id)?.endedAt !== null || this.share(verification, check)) return;
      attempts.insert(check.id, job, accept());
      table.updateCheck(verification, check, { source: 'executed', attemptId: check.id });
    });
  }

  private async prepare(
    verification: VerificationRecord,
    check: CheckRecord,
    means: Means,
    env: Environment | undefined,
  ) {
    const { table, verdicts, queue, environments, sender } = this.parts;
    const { workspace, plan } = verification;
    const task = table.task(verification, check);
    const job: Job = {
      ...{ eval: check.eval, key: check.key, task, workspace, tree: plan.snapshot.tree, denyRead: plan.denyRead },
      ...{ forced: plan.request.force ?? false, earlier: [], chain: 0, unshown: ALL_SHOWN },
    };
    if (task.kind === 'command') {
      const preview = `${check.eval}: ${task.command.join(' ')}`.slice(0, 200).toWellFormed();
      const state: CommandState = { preview, afterSeq: 0, ofCommit: !isOfWorkingTree(plan.request) };
      const lane = task.mutex === undefined ? 'commands:' : `mutex:${task.mutex}`;
      const accept = () => {
        const run = queue.accept({ kind: COMMAND_KIND, sessionId: null, lane, input: null, state });
        environments.keep(run.id, means.env);
        return run;
      };
      return { job, accept };
    }
    const reviewer = task.kind === 'agent' && means.reviewers[task.reviewer];
    if (!reviewer) throw new Error(`${check.id} has no reviewer.`);
    const last = verdicts.latest(workspace, check.eval);
    const { message, ...briefed } = await this.briefings.write({ ...job, task }, last, roomOf(reviewer.pin));
    // The message holds a part's diff from now on.
    const lean = { ...task, part: task.part && { ...task.part, diff: '', earlier: [] } };
    return {
      job: { ...job, ...briefed, task: lean },
      accept: () =>
        sender.startReview({
          ...reviewer,
          place: placeOf(workspace),
          title: `Review of ${check.eval}`,
          text: message,
          env,
        }),
    };
  }
}
