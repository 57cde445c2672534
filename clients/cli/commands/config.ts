import type { Command } from 'commander';
import { type Cli, exitCodes } from '../cli.ts';
import { examples } from '../help.ts';
import { canAsk } from '../input.ts';
import { choicesOf, readLockfile, type SettingsFlags, withSettingsFlags } from '../settings.ts';
import { counted } from '../terminal/format.ts';
import { type Cell, table } from '../terminal/table.ts';
import { err, oneLine, out } from '../terminal/text.ts';
import { confirmTrust, grantsText } from '../trust.ts';

const SHOWN_LENGTH = 200;

export function registerConfig(program: Command, cli: Cli): void {
  program
    .command('init')
    .description('write a first spool.toml for this project')
    .option('-m, --model <provider/model>', 'the model to name in it')
    .addHelpText('after', examples('spool init', 'spool init --model ollama/qwen3'))
    .action(async (flags: SettingsFlags) => {
      const body = { workspace: cli.path(), ...(await choicesOf(flags, cli)) };
      const client = await cli.connect();
      const made = await client.call('POST /v1/init', { body: { ...body, env: client.env } });
      await cli.print(made, () => `Wrote ${oneLine(made.path)}. Look it over, then run \`spool verify\`.`);
    });

  program
    .command('trust')
    .description("show what this project's config would run, read or allow, and trust it")
    .option('--lockfile <file>', 'and what this lockfile would')
    .option('--dry-run', 'only show it')
    .option('--revoke', 'take back all trust in this project')
    .addHelpText('after', examples('spool trust', 'spool trust --lockfile ci.config.lock.toml'))
    .action(async (flags: { lockfile?: string; dryRun?: boolean; revoke?: boolean }) => {
      const body = { workspace: cli.path(), lockfile: await readLockfile(flags.lockfile, cli) };
      const client = await cli.connect();
      if (flags.revoke) {
        const result = await client.call('DELETE /v1/trust', { query: { workspace: body.workspace } });
        return cli.print(result, () => `Took back ${counted(result.removed, 'grant')}.`);
      }
      const asked = await client.call('POST /v1/trust', { body, repeatable: true });
      const grant = asked.grants.filter(({ trusted }) => !trusted).map(({ id }) => id);
      const heading = `${oneLine(asked.workspace)} asks for:`;
      if (grant.length === 0 || flags.dryRun) {
        return cli.print(asked, () =>
          asked.grants.length > 0 ? `${heading}\n${grantsText(asked.grants, out)}` : 'Nothing here needs trust.',
        );
      }
      const asks = canAsk() && !cli.json;
      if (asks) process.stderr.write(`${heading}\n${grantsText(asked.grants, err)}\n`);
      if (asks && !(await confirmTrust())) {
        process.exitCode = exitCodes.needsPerson;
        return cli.note('Not trusted.');
      }
      const granted = await client.call('POST /v1/trust', { body: { ...body, grant }, repeatable: true });
      const done = 'Trusted. If any of it changes, Spool asks again.';
      await cli.print(granted, () => (asks ? done : `${heading}\n${grantsText(granted.grants, out)}\n${done}`));
    });

  const group = program
    .command('config')
    .description('show the settings in force, and their schema')
    .addHelpText('after', examples('spool config show', 'spool config schema --user'));
  withSettingsFlags(group.command('show'))
    .description('print each setting that a new session would have, and the layer that it comes from')
    .option('--lockfile <file>', 'with this lockfile')
    .addHelpText('after', examples('spool config show', 'spool config show --profile fast --json'))
    .action(async (flags: SettingsFlags & { lockfile?: string }) => {
      const body = {
        workspace: cli.path(),
        ...(await choicesOf(flags, cli)),
        lockfile: await readLockfile(flags.lockfile, cli),
      };
      const client = await cli.connect();
      const shown = await client.call('POST /v1/config', { body: { ...body, env: client.env }, repeatable: true });
      const rows = shown.items.map(({ key, value, layer, untrusted }): Cell[] => [
        key,
        untrusted ? ['yellow', `${layer}, untrusted`] : [layer === 'defaults' ? 'dim' : 'cyan', layer],
        oneLine(JSON.stringify(value), SHOWN_LENGTH),
      ]);
      await cli.print(shown, () => table(['KEY', 'LAYER', 'VALUE'], rows));
    });

  group
    .command('schema')
    .description('print the JSON Schema of spool.toml, for editors')
    .option('--user', 'that of config.toml')
    .addHelpText('after', examples('spool config schema > spool.schema.json'))
    .action(async ({ user }: { user?: boolean }) => {
      const schema = await (await cli.connect()).call('GET /v1/config/schema', {
        query: { file: user ? 'user' : 'project' },
      });
      await cli.print(schema, () => JSON.stringify(schema, null, 2));
    });
}
