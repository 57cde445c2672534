import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type AgentEval, type CommandEval, withPaths } from '../config/artifacts.ts';
import { configError, keyPath } from '../config/parse.ts';
import type { Pin } from '../contract/settings.ts';
import { randomId } from '../store/hash.ts';
import { some } from '../workspace/paths.ts';
import type { Snapshot } from '../workspace/snapshots/snapshots.ts';
import { requireValidSchema } from './answer.ts';
import { trackedAndDenied } from './git-files.ts';
import { type DeclaredEval, Graph } from './graph.ts';
import {
  HIDDEN_FROM_REVIEWERS,
  type Inputs,
  leftOutOfScope,
  type Scope,
  type Selector,
  selectorOfPath,
  touches,
} from './inputs.ts';
import { namedBy } from './named-files.ts';
import { reviewerSettings } from './prompt.ts';
import type { Subject } from './subject.ts';
import { type AgentTask, type CommandTask, keyOf, type Planned, type PlannedCheck, type Task } from './task.ts';

type Undigested<Kind> = Kind extends Task ? Omit<Kind, 'digest'> : never;

const leftOutNote = (paths: string[]): string =>
  `Too large or unreadable, so no reviewer can see it: ${some(paths)}. Leave it out with .gitignore, \`exclude\` or \`deny_read\`.`;

/** Turns the selected evals of a spool.toml into checks with keys. */
export class ArtifactPlanner {
  private readonly graph: Graph;
  private readonly snapshot: Snapshot;
  private readonly reviewers = new Map<string, { pin: Pin; number: number }>();
  private denied: CommandTask['denied'] | undefined;

  constructor(
    private readonly inputs: Inputs,
    private readonly subject: Subject,
  ) {
    this.graph = new Graph(subject.project.artifacts, subject.projectFile);
    this.snapshot = subject.snapshot;
  }

  async plan(select: string[] | undefined): Promise<Planned> {
    const evals = this.graph.select(select);
    for (const selector of new Set(evals.flatMap(({ reads }) => reads))) await this.requireFiles(selector);
    const numbers = new Map(evals.map((each, index) => [each, index + 1]));
    const checks: PlannedCheck[] = [];
    for (const each of evals) {
      const undigested = await this.taskOf(each);
      const task = { ...undigested, digest: await this.inputs.digest(this.snapshot, undigested.scope) };
      const leftOut = leftOutOfScope(this.snapshot, task.scope);
      const unseen = task.kind === 'agent' ? leftOut.map(({ path }) => path) : [];
      // Nothing tells when a folder that there was no time to list has changed, so such a verdict is never reused.
      if (leftOut.some(({ reason }) => reason === 'time')) task.settings.snapshot = randomId();
      const waitsFor = this.graph.waitsFor(each).flatMap((other) => numbers.get(other) ?? []);
      const check = { eval: each.id, kind: task.kind, key: keyOf(each.id, task), waitsFor };
      const notes = task.kind === 'human' && task.instruction ? [task.instruction] : [];
      checks.push(unseen.length > 0 ? { ...check, notes: [leftOutNote(unseen)] } : { ...check, task, notes });
    }
    return { checks, pins: [...this.reviewers.values()].map(({ pin }) => pin), warnings: [] };
  }

  private async taskOf(each: DeclaredEval): Promise<Undigested<Task>> {
    const { declared, reads } = each;
    if (declared.kind === 'command') return this.commandTask(each, declared);
    if (declared.kind === 'agent') return this.agentTask(each, declared);
    const instruction = withPaths(declared.instruction ?? '', reads);
    const scope = { selectors: reads, hidden: [HIDDEN_FROM_REVIEWERS] };
    return { kind: 'human', instruction, scope, settings: { kind: 'human', instruction } };
  }

  private async agentTask({ reads, keyPath }: DeclaredEval, declared: AgentEval): Promise<Undigested<AgentTask>> {
    const { red_at, pass_schema, fail_schema, model, profile, budget } = declared;
    for (const [name, schema] of Object.entries({ pass_schema, fail_schema })) {
      if (schema) await requireValidSchema(schema, `${this.graph.file}: ${keyPath}.${name}`);
    }
    const choice = JSON.stringify([model, profile, budget]);
    const reviewer = this.reviewers.get(choice) ?? {
      pin: await this.subject.reviewerPin({ model, profile, budget }, `${this.graph.file}: ${keyPath}`),
      number: this.reviewers.size,
    };
    this.reviewers.set(choice, reviewer);

    const denied = reviewer.pin.config.deny_read.filter((glob) => !this.subject.denyRead.includes(glob));
    const scope: Scope = { selectors: reads, hidden: [HIDDEN_FROM_REVIEWERS, ...denied] };
    // The eval's profile may deny more than the others do.
    for (const selector of denied.length > 0 ? reads : []) await this.requireFiles(selector, scope.hidden);
    const criteria = { instruction: withPaths(declared.instruction, reads), red_at, pass_schema, fail_schema };
    const artifacts = reads.map(({ name, path }) => [name, path]);
    const settings = { kind: 'agent', ...criteria, budget, artifacts, ...reviewerSettings(reviewer.pin) };
    return { kind: 'agent', ...criteria, reviewer: reviewer.number, scope, settings };
  }

  private async commandTask({ reads, keyPath }: DeclaredEval, declared: CommandEval): Promise<Undigested<CommandTask>> {
    const { timeout, mutex, inputs } = declared;
    const command = declared.command.map((argument) => withPaths(argument, reads));
    // An artifact's placeholder stands for its own files, and not for all in its folder.
    const written = declared.command.filter((argument) => !reads.some(({ name }) => argument.endsWith(`{${name}}`)));
    const named =
      inputs &&
      (await namedBy(
        written.map((argument) => withPaths(argument, reads)),
        this.subject,
        this.inputs,
      ));
    const scope = { selectors: named ? [...reads, ...named.selectors] : [selectorOfPath('.')], hidden: [] };
    const { workspace: root, denyRead, side } = this.subject;
    this.denied ??= await trackedAndDenied({ root, denyRead }, side);
    const denied = this.denied.filter(([path]) => touches(scope, path, false));
    return {
      ...{ kind: 'command', command, timeout, mutex, scope, denied },
      keyPath: `${keyPath}.command`,
      settings: {
        kind: 'command',
        command,
        timeout,
        mutex: mutex ?? null,
        platform: `${process.platform} ${process.arch}`,
        'ignored files among its arguments': named?.ignored ?? {},
        'tracked files that deny_read hides': denied,
      },
    };
  }

  private async requireFiles(selector: Selector, hidden = [HIDDEN_FROM_REVIEWERS]): Promise<void> {
    const { name, path } = selector;
    const { tree } = this.snapshot;
    const refuse = (problem: string, hint: string) =>
      configError(this.graph.file, `${keyPath(['artifacts', name, 'path'])}: "${path}" ${problem}.`, hint);
    const { count, isLink } = await this.inputs.measure(tree, selector, hidden);
    if (isLink) throw refuse('is a symbolic link', 'Name what it points to, which must be within the workspace.');
    if (count > 0 || leftOutOfScope(this.snapshot, { selectors: [selector], hidden: [] }).length > 0) return;
    if ((await this.inputs.measure(tree, selectorOfPath(path), [])).count > 0) {
      throw refuse('has no file that `include`, `exclude` and `deny_read` let through', 'Correct the globs.');
    }
    if (this.subject.isWorkingTree && existsSync(join(this.subject.workspace, path))) {
      throw refuse(
        'matches no file',
        'What git ignores, what `deny_read` names and what is behind a link do not count.',
      );
    }
    throw refuse('does not exist', 'Give a file or a folder, from the workspace root.');
  }
}
