import type { Command } from 'commander';
import type { Client, KeyStatus } from '../../sdk/index.ts';
import { type Cli, usageError } from '../cli.ts';
import { examples } from '../help.ts';
import { readSecret } from '../input.ts';
import { type Cell, table } from '../terminal/table.ts';
import { oneLine } from '../terminal/text.ts';

function keyOf({ source, variable, account }: KeyStatus): Cell {
  if (account) return ['green', `signed in as ${account}`];
  if (source === null) return ['dim', variable ? `none (${variable})` : 'none'];
  return ['green', { stored: 'stored', caller: `$${variable}`, daemon: `the daemon's $${variable}` }[source]];
}

async function signIn(cli: Cli, client: Client, newAccount: boolean): Promise<void> {
  const { url } = await client.call('POST /v1/auth/chatgpt/sign-in', { body: { newAccount, env: client.env } });
  cli.note(`Continue with ChatGPT in your browser:\n${url}`);
  // With no browser here, the address is there to copy.
  if (process.stderr.isTTY) await import('open').then(({ default: open }) => open(url)).catch(() => {});
  const status = await client.call('GET /v1/auth/chatgpt/sign-in');
  await cli.print(status, () =>
    oneLine(`Signed in as ${status.account ?? 'a ChatGPT user'}. \`spool models chatgpt\` lists the plan's models.`),
  );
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
    .description('store a key, typed unseen or piped in, or sign in with ChatGPT')
    .argument('<provider>', 'such as openai, anthropic or chatgpt')
    .option('--new-account', 'for chatgpt: use another account than the last', false)
    .allowExcessArguments()
    .addHelpText(
      'after',
      examples('spool auth login openai', 'pass show openai | spool auth login openai', 'spool auth login chatgpt'),
    )
    .action(async (provider: string, { newAccount }: { newAccount: boolean }, command: Command) => {
      const how = `Run \`spool auth login ${provider}\` and paste the key, or pipe it in.`;
      if (command.args.length > 1) throw usageError('A key is not taken as an argument, where others can see it.', how);
      const client = await cli.connect();
      if (provider === 'chatgpt') return signIn(cli, client, newAccount);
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
    .description('remove a stored key, or sign out')
    .argument('<provider>', 'such as openai or anthropic')
    .addHelpText('after', examples('spool auth logout openai'))
    .action(async (provider: string) => {
      const client = await cli.connect();
      const result = await client.call('DELETE /v1/auth/:provider', { params: { provider } });
      await cli.print(
        result,
        () => `${result.removed ? 'Removed the' : 'There is no'} stored key for ${oneLine(provider)}.`,
      );
      if (result.revoked === false) {
        const hint = "Disconnect Spool in ChatGPT's settings to be sure.";
        cli.explain('warning', { message: 'OpenAI did not confirm that the sign-in has ended.', hint });
      }
    });
}
