import type { Command } from 'commander';
import type { Session } from '../../sdk/index.ts';
import { attend } from '../attend.ts';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';
import { type MessageFlags, readMessage, withMessageFlags } from '../message.ts';
import { readLockfile } from '../settings.ts';
import { withTrust } from '../trust.ts';
import { howToMerge } from './session-changes.ts';

export function registerRun(program: Command, cli: Cli): void {
  withMessageFlags(program.command('run'))
    .description('start a session, and stream the answer')
    .argument('<prompt>', 'the first message; `-` reads it from stdin')
    .option('--lockfile <file>', 'run with exactly what this lockfile holds, or say what differs')
    .option('--worktree', 'work on a new branch, in a git worktree of its own')
    .addHelpText(
      'after',
      examples(
        'spool run "Where is the retry logic in this repo?"',
        'spool run --model ollama/qwen3 -c effort=low "Summarise the README"',
        '{ echo "Write a commit message"; git diff; } | spool run - > message.txt',
      ),
    )
    .action(async (prompt: string, flags: MessageFlags & { lockfile?: string; worktree?: boolean }) => {
      const workspace = cli.path();
      const { input, ...choices } = await readMessage(prompt, flags, cli);
      const lockfile = await readLockfile(flags.lockfile, cli);
      const client = await cli.connect();
      let session: Session | undefined;
      const accept = async () => {
        const { worktree } = flags;
        const body = { workspace, ...choices, lockfile, worktree, env: client.env };
        session = await withTrust(
          cli,
          client,
          () => client.call('POST /v1/sessions', { body, repeatable: !worktree }),
          lockfile,
        );
        const { id } = session;
        try {
          return await client.send(id, { input });
        } catch (refusal) {
          // The refusal is what the person needs to hear, whether or not this works.
          await client.call('DELETE /v1/sessions/:id', { params: { id } }).catch(() => {});
          throw refusal;
        }
      };
      await attend(cli, client, accept, flags.detach);
      if (session?.worktree) cli.note(howToMerge(session));
    });
}
