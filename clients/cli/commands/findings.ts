import { Argument, type Command } from 'commander';
import { type Cli, usageError } from '../cli.ts';
import { examples } from '../help.ts';
import { type FixFlags, fix } from '../reviews/fix.ts';
import { checkLines, findingLines } from '../reviews/report.ts';
import { withSettingsFlags } from '../settings.ts';
import { oneLine } from '../terminal/text.ts';

async function listSignoffs(cli: Cli): Promise<void> {
  const client = await cli.connect();
  const items = await client.all('GET /v1/signoffs', { query: { workspace: cli.path() } });
  await cli.print(
    { items, next: null },
    () => items.map((check) => checkLines(check)).join('\n') || cli.note('No check waits for a sign-off.'),
  );
}

/** What a person does about verdicts. */
export function registerFindings(program: Command, cli: Cli): void {
  program
    .command('findings')
    .description('list the findings of the latest verdicts, gravest first')
    .option('--dismissed', 'include dismissed ones')
    .addHelpText('after', examples('spool findings', 'spool findings --dismissed --json'))
    .action(async ({ dismissed }: { dismissed?: boolean }) => {
      const client = await cli.connect();
      const query = { workspace: cli.path(), dismissed: dismissed ? ('true' as const) : undefined };
      const items = await client.all('GET /v1/findings', { query });
      await cli.print({ items, next: null }, () => items.map(findingLines).join('\n') || cli.note('No findings.'));
    });

  withSettingsFlags(program.command('fix'))
    .description('start a session on findings, and verify again when it ends')
    .argument('[findings...]', 'their ids; by default, all that are not dismissed')
    .option('-d, --detach', 'print the run id once it is accepted, and do not wait')
    .addHelpText('after', examples('spool fix', 'spool fix 5d41402abc4b'))
    .action((findings: string[], flags: FixFlags) => fix(cli, findings, flags));

  program
    .command('dismiss')
    .description('record in spool.dismissed.toml that a finding no longer fails its check')
    .argument('<finding>', 'its id, or the start of it')
    .requiredOption('--reason <text>', 'why it is accepted')
    .addHelpText('after', examples('spool dismiss 5d41402abc4b --reason "Callers hold the lock"'))
    .action(async (id: string, { reason }: { reason: string }) => {
      const client = await cli.connect();
      const finding = await client.call('POST /v1/findings/:id/dismiss', {
        params: { id },
        body: { workspace: cli.path(), reason },
      });
      await cli.print(finding, () => `${findingLines(finding)}\nCommit spool.dismissed.toml to share the decision.`);
    });

  program
    .command('signoff')
    .description('give your verdict on a human eval, or on files that no reviewer can read; alone, list what waits')
    .argument('[check]', 'a check id, or ARTIFACT/EVAL')
    .addArgument(new Argument('[verdict]', 'green or red').argParser((text) => text.toUpperCase()))
    .option('--note <text>', 'kept with the verdict')
    .addHelpText(
      'after',
      examples(
        'spool signoff',
        'spool signoff terms/legal green --note "Read by Ana"',
        'spool signoff unseen/signoff green',
      ),
    )
    .action(async (id: string | undefined, verdict: string | undefined, { note }: { note?: string }) => {
      if (id === undefined) return listSignoffs(cli);
      if (verdict !== 'GREEN' && verdict !== 'RED') {
        const hint = 'Write it as in `spool signoff CHECK green`. `spool signoff` lists the checks that wait.';
        throw usageError('Give a check, and then green or red.', hint);
      }
      const client = await cli.connect();
      const body = { verdict, note, workspace: cli.path(), env: client.env } as const;
      const check = await client.call('POST /v1/checks/:id/signoff', { params: { id }, body });
      const reach = check.filesChanged
        ? 'for its files as they were. They have changed since, so `spool verify` will ask again.'
        : 'for as long as its files stay as they are.';
      await cli.print(check, () => `${oneLine(check.eval)} is ${verdict}, ${reach}`);
    });
}
