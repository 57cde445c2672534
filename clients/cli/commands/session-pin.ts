import type { Command } from 'commander';
import type { Difference } from '../../sdk/index.ts';
import { type Cli, wholeNumber } from '../cli.ts';
import { examples, SESSION } from '../help.ts';
import { choicesOf, type SettingsFlags, withSettingsFlags } from '../settings.ts';
import { indent, jsonText, oneLine, out, plain } from '../terminal/text.ts';
import { withTrust } from '../trust.ts';

function differenceText({ key, locked, now }: Difference): string {
  const side = (mark: string, value: unknown, other: unknown) => {
    if (typeof value !== 'string' || typeof other !== 'string' || !`${value}${other}`.includes('\n')) {
      return `  ${mark} ${value === null ? '(absent)' : jsonText(value)}`;
    }
    // Of a long text, the lines that the other lacks.
    const theirs = new Set(other.split('\n'));
    return indent(
      plain(
        value
          .split('\n')
          .filter((line) => !theirs.has(line))
          .join('\n'),
      ),
      `  ${mark} `,
    );
  };
  return [out('bold', oneLine(key)), out('red', side('-', locked, now)), out('green', side('+', now, locked))]
    .filter(Boolean)
    .join('\n');
}

export function registerPinning(group: Command, cli: Cli): void {
  withSettingsFlags(group.command('fork'))
    .description("make a session that shares this one's history, and print its id")
    .argument('<session>', SESSION)
    .option('--at <seq>', 'share it only up to this event', wholeNumber(1))
    .addHelpText('after', examples('spool session fork last', 'spool session fork 3f2a --at 12 --model ollama/qwen3'))
    .action(async (id: string, flags: SettingsFlags & { at?: number }) => {
      const choices = await choicesOf(flags, cli);
      const { client, params } = await cli.open(id);
      const body = { ...choices, at: flags.at, env: client.env };
      const fork = await withTrust(cli, client, () => client.call('POST /v1/sessions/:id/fork', { params, body }));
      await cli.print(fork, () => fork.id);
    });

  group
    .command('lock')
    .description('print what a session runs with, as a lockfile')
    .argument('<session>', SESSION)
    .option('--diff', "compare it (-) with today's config (+)")
    .addHelpText('after', examples('spool session lock last > run.config.lock.toml', 'spool session lock last --diff'))
    .action(async (id: string, { diff }: { diff?: boolean }) => {
      const { client, params } = await cli.open(id);
      if (!diff) {
        const lockfile = await client.call('GET /v1/sessions/:id/lockfile', { params });
        const document = cli.json && (await import('smol-toml')).parse(lockfile);
        return cli.print(document, () => (process.stdout.isTTY ? plain(lockfile) : lockfile));
      }
      const body = { env: client.env };
      const drift = await withTrust(cli, client, () =>
        client.call('POST /v1/sessions/:id/drift', { params, body, repeatable: true }),
      );
      await cli.print(
        drift,
        () => drift.differences.map(differenceText).join('\n') || cli.note("Today's config gives the same."),
      );
    });
}
