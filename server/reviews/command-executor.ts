import { noUsage } from '../contract/common.ts';
import { codeOf, messageOf } from '../contract/errors.ts';
import { failure, type Outcome } from '../contract/runs.ts';
import { toMilliseconds } from '../contract/settings.ts';
import type { Executor } from '../queue/queue.ts';
import type { RunRecord } from '../queue/run-table.ts';
import { some } from '../workspace/paths.ts';
import { CANCELLED } from './attempts.ts';
import { runConfined } from './confinement.ts';
import { trackedAndDenied } from './git-files.ts';
import { selectorOfPath } from './inputs.ts';
import type { Parts } from './parts.ts';
import type { CommandTask, Job } from './task.ts';

export const COMMAND_KIND = 'command';

export interface CommandState {
  preview: string;
  afterSeq: 0;
  /** Whether a commit is checked, which the working tree may differ from. */
  ofCommit: boolean;
}

const IN_A_COPY =
  'The working tree differs from the commit, so it ran in a copy of the commit, which has no ignored files such as node_modules. After `git stash -u` it runs in place.';

interface Result {
  exitCode: number;
  output: string;
  /** That of the workspace's unseen files. Absent if it ran in a copy, which has none. */
  generation: number | undefined;
}

/** Executes command evals. One that a crash cut is simply run again. */
export class CommandExecutor implements Executor {
  /** From a run's execution to the write that ends it. */
  private readonly results = new Map<string, Result>();

  constructor(private readonly parts: Parts) {}

  async execute(run: RunRecord<CommandState>, signal: AbortSignal): Promise<Outcome> {
    const { attempts, checkouts, store, unseen } = this.parts;
    const { job } = attempts.ofRun<CommandTask>(run.id);
    await store.committed();
    const moved = await this.movedOn(job);
    if (!moved) {
      return unseen.during(job, async (generation) => {
        const outcome = await this.launch(run, job.task, job.workspace, signal, generation);
        const movedMeanwhile = await this.movedOn(job);
        return (outcome.status === 'done' && movedMeanwhile) || outcome;
      });
    }
    if (!run.state.ofCommit) return moved;
    try {
      const copy = await checkouts.hold(run.id, job.tree, { selectors: [selectorOfPath('.')], hidden: [] });
      return await this.launch(run, job.task, copy.root, signal);
    } finally {
      checkouts.release(run.id);
    }
  }

  settled(run: RunRecord<CommandState>, outcome: Outcome): void {
    const { attempts, verdicts, environments, runs, unseen } = this.parts;
    const result = this.results.get(run.id);
    this.results.delete(run.id);
    if (outcome.status === 'waiting') return;
    environments.forget(run.id);
    runs.dropInput(run);
    const { id, job } = attempts.ofRun<CommandTask>(run.id);
    if (outcome.status !== 'done' || !result) {
      attempts.end(id, noUsage, { error: outcome.error ?? CANCELLED });
      return;
    }
    const { key, workspace, forced, tree, denyRead, task } = job;
    // A RED vouches for no change, or another clone's GREEN would stand for the files that it failed with here.
    if (result.exitCode === 0 && result.generation !== undefined) unseen.ranWith(workspace, key, result.generation);
    const verdictId = verdicts.add({
      ...{ key, workspace, forced, checkId: id, kind: 'command', findings: [], usage: noUsage },
      ...{ incremental: false, reference: null, result: { exitCode: result.exitCode }, output: result.output },
      verdict: result.exitCode === 0 ? 'GREEN' : 'RED',
      basis: {
        tree,
        denyRead,
        scope: task.scope,
        settings: task.settings,
        notes: result.exitCode !== 0 && result.generation === undefined ? [IN_A_COPY] : [],
      },
    });
    attempts.end(id, noUsage, { verdictId });
  }

  private async launch({ id }: RunRecord, task: CommandTask, cwd: string, signal: AbortSignal, generation?: number) {
    const { command, timeout, confinement } = task;
    const env = { ...this.parts.environments.forChild(id), PWD: cwd };
    const launch = { command, cwd, env, timeoutMs: toMilliseconds(timeout), signal };
    const running = confinement ? runConfined(this.parts, id, launch, confinement) : this.parts.processes.run(launch);
    const ended = await running.catch((error: Error) => error);
    signal.throwIfAborted();
    if (ended instanceof Error) {
      const cause = codeOf(ended) === 'ENOENT' ? 'it was not found' : messageOf(ended);
      const hint =
        'Check `command` in spool.toml, and your PATH. There is no shell: each argument is an item of its own.';
      return failure('command_failed', `"${command[0]}" could not be started: ${cause}.`, hint);
    }
    const { code, output, timedOut } = ended;
    const tail = output.trim() && ` Its output ended with:\n${output.trimEnd().slice(-4000).toWellFormed()}`;
    if (timedOut) {
      const message = `The command was stopped at its timeout of ${timeout}.${tail}`;
      return failure('command_timeout', message, 'Raise `timeout` in spool.toml.');
    }
    if (code === null && 'exposed' in ended && ended.exposed) {
      const message = `The command was stopped, as the sandbox could not protect the new ${ended.exposed}.`;
      return failure('command_failed', message, 'Verify again.');
    }
    if (code === null)
      return failure('command_failed', `The command was ended by ${ended.signal}.${tail}`, 'Verify again.');
    // No RED, since the cause may be the sandbox, as for a test that reads `.env`.
    if (code !== 0 && confinement) {
      const message = `The command exited with ${code} in the sandbox, which may be the cause.${tail}`;
      return failure('command_failed', message, 'Look at the change. Then `spool verify` runs it unconfined.');
    }
    this.results.set(id, { exitCode: code, output, generation });
    return { status: 'done' } as const;
  }

  /** The failure to give if the working tree no longer has the files that the key stands for. */
  private async movedOn({ workspace, denyRead, tree, task }: Job<CommandTask>): Promise<Outcome | undefined> {
    const { inputs } = this.parts;
    const source = { root: workspace, denyRead };
    const now = await inputs.now(source);
    const deniedNow = new Map(task.denied.length > 0 ? await trackedAndDenied(source, { untracked: false }) : []);
    const denied = task.denied.filter(([path, version]) => deniedNow.get(path) !== version).map(([path]) => path);
    if (denied.length === 0 && (await inputs.digest(now, task.scope)) === task.digest) return undefined;
    const paths = [...((await inputs.changed(tree, now.tree, task.scope)) ?? []), ...denied];
    return failure(
      'inputs_changed',
      `Its inputs changed during the verification${paths.length > 0 ? `: ${some(paths)}` : ''}.`,
      'Verify again. If a command writes them, have git ignore them, or narrow what it reads with `inputs`.',
    );
  }
}
