import { noUsage } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { PlacedCheck, SignoffRequest } from '../contract/reviews.ts';
import { findWorkspace } from '../workspace/root.ts';
import { placeOfCheck, UNSEEN_EVAL } from './names.ts';
import type { Parts } from './parts.ts';
import { isOfWorkingTree, isSameJson, type Task } from './task.ts';
import { areOnDisk, type DeniedChange } from './unseen-changes.ts';
import type { VerificationRecord } from './verification-table.ts';
import type { Verifier } from './verifier.ts';

const awaitsSignoff = ({ kind, status }: Pick<PlacedCheck, 'kind' | 'status'>) =>
  kind === 'human' && status === 'WAITING';

/** The same was asked again later, of other files. `open` is newest first. */
function isReplaced({ phase, plan }: VerificationRecord, open: VerificationRecord[]): boolean {
  const newest = open.find((other) => isSameJson(other.plan.request, plan.request));
  return phase === 'waiting' && newest?.plan.snapshot.tree !== plan.snapshot.tree;
}

/** The verdicts that people give. */
export class Signoffs {
  constructor(
    private readonly parts: Parts,
    private readonly verifier: Verifier,
  ) {}

  /** Of each eval, only the check for its newest inputs. */
  waiting(folder: string | undefined): PlacedCheck[] {
    const { table, views } = this.parts;
    const root = folder && findWorkspace(folder).root;
    return table.newestHumanChecks(root).flatMap((id) => {
      const check = views.check(id);
      return awaitsSignoff(check) ? [check] : [];
    });
  }

  /** `name` is a check's id, or an eval's. The verdict goes to every check that waits for the same key. */
  async sign(name: string, { verdict, note, workspace: folder, env }: SignoffRequest): Promise<PlacedCheck> {
    const { store, table, views, verdicts } = this.parts;
    const { id, key, verificationId, workspace } = this.waitingCheck(name, folder);
    const { record, checks } = views.standing(verificationId);
    const { plan } = record;
    const task = table.task(record, { number: checks.findIndex((check) => check.id === id) + 1 });
    const { scope, settings } = task;
    const hasMoved = await this.hasMoved(record, task);
    // An eval's name means the files that the person has before them, while a check's id means that check's.
    if (hasMoved && name !== id) {
      const hint = `\`spool ${name === UNSEEN_EVAL ? 'review' : `verify ${name}`}\` asks about them as they are now.`;
      throw new SpoolError('conflict', `The files of ${name} have changed since it was asked for a sign-off.`, hint);
    }
    // Someone else may have answered meanwhile.
    this.waitingCheck(id, folder);
    store.write(() => {
      const verdictId = verdicts.add({
        ...{ key, workspace, checkId: id, kind: 'human', verdict, findings: [], usage: noUsage, incremental: false },
        ...{ reference: null, forced: plan.request.force ?? false, result: note === undefined ? {} : { note } },
        basis: { tree: plan.snapshot.tree, denyRead: plan.denyRead, scope, settings },
      });
      const open = table.open();
      // Oldest first, so that the newest check becomes the eval's latest.
      for (const verification of open.toReversed()) {
        const check = table.checks(verification).find((each) => each.key === key && !each.verdictId);
        if (!check) continue;
        table.updateCheck(verification, check, {
          verdictId,
          ...(check.id === id ? { source: 'executed', filesChanged: hasMoved ? 1 : 0 } : { source: 'reused' }),
        });
        if (check.id !== id && isReplaced(verification, open)) this.verifier.retire(verification);
        else this.verifier.wake(verification.id, env);
      }
    });
    return views.check(id);
  }

  private async hasMoved({ workspace, plan }: VerificationRecord, { scope, digest, settings }: Task): Promise<boolean> {
    const denied = (settings.denied ?? []) as DeniedChange[];
    if (plan.request.commit === undefined && !(await areOnDisk(workspace, denied))) return true;
    if (!isOfWorkingTree(plan.request)) return false;
    const { inputs } = this.parts;
    const now = await inputs.now({ root: workspace, denyRead: plan.denyRead }).catch(() => undefined);
    return !now || (await inputs.digest(now, scope)) !== digest;
  }

  private waitingCheck(name: string, folder: string | undefined): PlacedCheck {
    const hint = '`spool signoff` lists the checks that wait for one.';
    const check = placeOfCheck(name)
      ? this.parts.views.check(name)
      : folder && this.waiting(folder).find((each) => each.eval === name);
    if (!check) throw new SpoolError('not_found', `No check "${name}" waits for a sign-off.`, hint);
    if (awaitsSignoff(check)) return check;
    if (check.kind !== 'human') throw new SpoolError('invalid_request', `${check.eval} is not a human eval.`, hint);
    throw new SpoolError(
      check.verdict ? 'already_answered' : 'conflict',
      `${check.eval} does not wait for a sign-off: it is ${check.status}.`,
      `\`spool verify ${check.verdict ? '--force ' : ''}${check.eval}\` asks for one.`,
    );
  }
}
