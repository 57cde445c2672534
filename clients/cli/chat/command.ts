import { type Cli, usageError } from '../cli.ts';
import { choicesOf, type SettingsFlags } from '../settings.ts';
import { shortId } from '../terminal/format.ts';
import { withTrust } from '../trust.ts';
import { TerminalChat } from './at-terminal.ts';
import { PipedChat } from './from-pipe.ts';

async function create(cli: Cli, flags: SettingsFlags) {
  const choices = await choicesOf(flags, cli);
  const client = await cli.connect();
  const body = { workspace: cli.path(), ...choices, env: client.env };
  const session = await withTrust(cli, client, () => client.call('POST /v1/sessions', { body, repeatable: true }));
  return { client, session, config: undefined };
}

async function resume(cli: Cli, id: string, flags: SettingsFlags) {
  const { config, profile, trust } = await choicesOf(flags, cli);
  if (profile !== undefined || trust) {
    throw usageError('--profile and --trust are for a new chat.', 'Give them with `spool session send`, then chat.');
  }
  return { ...(await cli.open(id)), config };
}

export async function chat(cli: Cli, id: string | undefined, flags: SettingsFlags): Promise<void> {
  const { client, session, config } = await (id === undefined ? create(cli, flags) : resume(cli, id, flags));
  const output = cli.json ? process.stderr : process.stdout;
  const isTerminal = process.stdin.isTTY && output.isTTY && process.env.TERM !== 'dumb';
  const frontend = isTerminal ? new TerminalChat(client, session, output) : new PipedChat(cli, client, session, output);
  await frontend.run(config);

  const params = { id: session.id };
  // A daemon that someone has stopped is not started again for the sake of a farewell.
  const now = (await client.daemon.find()) ? await client.call('GET /v1/sessions/:id', { params }) : undefined;
  if (now && id === undefined && !now.title) await client.call('DELETE /v1/sessions/:id', { params });
  else cli.note(`${frontend.isBusy ? 'The run goes on. ' : ''}Carry on with: spool chat ${shortId(session.id)}`);
  await cli.print(now ?? session, () => undefined);
}
