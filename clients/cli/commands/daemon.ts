import type { Command } from 'commander';
import { Client, type Daemon, type DaemonFile, SpoolError } from '../../sdk/index.ts';
import { type Cli, usageError, wholeNumber } from '../cli.ts';
import { examples } from '../help.ts';
import { duration } from '../terminal/format.ts';
import { facts } from '../terminal/table.ts';
import { out } from '../terminal/text.ts';
import { registerInstall } from './daemon-install.ts';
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
  registerInstall(group, cli);

  group
    .command('run')
    .description('run it in the foreground')
    .option('--host <address>', 'listen on this address, whatever config.toml says')
    .option('--port <n>', 'listen on this port, whatever config.toml says', wholeNumber(1, 65535))
    .option('--service', 'exit 0 if one is running already, so that a service manager does not retry')
    .addHelpText('after', examples('spool daemon run'))
    .action(async ({ service, ...address }: { service?: boolean; host?: string; port?: number }) => {
      const { home } = cli.daemon();
      // The daemon outlives whoever reads its first line.
      process.stdout.on('error', () => {});
      // biome-ignore lint/style/noRestrictedImports: the CLI launches the daemon as an entry point.
      const { runDaemon } = await import('../../../server/main.ts');
      if ((await runDaemon(home, address)) === 'already-running') {
        const message = `A daemon is already running for ${home}.`;
        if (service) return cli.note(message);
        throw new SpoolError('daemon_already_running', message, 'Use that one, or end it with `spool daemon stop`.');
      }
      await cli.print({ pid: process.pid, home }, () =>
        cli.note(`The daemon is running for ${home}. Ctrl-C stops it.`),
      );
    });
}
