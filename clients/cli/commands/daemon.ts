import type { Command } from 'commander';
import { Client, type Daemon, type DaemonFile, SpoolError } from '../../sdk/index.ts';
import { type Cli, usageError } from '../cli.ts';
import { examples } from '../help.ts';
import { duration } from '../terminal/format.ts';
import { facts } from '../terminal/table.ts';
import { out } from '../terminal/text.ts';
import { registerLogs } from './daemon-logs.ts';

export function registerDaemon(program: Command, cli: Cli): void {
  const group = program
    .command('daemon')
    .description('manage the background service, which other commands start on demand')
    .addHelpText('after', examples('spool daemon status', 'spool daemon logs --follow'));

  const subcommand = (name: string, description: string, action: (daemon: Daemon) => Promise<void>) =>
    group
      .command(name)
      .description(description)
      .addHelpText('after', examples(`spool daemon ${name}`))
      .action(() => action(cli.daemon()));

  async function printStatus(daemon: Daemon, found: DaemonFile): Promise<void> {
    const status = await new Client(daemon, found).call('GET /v1/daemon');
    const { running, waiting, queued } = status.runs;
    await cli.print({ ...status, url: found.url }, () => {
      const about = facts({
        Address: found.url,
        Version: status.version,
        Process: `${status.pid}, up ${duration(Date.now() - Date.parse(status.startedAt))}`,
        State: status.home,
        Runs: `${running} running, ${waiting} waiting, ${queued} queued`,
      });
      return `${out('green', '●')} The daemon is running.\n${about}`;
    });
  }

  subcommand('start', 'start it in the background, unless it is running', async (daemon) =>
    printStatus(daemon, await daemon.startCurrent()),
  );

  subcommand('stop', 'stop it; unfinished runs carry on at its next start', async (daemon) => {
    const found = await daemon.find();
    if (found) await daemon.stop(found);
    await cli.print({ stopped: Boolean(found), pid: found?.pid ?? null }, () =>
      found ? 'Stopped the daemon. Unfinished runs carry on at its next start.' : 'The daemon is not running.',
    );
  });

  subcommand('restart', 'stop it and start it again', async (daemon) => {
    if (daemon.remoteUrl) {
      throw usageError('The daemon that SPOOL_URL names cannot be started from here.', 'Restart it where it runs.');
    }
    const found = await daemon.find();
    if (found) await daemon.stop(found);
    await printStatus(daemon, await daemon.start());
  });

  subcommand('status', 'say whether it is running; exits 2 if not', async (daemon) => {
    const found = await daemon.find();
    if (!found) throw daemon.notRunning();
    await printStatus(daemon, found);
  });

  registerLogs(group, cli);

  subcommand('run', 'run it in the foreground', async ({ home }) => {
    // The daemon outlives whoever reads its first line.
    process.stdout.on('error', () => {});
    // biome-ignore lint/style/noRestrictedImports: the CLI launches the daemon as an entry point.
    const { runDaemon } = await import('../../../server/main.ts');
    if ((await runDaemon(home)) === 'already-running') {
      const hint = 'Use that one, or end it with `spool daemon stop`.';
      throw new SpoolError('daemon_already_running', `A daemon is already running for ${home}.`, hint);
    }
    await cli.print({ pid: process.pid, home }, () => cli.note(`The daemon is running for ${home}. Ctrl-C stops it.`));
  });
}
