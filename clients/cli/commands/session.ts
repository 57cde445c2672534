import { type Command, Option } from 'commander';
import type { Busy } from '../../sdk/index.ts';
import { attend } from '../attend.ts';
import type { Cli } from '../cli.ts';
import { examples, SESSION } from '../help.ts';
import { type MessageFlags, readMessage, withMessageFlags } from '../message.ts';
import { shortId } from '../terminal/format.ts';
import { oneLine } from '../terminal/text.ts';
import { withTrust } from '../trust.ts';
import { registerChanges } from './session-changes.ts';
import { registerContext } from './session-context.ts';
import { registerFinding } from './session-find.ts';
import { registerPinning } from './session-pin.ts';
import { registerReading } from './session-read.ts';

export function registerSession(program: Command, cli: Cli): void {
  const group = program
    .command('session')
    .description('continue, find, read and remove sessions')
    .addHelpText('after', examples('spool session list', 'spool session send last "And what tests it?"'));

  withMessageFlags(group.command('send'))
    .description('continue a session, and stream the answer')
    .argument('<session>', SESSION)
    .argument('<text>', 'the message; `-` reads it from stdin')
    .addOption(
      new Option('--busy <policy>', 'what to do if the session has an unfinished run')
        .choices(['queue', 'steer', 'interrupt', 'reject'] satisfies Busy[])
        .default('queue'),
    )
    .addHelpText(
      'after',
      examples(
        'spool session send last "And what tests it?"',
        'spool session send 3f2a --busy steer "Leave out the vendor folder"',
      ),
    )
    .action(async (id: string, text: string, flags: MessageFlags & { busy: Busy }) => {
      const message = await readMessage(text, flags, cli);
      const { client, session } = await cli.open(id);
      const send = () => client.send(session.id, { ...message, busy: flags.busy });
      await attend(cli, client, () => withTrust(cli, client, send), flags.detach);
    });

  registerFinding(group, cli);
  registerReading(group, cli);
  registerPinning(group, cli);
  registerContext(group, cli);
  registerChanges(group, cli);

  group
    .command('move')
    .description('point a session at another workspace')
    .argument('<session>', SESSION)
    .argument('[dir]', 'the new workspace', '.')
    .addHelpText('after', examples('spool session move 3f2a ~/code/renamed'))
    .action(async (id: string, folder: string) => {
      const { client, params } = await cli.open(id);
      const moved = await client.call('POST /v1/sessions/:id/move', { params, body: { workspace: cli.path(folder) } });
      await cli.print(moved, () => `Moved session ${shortId(moved.id)} to ${oneLine(moved.workspace)}.`);
    });

  group
    .command('rm')
    .description('remove a session for good')
    .argument('<session>', SESSION)
    .addHelpText('after', examples('spool session rm 3f2a'))
    .action(async (id: string) => {
      const { client, session, params } = await cli.open(id);
      const result = await client.call('DELETE /v1/sessions/:id', { params });
      await cli.print(result, () => `Removed session ${shortId(session.id)}: ${oneLine(session.title) || 'untitled'}`);
    });
}
