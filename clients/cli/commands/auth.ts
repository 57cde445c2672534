import type { Command } from 'commander';
import type { KeyStatus } from '../../sdk/index.ts';
import { type Cli, usageError } from '../cli.ts';
import { examples } from '../help.ts';
import { readSecret } from '../input.ts';
import { type Cell, table } from '../terminal/table.ts';
import { oneLine } from '../terminal/text.ts';

function keyOf({ source, variable }: KeyStatus): Cell {
  if (source === null) return ['dim', variable ? `none (${variable})` : 'none'];
  return ['green', { stored: 'stored', caller: `$${variable}`, daemon: `the daemon's $${variable}` }[source]];
}

export function registerAuth(program: Command, cli: Cli): void {
  const group = program
    .command('auth')
    .description("store and remove providers' keys, and say where each comes from")
    .addHelpText('after', examples('spool auth', 'spool auth login anthropic'));

  group
    .command('status', { isDefault: true })
    .description("say where each provider's key comes from")
    .addHelpText('after', examples('spool auth'))
    .action(async () => {
      const client = await cli.connect();
      const keys = await client.call('POST /v1/auth', { body: { env: client.env }, repeatable: true });
      const rows = keys.items.map((key) => [key.provider, keyOf(key), key.origin]);
      await cli.print(keys, () => table(['PROVIDER', 'KEY', 'SENT ONLY TO'], rows));
    });

  group
    .command('login')
    .description('store a key, typed unseen or piped in')
    .argument('<provider>', 'such as openai or anthropic')
    .allowExcessArguments()
    .addHelpText('after', examples('spool auth login openai', 'pass show openai | spool auth login openai'))
    .action(async (provider: string, _, command: Command) => {
      const how = `Run \`spool auth login ${provider}\` and paste the key, or pipe it in.`;
      if (command.args.length > 1) throw usageError('A key is not taken as an argument, where others can see it.', how);
      const client = await cli.connect();
      const key = (await readSecret(`Key for ${oneLine(provider)} (hidden): `)).trim();
      if (!key) throw usageError('No key was given.', how);
      const stored = await client.call('PUT /v1/auth/:provider', {
        params: { provider },
        body: { key, env: client.env },
      });
      await cli.print(stored, () => oneLine(`Stored the key for ${provider}. It is sent only to ${stored.origin}.`));
      if (stored.source === 'caller') cli.note(`While ${stored.variable} is set, that key is used instead.`);
    });

  group
    .command('logout')
    .description('remove a stored key')
    .argument('<provider>', 'such as openai or anthropic')
    .addHelpText('after', examples('spool auth logout openai'))
    .action(async (provider: string) => {
      const client = await cli.connect();
      const result = await client.call('DELETE /v1/auth/:provider', { params: { provider } });
      await cli.print(
        result,
        () => `${result.removed ? 'Removed the' : 'There is no'} stored key for ${oneLine(provider)}.`,
      );
    });
}
