import type { Environment } from '../contract/common.ts';
import type { SharedVerdict, Wanted } from '../contract/team-store.ts';
import { randomId, sha256 } from '../store/hash.ts';
import type { ToolContext } from '../tools/tool.ts';
import { contradiction } from './answer.ts';
import { isOutside } from './inputs.ts';
import type { Parts } from './parts.ts';
import { WHOLE_PROJECT } from './plan-change.ts';
import { some } from './prompt.ts';
import { isSameJson, type Plan, type Planned, type PlannedCheck, type Task } from './task.ts';
import { type Basis, isReusable } from './verdicts.ts';
import type { NewCheck } from './verification-table.ts';

/** Whether a teammate's verdict is one that this task could have given. */
function couldGive(task: Task, shared: SharedVerdict): boolean {
  const { verdict, findings } = shared;
  if (task.kind !== 'agent') return findings.length === 0 && isReusable(shared);
  return !contradiction(verdict, findings, task.red_at) && findings.every(({ path }) => !isOutside(path));
}

/** Finds the verdicts that still hold, and says why one does not. */
export class Reuse {
  constructor(private readonly parts: Parts) {}

  async find(plan: Plan, planned: Planned, env: Environment | undefined) {
    const { verdicts } = this.parts;
    const { workspace, force, dryRun, reuseOnly } = plan.request;
    if (!force) await this.carryOver(plan, planned);
    const newest = new Map(planned.checks.map(({ key }) => [key, verdicts.newest(key)]));
    const wanted = planned.checks.flatMap(({ key, kind, task }): Wanted[] =>
      task ? [{ key, kind, own: newest.get(key), accepts: (verdict) => couldGive(task, verdict) }] : [],
    );
    const team = await this.parts.team.lookUp(wanted, { workspace, env });
    const fromTeam = new Map(team.verdicts.map((record) => [record.key, record]));

    const checks: NewCheck[] = [];
    for (const check of planned.checks) {
      const { key, task } = check;
      const [theirs, own] = task && !force ? [fromTeam.get(key), newest.get(key)] : [];
      const found: NewCheck['found'] = theirs
        ? { source: 'team', verdictId: verdicts.addFromTeam(workspace, theirs) }
        : own && isReusable(own)
          ? { source: 'reused', verdictId: own.id }
          : undefined;
      const why = task && !found && (dryRun || reuseOnly) ? [await this.whyNot(plan, check, task)] : [];
      const notes = found ? (team.notes.get(key) ?? []) : [...why, ...check.notes];
      checks.push({ ...check, found, notes });
    }
    return { checks, warnings: team.warnings };
  }

  /** Gives a part the verdict of the same diff in an earlier snapshot, if all that its reviewer looked up is the same. */
  private async carryOver({ snapshot, request }: Plan, { checks: planned, pins: [pin] }: Planned): Promise<void> {
    const { verdicts, checkouts, toolbox } = this.parts;
    const holder = randomId();
    const holds = async ({ reads = [] }: Basis): Promise<boolean> => {
      for (const { call, result } of reads) {
        const workspace = await checkouts.hold(holder, snapshot.tree, WHOLE_PROJECT);
        // Tools that only read use nothing else of a context.
        const context = { workspace, pin, signal: new AbortController().signal } as ToolContext;
        if (sha256((await toolbox.run(call, context)).text) !== result) return false;
      }
      return true;
    };
    try {
      for (const { key, task } of planned) {
        if (task?.kind !== 'agent' || !task.part) continue;
        const { diffKey } = task.part;
        for (const { shared, basis, checkId, sessionId } of verdicts.ofDiff(diffKey)) {
          if (shared.key === key || verdicts.isOverruled(shared)) break;
          if (!basis || !(await holds(basis))) {
            if (basis?.forced) break;
            continue;
          }
          const { id, createdAt, supersedes, ...judged } = shared;
          const { workspace } = request;
          verdicts.add({ ...judged, key, diffKey, workspace, forced: false, checkId, sessionId, basis });
          break;
        }
      }
    } finally {
      checkouts.release(holder);
    }
  }

  private async whyNot({ request, snapshot }: Plan, check: PlannedCheck, task: Task): Promise<string> {
    const { verdicts, inputs } = this.parts;
    if (request.force) return 'Its review is forced.';
    if (verdicts.newest(check.key)) return "A command's RED is never reused.";
    if (task.kind === 'agent' && task.part) {
      return verdicts.ofDiff(task.part.diffKey).length > 0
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
      ...(files.length > 0 ? [`Files changed: ${some(files, 10)}.`] : []),
    ];
    return causes.join(' ') || 'Its files are not those of its last verdict.';
  }
}
