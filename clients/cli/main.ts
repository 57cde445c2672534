import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';

const program = new Command('spool');
program
  .command('daemon')
  .command('run')
  .action(async () => {
    // biome-ignore lint/style/noRestrictedImports: the CLI launches the daemon as an entry point.
    const { runDaemon } = await import('../../server/main.ts');
    const home = resolve(process.env.SPOOL_HOME || join(homedir(), '.spool'));
    if ((await runDaemon(home)) === 'already-running') program.error('A daemon is already running.', { exitCode: 2 });
  });
void program.parseAsync();
