import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { type Cli, exitCodes, usageError } from '../cli.ts';
import { examples } from '../help.ts';
import { oneLine } from '../terminal/text.ts';

export function registerInstall(group: Command, cli: Cli): void {
  async function localService() {
    const daemon = cli.daemon();
    if (!daemon.remoteUrl) return { daemon, service: await daemon.service() };
    throw usageError('SPOOL_URL names a daemon elsewhere.', 'Unset it to manage the service on this machine.');
  }

  group
    .command('install')
    .description('start it at login and after a failure, as a systemd or launchd user unit')
    .addHelpText('after', examples('spool daemon install'))
    .action(async () => {
      const { daemon, service } = await localService();
      const running = await daemon.find();
      let failure = await service.install();
      // A busy daemon holds keys in memory that its runs would lose.
      const isBusy = !failure && running !== undefined && !(await daemon.stopIfIdle(running));
      if (!failure && !isBusy) failure = await service.start();

      if (failure) {
        process.exitCode = exitCodes.needsPerson;
        const hint = 'Run this again in a login session. Until then, commands start the daemon on demand.';
        cli.explain('warning', { message: failure, hint });
      }
      const pid = failure ? null : (await daemon.start()).pid;
      await cli.print({ unit: service.name, file: service.file, enabled: !failure, pid }, () => {
        if (failure) return oneLine(`Wrote ${service.file}, but could not enable and start it.`);
        const state = isBusy
          ? 'The running daemon has unfinished runs, so the service takes over at its next start.'
          : 'The daemon is running. It starts at login, and again after a failure.';
        return `${oneLine(`Installed ${service.file}.`)}\n${state}`;
      });
    });

  group
    .command('uninstall')
    .description('remove the unit, stop the daemon, and list what remains on disk')
    .addHelpText('after', examples('spool daemon uninstall'))
    .action(async () => {
      const { daemon, service } = await localService();
      const removed = service.isInstalled ? service.file : null;
      const running = await daemon.find();
      if (running) await daemon.stop(running);
      if (removed) await service.uninstall();

      const remaining = existsSync(daemon.home) ? readdirSync(daemon.home).map((name) => join(daemon.home, name)) : [];
      await cli.print({ removed, stopped: Boolean(running), remaining }, () =>
        [
          removed ? oneLine(`Removed ${removed}.`) : 'No unit is installed.',
          running ? 'Stopped the daemon.' : 'The daemon is not running.',
          remaining.length > 0 ? 'Your sessions, verdicts, keys and settings remain:' : 'Nothing remains on disk.',
          ...remaining.map((path) => `  ${oneLine(path)}`),
        ].join('\n'),
      );
    });
}
