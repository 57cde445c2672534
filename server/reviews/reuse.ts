import type { Environment } from '../contract/common.ts';
import type { SharedVerdict, Wanted } from '../contract/team-store.ts';
import { leavesRoot, some } from '../workspace/paths.ts';
import { problemWith } from './answer.ts';
import type { Parts } from './parts.ts';
import { Replay } from './replay.ts';
import { isOfWorkingTree, isSameJson, type Plan, type Planned, type PlannedCheck, partOf, type Task } from './task.ts';
import { isReusable } from './verdicts.ts';
import type { NewCheck } from './verification-table.ts';

/** Whether a teammate's verdict is one that this task could have given. */
async function couldGive(task: Task, shared: SharedVerdict): Promise<boolean> {
  const { findings } = shared;
  if (task.kind !== 'agent') return findings.length === 0 && isReusable(shared);
  return findings.every(({ path }) => !leavesRoot(path)) && !(await problemWith(shared, task));
}

/** This machine's verdict for a key, unless the ignored files of a command have changed since. */
export function heldVerdict({ verdicts, unseen }: Parts, plan: Plan, key: string, task: () => Task) {
  const known = verdicts.reusable(key);
  return known && unseen.changedSinceUse(plan.request.workspace, key, task()).length === 0 ? known : undefined;
}

/** Finds the verdicts that still hold, and says why one does not. */
export class Reuse {
  constructor(private readonly parts: Parts) {}

  async find(plan: Plan, planned: Planned, env: Environment | undefined) {
    const { verdicts, unseen } = this.parts;
    const { workspace, force, dryRun, reuseOnly } = plan.request;
    const [{ newest, team }] = await Promise.all([this.lookUp(plan, planned, env), this.lookAtUnseen(plan, planned)]);
    const fromTeam = new Map(team.verdicts.map((record) => [record.key, record]));

    const checks: NewCheck[] = [];
    for (const check of planned.checks) {
      const { key, task } = check;
      const changed =
        task && (fromTeam.has(key) || newest.get(key)) ? unseen.changedSinceUse(workspace, key, task) : [];
      const [theirs, own] = task && !force && changed.length === 0 ? [fromTeam.get(key), newest.get(key)] : [];
      const found: NewCheck['found'] = theirs
        ? { source: 'team', verdictId: verdicts.addFromTeam(workspace, theirs) }
        : own && isReusable(own)
          ? { source: 'reused', verdictId: own.id }
          : undefined;
      const why = task && !found && (dryRun || reuseOnly) ? [await this.whyNot(plan, check, task, changed)] : [];
      const notes = [...why, ...(found ? [] : check.notes), ...(force ? [] : (team.notes.get(key) ?? []))];
      checks.push({ ...check, found, notes });
    }
    return { checks, warnings: team.warnings };
  }

  /** Ignored files bear on each command that runs in the working tree, as one of a commit does if it can. */
  private async lookAtUnseen({ request, denyRead }: Plan, { checks }: Planned): Promise<void> {
    const { inputs, unseen } = this.parts;
    const commands = checks.flatMap(({ task }) => (task?.kind === 'command' ? task : []));
    if (commands.length === 0) return;
    const source = { root: request.workspace, denyRead };
    if (!isOfWorkingTree(request)) {
      const now = await inputs.now(source);
      for (const task of commands) task.inCopy = (await inputs.digest(now, task.scope)) !== task.digest;
    }
    await unseen.look(source);
  }

  /** The newest verdict of each key that was made here, and what the team has in its place. */
  private async lookUp({ snapshot, request }: Plan, { checks, pins: [pin] }: Planned, env: Environment | undefined) {
    const { workspace, force } = request;
    const replay = new Replay(this.parts, snapshot.tree, pin);
    try {
      for (const check of force ? [] : checks) await this.carryOver(check, workspace, replay);
      const newest = new Map(checks.map(({ key }) => [key, this.parts.verdicts.newest(key)]));
      const wanted = checks.flatMap(({ key, kind, task }): Wanted | [] => {
        if (!task) return [];
        const part = partOf(task);
        return {
          ...{ key, kind, filedUnder: part?.diffKey ?? key, own: newest.get(key) },
          accepts: (verdict) => couldGive(task, verdict),
          carriesOver: async (verdict) => !force && !!part && replay.holds(verdict.part?.lookups, part.diffHash),
        };
      });
      return { newest, team: await this.parts.team.lookUp(wanted, { workspace, env }) };
    } finally {
      replay.close();
    }
  }

  /** Gives a part the verdict of the same diff in an earlier snapshot, if all that its reviewer looked up is the same. */
  private async carryOver({ key, task }: PlannedCheck, workspace: string, replay: Replay): Promise<void> {
    const { verdicts } = this.parts;
    const part = partOf(task);
    if (!part) return;
    for (const { shared, basis, checkId, sessionId } of verdicts.ofDiff(part.diffKey)) {
      if (shared.key === key || verdicts.isOverruled(shared)) return;
      if (basis && (await replay.holds(shared.part?.lookups, part.diffHash))) {
        const { id, createdAt, supersedes, ...judged } = shared;
        return void verdicts.add({ ...judged, key, workspace, forced: false, checkId, sessionId, basis });
      }
      if (basis?.forced) return;
    }
  }

  private async whyNot(
    { request, snapshot }: Plan,
    check: PlannedCheck,
    task: Task,
    unseen: string[],
  ): Promise<string> {
    const { verdicts, inputs } = this.parts;
    if (request.force) return 'Its review is forced.';
    if (unseen.length > 0) return `Ignored or hidden files changed: ${some(unseen)}.`;
    if (verdicts.newest(check.key)) return "A command's RED is never reused.";
    const part = partOf(task);
    if (part) {
      return verdicts.ofDiff(part.diffKey).length > 0
        ? 'Something that its reviewer read has changed.'
        : `This diff has not been reviewed: ${some(task.scope.selectors.map(({ path }) => path))}.`;
    }
    const basis = verdicts.latest(request.workspace, check.eval)?.basis;
    if (!basis) return 'It has no verdict yet.';
    const names = Object.keys({ ...basis.settings, ...task.settings });
    const settings = names.filter((name) => !isSameJson(basis.settings[name], task.settings[name]));
    const files = (await inputs.changed(basis.tree, snapshot.tree, task.scope)) ?? [];
    const causes = [
      ...(settings.length > 0 ? [`Settings changed: ${settings.join(', ')}.`] : []),
      ...(files.length > 0 ? [`Files changed: ${some(files)}.`] : []),
    ];
    return causes.join(' ') || 'Its files are not those of its last verdict.';
  }
}
