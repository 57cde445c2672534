import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../contract/common.ts';
import { messageOf, SpoolError } from '../../contract/errors.ts';
import type { Pin } from '../../contract/settings.ts';
import type { Processes } from '../../workspace/processes/processes.ts';
import { addWorktree, removeWorktree } from '../../workspace/worktree.ts';
import type { RunEnvironments } from '../run/run-environments.ts';
import type { Place } from '../session-table.ts';

const SETUP_MINUTES = 10;
const OUTPUT_CHARACTERS = 1000;

/** Gives a session a branch and a folder of its own. They are the person's work, so they outlive the session. */
export class Worktrees {
  constructor(private readonly parts: { processes: Processes; environments: RunEnvironments }) {}

  /** Makes a worktree and gives its place to `use`. If that throws, the worktree is removed again. */
  async create<Result>(
    place: Place,
    pin: Pin,
    env: Environment | undefined,
    use: (own: Place) => Result,
  ): Promise<Result> {
    const made = await addWorktree(place.workspace);
    const { root, ...worktree } = made;
    try {
      const { setup } = pin.config.worktree;
      if (setup) await this.setUp(setup, root, this.parts.environments.scrub(env ?? (process.env as Environment)));
      return use({ workspace: root, folder: existsSync(join(root, place.folder)) ? place.folder : '', worktree });
    } catch (error) {
      await removeWorktree(made);
      throw error;
    }
  }

  private async setUp(command: string[], cwd: string, env: Environment): Promise<void> {
    const failure = (what: string) =>
      new SpoolError(
        'invalid_config',
        `worktree.setup (${command.join(' ')}) ${what}`,
        'The worktree was removed again. Correct the command, and run again.',
      );
    const launch = { command, cwd, env, timeoutMs: SETUP_MINUTES * 60_000, keep: OUTPUT_CHARACTERS };
    const { code, signal, timedOut, output } = await this.parts.processes.run(launch).catch((error) => {
      throw failure(`could not start: ${messageOf(error)}`);
    });
    if (code === 0) return;
    const ending = timedOut ? `took over ${SETUP_MINUTES} minutes` : `ended with ${code ?? signal}`;
    throw failure(`${ending}.\n${output}`.trim());
  }
}
