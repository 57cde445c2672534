import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Client } from '../../sdk/index.ts';
import { type Cli, usageError, wholeNumber } from '../cli.ts';
import { examples } from '../help.ts';
import { attendVerification, type OutputFlags } from '../reviews/attend.ts';
import { tally } from '../reviews/checks.ts';
import { checkLines, colourOf, sourceOf } from '../reviews/report.ts';
import { choicesOf, collect, type SettingsFlags } from '../settings.ts';
import { ago, cost, counted } from '../terminal/format.ts';
import { type Cell, table } from '../terminal/table.ts';
import { plain } from '../terminal/text.ts';
import { withTrust } from '../trust.ts';
import { registerFindings } from './findings.ts';

interface VerifyFlags extends SettingsFlags, OutputFlags {
  force?: boolean;
  dryRun?: boolean;
  reuseOnly?: boolean;
  commit?: string;
  maxCost?: number;
}

interface ReviewFlags extends VerifyFlags {
  base?: string;
  staged?: boolean;
  exclude?: string[];
}

function dollars(text: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(text) && Number(text.replace('$', '')) > 0) return Number(text.replace('$', ''));
  throw new InvalidArgumentError('Expected an amount of US dollars above 0, such as 2.50.');
}

const withVerifyFlags = (command: Command): Command =>
  command
    .option('--force', 'reuse nothing, and review afresh')
    .option('--dry-run', 'say what would run, and why')
    .option('--reuse-only', 'run nothing: what has no verdict is UNREVIEWED')
    .option('--commit <ref>', 'check this commit, and not the working tree')
    .option('--max-cost <usd>', 'make no request once this much is spent (default: 10)', dollars)
    .addOption(new Option('--format <format>', 'how to print the result').choices(['text', 'sarif', 'github']))
    .option('-d, --detach', 'print the id once it is accepted, and do not wait')
    .option('-m, --model <provider/model>', "the reviewers' model")
    .option('--profile <name>', 'a profile of your config or the project')
    .option('-c, --config <key=value>', 'a key of config.toml, with a TOML value; repeatable', collect)
    .option('--trust', "allow the project's commands, this once");

async function optionsOf(cli: Cli, flags: VerifyFlags) {
  if (flags.format && (cli.json || flags.detach)) {
    throw usageError(`--format and ${cli.json ? '--json' : '--detach'} contradict each other.`, 'Give one of them.');
  }
  const { force, dryRun, reuseOnly, commit, maxCost: maxCostUsd } = flags;
  const workspace = cli.path();
  const choices = await choicesOf(flags, cli);
  const client = await cli.connect();
  return { client, body: { workspace, ...choices, force, dryRun, reuseOnly, commit, maxCostUsd, env: client.env } };
}

export async function waitForVerification(cli: Cli, id: string): Promise<void> {
  const client = await cli.connect();
  await attendVerification(cli, client, () => client.call('GET /v1/verifications/:id', { params: { id } }));
}

export async function cancelVerification(cli: Cli, id: string): Promise<void> {
  const client = await cli.connect();
  const verification = await client.call('POST /v1/verifications/:id/cancel', { params: { id }, repeatable: true });
  const { status } = verification;
  await cli.print(verification, () =>
    status === 'CANCELLED' ? `Cancelled verification ${id}.` : `Verification ${id} had already ended: ${status}.`,
  );
}

/** For `session show`: says whose review it is, if `name` is a check that did not make its own. */
export async function noteReuse(cli: Cli, client: Client, name: string): Promise<void> {
  if (!name.startsWith('chk_')) return;
  // An old check's record may have been collected while its conversation is kept.
  const check = await client.call('GET /v1/checks/:id', { params: { id: name } }).catch(() => undefined);
  if (check && check.source !== 'executed') cli.note(`The review of ${check.eval} in ${name} was ${sourceOf(check)}.`);
}

export function registerReviews(program: Command, cli: Cli): void {
  withVerifyFlags(program.command('verify'))
    .description('run the evals of spool.toml whose inputs changed, and reuse the other verdicts')
    .argument('[select...]', 'ARTIFACT or ARTIFACT/EVAL; all by default')
    .option('--sandbox', 'run commands in the sandbox, as for a change that you have not read')
    .addHelpText(
      'after',
      examples('spool verify', 'spool verify docs --dry-run', 'spool verify --commit HEAD --format github'),
    )
    .action(async (select: string[], flags: VerifyFlags & { sandbox?: boolean }) => {
      const { client, body } = await optionsOf(cli, flags);
      const start = () => client.call('POST /v1/verifications', { body: { ...body, select, sandbox: flags.sandbox } });
      await attendVerification(cli, client, () => withTrust(cli, client, start), flags);
    });

  withVerifyFlags(program.command('review'))
    .description('review the branch and its uncommitted work, with no set-up')
    .option('--base <ref>', 'review what was done since leaving this (default: the default branch)')
    .option('--staged', 'review only what is staged')
    .option('--exclude <glob>', 'leave these changed files out; repeatable', collect)
    .addHelpText(
      'after',
      examples(
        'spool review',
        'spool review --staged --exclude package-lock.json',
        'spool review --base v1.2.0 --format sarif',
      ),
    )
    .action(async ({ base, staged, exclude, ...flags }: ReviewFlags) => {
      const { client, body } = await optionsOf(cli, flags);
      await attendVerification(
        cli,
        client,
        () => client.call('POST /v1/reviews', { body: { ...body, base, staged, exclude } }),
        flags,
      );
    });

  registerFindings(program, cli);

  program
    .command('verifications')
    .description("list this workspace's verifications and reviews, newest first")
    .option('-n, --limit <count>', 'how many', wholeNumber(1, 1000), 20)
    .addHelpText('after', examples('spool verifications', 'spool wait ver_3f9a1c2b7d4e'))
    .action(async ({ limit }: { limit: number }) => {
      const client = await cli.connect();
      const page = await client.call('GET /v1/verifications', { query: { workspace: cli.path(), limit } });
      const rows = page.items.map((each): Cell[] => [
        ...[['cyan', each.id] as Cell, each.kind, [colourOf(each.status), each.status] as Cell],
        ...[ago(each.createdAt), each.usage.costUsd === null ? '-' : cost(each.usage.costUsd), tally(each)],
      ]);
      await cli.print(page, () =>
        rows.length > 0
          ? table(['ID', 'KIND', 'STATUS', 'STARTED', 'SPENT', 'CHECKS'], rows)
          : cli.note('No verifications.'),
      );
    });

  program
    .command('check')
    .description("show a check, with all of a command's kept output")
    .argument('<check>', 'a check id')
    .addHelpText('after', examples('spool check chk_3f9a1c2b7d4e-1'))
    .action(async (id: string) => {
      const check = await (await cli.connect()).call('GET /v1/checks/:id', { params: { id } });
      await cli.print(check, () => `${checkLines({ ...check, output: null })}\n${plain(check.output ?? '')}`);
    });

  program
    .command('prune')
    .description('collect saved reviews that are over the limit, and give their disk back')
    .option('--dry-run', 'only list them')
    .addHelpText('after', examples('spool prune --dry-run'))
    .action(async ({ dryRun }: { dryRun?: boolean }) => {
      const pruned = await (await cli.connect()).call('POST /v1/prune', { body: { dryRun } });
      const { removedSessions, bytes } = pruned;
      const what = `${counted(removedSessions.length, 'saved review')} of ${counted(bytes, 'byte')}`;
      await cli.print(pruned, () =>
        bytes > 0
          ? [...removedSessions, `${dryRun ? 'Would remove' : 'Removed'} ${what}.`].join('\n')
          : 'Saved reviews are within `sessions.max_bytes`.',
      );
    });
}
