// After a fix nobody has seen the agent's edits yet, so a command that runs them may do no more than the agent could.
import type { Pin } from '../contract/settings.ts';
import { sha256 } from '../store/hash.ts';
import type { Launch, Outcome } from '../workspace/processes/processes.ts';
import { quote } from '../workspace/sandbox/bwrap.ts';
import { startGuarded } from '../workspace/sandbox/replacements.ts';
import type { Parts } from './parts.ts';
import type { Confinement } from './task.ts';
import type { NewCheck } from './verification-table.ts';

export const confinementOf = ({ config: { permissions, deny_read, sandbox } }: Pin): Confinement | undefined =>
  permissions === 'full-access'
    ? undefined
    : {
        mayWrite: permissions === 'workspace-write',
        denyRead: deny_read,
        hosts: sandbox.allow_hosts,
        readable: sandbox.allow_read,
      };

/** A confined command sees less than any other, so its verdict has a key of its own. */
export async function confine({ toolbox }: Parts, checks: NewCheck[], confinement: Confinement): Promise<NewCheck[]> {
  if (!checks.some(({ kind, found }) => kind === 'command' && !found)) return checks;
  const problem = await toolbox.sandbox.problem();
  const note = `Not run on an agent's edits, as there is no sandbox: ${problem}. Look at them, then run \`spool verify\`.`;
  return checks.map(({ task, ...check }) => {
    if (task?.kind !== 'command' || check.found) return { ...check, task };
    if (problem) return { ...check, notes: [note] };
    return { ...check, key: sha256(JSON.stringify([check.key, confinement])), task: { ...task, confinement } };
  });
}

export async function runConfined(
  { processes, toolbox: { sandbox } }: Parts,
  runId: string,
  launch: Launch,
  confinement: Confinement,
): Promise<Outcome> {
  const policy = { ...confinement, root: launch.cwd, background: false };
  const script = `exec ${launch.command.map(quote).join(' ')}`;
  const { command, env, mounted, release } = await sandbox.enclose(runId, script, launch.env, policy);
  try {
    const running = await startGuarded(mounted, () => processes.start({ ...launch, command, env }));
    return await running.ended;
  } finally {
    await release();
    await sandbox.forget(runId);
  }
}
