import type { Command } from 'commander';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';

export function registerDemo(program: Command, cli: Cli): void {
  program
    .command('demo')
    .description('take a tour, in a scratch folder and with no key')
    .option('-m, --model <provider/model>', 'a real model in place of the scripted one, with your providers and keys')
    .addHelpText('after', examples('spool demo', 'spool demo --model ollama/qwen3'))
    .action(async ({ model }: { model?: string }) => {
      const { tour } = await import('./tour.ts');
      await tour(cli, model);
    });
}
