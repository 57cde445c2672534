import type { Command } from 'commander';
import { type Cli, exitCodes } from '../cli.ts';
import { examples } from '../help.ts';
import { tokens } from '../terminal/format.ts';
import { table } from '../terminal/table.ts';

export function registerModels(program: Command, cli: Cli): void {
  program
    .command('models')
    .description('list the models of the providers that are set up')
    .argument('[provider]', 'ask only this one')
    .addHelpText('after', examples('spool models', 'spool models ollama'))
    .action(async (provider: string | undefined) => {
      const client = await cli.connect();
      const list = await client.call('POST /v1/models', { body: { provider, env: client.env }, repeatable: true });
      const failed = list.items.length === 0 && list.problems.length > 0;
      const rows = list.items.map(({ model, contextWindow }) => [model, contextWindow ? tokens(contextWindow) : '-']);
      await cli.print(list, () => {
        for (const problem of list.problems) {
          cli.explain(failed ? 'error' : 'warning', { ...problem, message: `${problem.provider}: ${problem.message}` });
        }
        if (rows.length > 0) return table(['MODEL', 'CONTEXT'], rows);
        return failed ? undefined : cli.note('No models. Add a key with `spool auth login`, or start a local server.');
      });
      if (failed) process.exitCode = exitCodes.error;
    });
}
