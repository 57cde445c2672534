import type { Command } from 'commander';
import { attend } from '../attend.ts';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';
import { type MessageFlags, readMessage, withMessageFlags } from '../message.ts';

export function registerRun(program: Command, cli: Cli): void {
  withMessageFlags(program.command('run'))
    .description('start a session, and stream the answer')
    .argument('<prompt>', 'the first message; `-` reads it from stdin')
    .addHelpText(
      'after',
      examples(
        'spool run "Where is the retry logic in this repo?"',
        'spool run --model ollama/qwen3 -c effort=low "Summarise the README"',
        'git diff | spool run - > review.md',
      ),
    )
    .action(async (prompt: string, flags: MessageFlags) => {
      const workspace = cli.path();
      const { input, config } = await readMessage(prompt, flags, cli);
      const client = await cli.connect();
      const accept = async () => {
        const body = { workspace, config, env: client.env };
        const { id } = await client.call('POST /v1/sessions', { body, repeatable: true });
        try {
          return await client.send(id, { input });
        } catch (refusal) {
          // The refusal is what the person needs to hear, whether or not this works.
          await client.call('DELETE /v1/sessions/:id', { params: { id } }).catch(() => {});
          throw refusal;
        }
      };
      await attend(cli, client, accept, flags.detach);
    });
}
