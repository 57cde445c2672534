// While nobody has seen an agent's edits, a command that runs them may do no more than an agent could.
import type { SandboxSettings } from '../sessions/pin/resolver.ts';
import { placeOf } from '../sessions/session-table.ts';
import { sha256 } from '../store/hash.ts';
import type { Launch, Outcome } from '../workspace/processes/processes.ts';
import { quote } from '../workspace/sandbox/bwrap.ts';
import { startGuarded } from '../workspace/sandbox/guard.ts';
import type { Parts } from './parts.ts';
import { heldVerdict } from './reuse.ts';
import type { Confinement, Plan } from './task.ts';
import type { NewCheck } from './verification-table.ts';

export const confinementOf = ({ permissions, deny_read, sandbox }: SandboxSettings): Confinement | undefined =>
  permissions === 'full-access'
    ? undefined
    : {
        mayWrite: permissions === 'workspace-write',
        denyRead: deny_read,
        hosts: sandbox.allow_hosts,
        readable: sandbox.allow_read,
      };

/** Puts the commands that have to run into the sandbox that the request asks for, if any. */
export async function confine(parts: Parts, plan: Plan, checks: NewCheck[]): Promise<NewCheck[]> {
  const { request } = plan;
  if (request.kind !== 'verify' || !checks.some(({ kind, found }) => kind === 'command' && !found)) return checks;
  const confinement = request.sandbox
    ? confinementOf(await parts.resolver.sandboxSettings(placeOf(request.workspace), request))
    : request.confinement;
  if (!confinement) return checks;
  const problem = await parts.toolbox.sandbox.problem();
  const note = `Not run, as there is no sandbox: ${problem}. Look at the change, then run \`spool verify\`.`;
  return checks.map(({ task, ...check }) => {
    if (task?.kind !== 'command' || check.found) return { ...check, task };
    if (problem) return { ...check, notes: [note] };
    // A confined command sees less than any other, so its verdict has a key of its own.
    const key = sha256(JSON.stringify([check.key, confinement]));
    const held = request.force ? undefined : heldVerdict(parts, plan, key, () => task);
    const confined = { ...check, key, task: { ...task, confinement } };
    return held ? { ...confined, notes: [], found: { source: 'reused', verdictId: held.id } } : confined;
  });
}

export async function runConfined(
  { processes, toolbox: { sandbox } }: Parts,
  runId: string,
  launch: Launch,
  confinement: Confinement,
): Promise<Outcome & { exposed?: string | undefined }> {
  const policy = { ...confinement, root: launch.cwd, background: false };
  const script = `exec ${launch.command.map(quote).join(' ')}`;
  const enclosure = await sandbox.enclose(runId, script, launch.env, policy);
  const { command, env, release } = enclosure;
  try {
    const running = await startGuarded(enclosure, () => processes.start({ ...launch, command, env }));
    return { ...(await running.ended), exposed: running.exposed() };
  } finally {
    await release();
    await sandbox.forget(runId);
  }
}
