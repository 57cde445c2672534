import type { Command } from 'commander';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';
import { oneLine } from '../terminal/text.ts';

export function registerBackup(program: Command, cli: Cli): void {
  program
    .command('backup')
    .description('copy sessions, runs and verdicts to one file, while work goes on')
    .argument('<file>', 'a new file, which only you may read')
    .addHelpText('after', examples('spool backup ~/spool-backup.db'))
    .action(async (file: string) => {
      const client = await cli.connect();
      const backup = await client.call('POST /v1/backup', { body: { file: cli.path(file) } });
      await cli.print(backup, () =>
        [
          `Wrote ${oneLine(backup.file)} (${(backup.bytes / 2 ** 20).toFixed(1)} MiB). It does not hold:`,
          ...backup.leftOut.map((line) => `- ${line}`),
          `To restore it: ${backup.restore}`,
        ].join('\n'),
      );
    });
}
