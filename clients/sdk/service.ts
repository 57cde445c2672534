import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { launchdCommand, launchdUnit, systemdCommand, systemdUnit, type UnitSpec } from './service-unit.ts';

const MANAGER_TIMEOUT_MS = 15_000;
/** A service has none of the shell's environment. Keys are not among these: they come with each command. */
const CARRIED = /^(PATH|NODE_EXTRA_CA_CERTS|(https?|all|no)_proxy|(HTTPS?|ALL|NO)_PROXY)$/;

type Step = 'enable' | 'start' | 'disable' | 'forget';

interface Manager {
  program: 'systemctl' | 'launchctl';
  file: string;
  unit(spec: UnitSpec): string;
  command(words: string[]): string;
  /** The program's arguments for each step, in order. */
  steps: Record<Step, string[][]>;
}

function systemd(name: string, configFolder: string): Manager {
  const unit = `${name}.service`;
  const reload = ['--user', 'daemon-reload'];
  return {
    program: 'systemctl',
    file: join(configFolder, 'systemd/user', unit),
    unit: systemdUnit,
    command: systemdCommand,
    steps: {
      enable: [reload, ['--user', 'enable', unit]],
      start: [['--user', 'start', unit]],
      disable: [['--user', 'disable', '--now', unit]],
      forget: [reload],
    },
  };
}

function launchd(name: string, userHome: string): Manager {
  const domain = `gui/${process.getuid?.()}`;
  const [target, file] = [`${domain}/${name}`, join(userHome, 'Library/LaunchAgents', `${name}.plist`)];
  return {
    program: 'launchctl',
    file,
    unit: launchdUnit,
    command: launchdCommand,
    steps: {
      enable: [
        ['enable', target],
        ['bootstrap', domain, file],
      ],
      start: [['kickstart', target]],
      disable: [['bootout', target]],
      forget: [],
    },
  };
}

/** The systemd or launchd user unit of one state folder. Each step resolves to why it failed, if it did. */
export class Service {
  readonly name: string;
  readonly file: string;
  private readonly manager: Manager;
  private readonly command: string[];

  constructor(
    private readonly home: string,
    program: string,
    private readonly env: Record<string, string>,
  ) {
    const userHome = env.HOME || homedir();
    const isDefault = home === join(userHome, '.spool');
    this.name = isDefault ? 'spool' : `spool-${createHash('sha256').update(home).digest('hex').slice(0, 8)}`;
    this.manager =
      process.platform === 'darwin'
        ? launchd(this.name, userHome)
        : systemd(this.name, env.XDG_CONFIG_HOME || join(userHome, '.config'));
    this.file = this.manager.file;
    this.command = [process.execPath, program, 'daemon', 'run', '--service'];
  }

  get isInstalled(): boolean {
    return existsSync(this.file);
  }

  /** False too for a unit of another copy of Spool or Node, which may be older or gone. */
  get runsThisProgram(): boolean {
    return this.isInstalled && readFileSync(this.file, 'utf8').includes(this.manager.command(this.command));
  }

  /** Writes the unit and enables it. */
  async install(): Promise<string | undefined> {
    // launchd reads a unit only when it loads it.
    if (this.isInstalled && this.manager.program === 'launchctl') await this.take('disable');
    const carried = Object.entries(this.env).filter(([name]) => CARRIED.test(name));
    const env = { SPOOL_HOME: this.home, ...Object.fromEntries(carried) };
    mkdirSync(dirname(this.file), { recursive: true });
    // A proxy's address may hold a password.
    writeFileSync(this.file, this.manager.unit({ name: this.name, command: this.command, env }), { mode: 0o600 });
    return this.take('enable');
  }

  start(): Promise<string | undefined> {
    return this.take('start');
  }

  /** The unit is removed even where no manager answers. */
  async uninstall(): Promise<void> {
    await this.take('disable');
    rmSync(join(dirname(this.file), 'default.target.wants', `${this.name}.service`), { force: true });
    rmSync(this.file);
    await this.take('forget');
  }

  private async take(step: Step): Promise<string | undefined> {
    const { program, steps } = this.manager;
    for (const args of steps[step]) {
      const failure = await new Promise<string | undefined>((resolve) => {
        execFile(program, args, { env: this.env, timeout: MANAGER_TIMEOUT_MS }, (error, _stdout, stderr) =>
          resolve(error ? stderr.trim() || error.message : undefined),
        );
      });
      if (failure) return `\`${program} ${args.join(' ')}\` failed: ${failure}`;
    }
    return undefined;
  }
}
