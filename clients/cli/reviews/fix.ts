import type { Fix } from '../../sdk/index.ts';
import { attend } from '../attend.ts';
import { Cli, exitCodes } from '../cli.ts';
import { choicesOf, type SettingsFlags } from '../settings.ts';
import { withTrust } from '../trust.ts';
import { watchVerification } from './attend.ts';
import { report } from './report.ts';

export interface FixFlags extends SettingsFlags {
  detach?: boolean;
}

/** With --json the one document is the fix, and not its run. */
class Quiet extends Cli {
  override async print(): Promise<void> {}
}

/** Stays with the session that fixes, and then with the verification that the daemon starts after it. */
export async function fix(cli: Cli, findings: string[], flags: FixFlags): Promise<void> {
  const choices = await choicesOf(flags, cli);
  const client = await cli.connect();
  const body = { workspace: cli.path(), findings, ...choices, env: client.env };
  const start = () => withTrust(cli, client, () => client.call('POST /v1/fixes', { body }));
  if (flags.detach) {
    const started = await start();
    return cli.print(started, () => started.run.id);
  }

  let id = '';
  await attend(cli.json ? new Quiet(true) : cli, client, async () => {
    const { run } = await start();
    id = run.id;
    return run;
  });
  const isDone = process.exitCode === exitCodes.done;
  const fixed: Fix = await client.call('GET /v1/fixes/:id', {
    params: { id },
    query: { wait: isDone ? 'run' : undefined },
  });
  let code = fixed.error ? exitCodes.error : Number(process.exitCode);
  for (const [index, accepted] of fixed.verifications.entries()) {
    const watched = await watchVerification(cli, client, async () => accepted);
    fixed.verifications[index] = watched.verification;
    code = Math.max(code, watched.code);
  }
  process.exitCode = code;
  await cli.print(fixed, () => fixed.verifications.map((verification) => `\n${report(verification)}`).join('\n'));
  if (fixed.error && !cli.json) cli.explain('error', fixed.error);
}
