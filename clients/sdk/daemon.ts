import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { DaemonFile } from '../../server/contract/daemon.ts';
import { hasCode, SpoolError, UnreachableError } from './error.ts';
import { exchange } from './http.ts';
import type { Service } from './service.ts';
import { isNewer, ownProgram, versionOf } from './version.ts';

const HEALTH_TIMEOUT_MS = 5_000;
const START_TIMEOUT_MS = 60_000;
const STOP_TIMEOUT_MS = 15_000;
/** How long the holder of the instance lock gets to answer, before it is taken to be on its way out. */
const HOLDER_GRACE_MS = 300;
/** How long an installed service gets to answer, before a daemon is started without it. */
const SERVICE_GRACE_MS = 5_000;
const POLL_MS = 15;

export interface DaemonOptions {
  /** Names the daemon (SPOOL_HOME, or SPOOL_URL and SPOOL_TOKEN) and holds the caller's keys. Default: process.env. */
  env?: Record<string, string | undefined>;
  /** The `spool` program that starts a daemon. Default: this package's. */
  program?: string;
  /** Told when an older daemon has made way for this version. */
  onReplace?: (versions: { from: string; to: string }) => void;
}

/** Finds, starts and stops the daemon of one state folder. One that SPOOL_URL names is never started or replaced. */
export class Daemon {
  readonly env: Record<string, string>;
  readonly home: string;
  readonly remoteUrl: string | undefined;
  private readonly program: string;

  constructor(private readonly options: DaemonOptions = {}) {
    this.env = { ...(options.env ?? process.env) } as Record<string, string>;
    this.home = resolve(this.env.SPOOL_HOME || join(this.env.HOME || homedir(), '.spool'));
    this.remoteUrl = this.env.SPOOL_URL || undefined;
    this.program = options.program ?? ownProgram;
  }

  /** The version that this client would start. */
  get version(): string {
    return versionOf(this.program);
  }

  get logFile(): string {
    return join(this.home, 'logs', 'daemon.log');
  }

  /** The daemon, if it answers. The token is not sent: after a crash, anything may be listening on the port. */
  async find(): Promise<DaemonFile | undefined> {
    const known = this.remoteUrl ? this.remoteAddress(this.remoteUrl) : this.readFile();
    if (!known) return undefined;
    try {
      const { status, pid, version } = await exchange({ url: known.url, limitMs: HEALTH_TIMEOUT_MS }, 'GET /v1/health');
      return status === 'ok' && (!('pid' in known) || known.pid === pid) ? { ...known, pid, version } : undefined;
    } catch (error) {
      // A daemon elsewhere may refuse our Host header, and only it can say so.
      if (this.remoteUrl && error instanceof SpoolError && error.status) throw error;
      return undefined;
    }
  }

  /** The daemon, started if need be. */
  async start(): Promise<DaemonFile> {
    return (await this.find()) ?? this.launch();
  }

  /** As `start`, but an idle daemon of an older version is replaced. */
  async startCurrent(): Promise<DaemonFile> {
    const found = await this.start();
    if (this.remoteUrl || !isNewer(this.version, found.version)) return found;
    if (!(await this.stopIfIdle(found))) return found;
    const started = await this.start();
    if (started.version !== found.version) this.options.onReplace?.({ from: found.version, to: started.version });
    return started;
  }

  /** Resolves once the process has ended, and so has let go of the store. */
  async stop(found: DaemonFile, body: { ifIdle?: boolean } = {}): Promise<void> {
    const { pid } = await exchange(found, 'POST /v1/daemon/stop', { body });
    const deadline = performance.now() + STOP_TIMEOUT_MS;
    while (this.remoteUrl ? await this.find() : isRunning(pid)) {
      if (performance.now() > deadline) {
        const hint = `End it with \`kill -9 ${pid}\`. No accepted run is lost.`;
        throw new SpoolError('daemon_stop_failed', 'The daemon was asked to stop, but still runs.', hint);
      }
      await delay(POLL_MS);
    }
  }

  /** False if it has unfinished runs, and so stays. */
  async stopIfIdle(found: DaemonFile): Promise<boolean> {
    try {
      await this.stop(found, { ifIdle: true });
    } catch (error) {
      if (hasCode(error, 'daemon_busy')) return false;
      // If it is gone, another command has stopped it first.
      if (!(error instanceof UnreachableError)) throw error;
    }
    return true;
  }

  notRunning(): SpoolError {
    return this.remoteUrl
      ? new SpoolError(
          'daemon_unreachable',
          `No daemon answers at ${this.remoteUrl}.`,
          'Start it there, or unset SPOOL_URL to use one on this machine.',
        )
      : new SpoolError('daemon_not_running', 'The daemon is not running.', 'Start it with `spool daemon start`.');
  }

  /** This state folder's systemd or launchd unit, installed or not. */
  async service(): Promise<Service> {
    const { Service } = await import('./service.ts');
    return new Service(this.home, this.program, this.env);
  }

  private async launch(): Promise<DaemonFile> {
    if (this.remoteUrl) throw this.notRunning();
    // Started by its manager, the daemon is restarted on failure. If that fails, a direct start works or says why.
    const service = await this.service();
    const managed = service.runsThisProgram && !(await service.start()) && (await this.findWithin(SERVICE_GRACE_MS));
    if (managed) return managed;

    const { launch, startFailure } = await import('./launch.ts');
    const deadline = performance.now() + START_TIMEOUT_MS;
    for (let grace = HOLDER_GRACE_MS; performance.now() < deadline; grace *= 2) {
      await launch(this.program, { ...this.env, SPOOL_HOME: this.home }, START_TIMEOUT_MS);
      const found = await this.findWithin(Math.min(grace, deadline - performance.now()));
      if (found) return found;
    }
    throw startFailure(
      `another one holds ${this.home}, but does not answer.`,
      'End that process (its pid is in daemon.json there), then try again. No accepted run is lost.',
    );
  }

  private async findWithin(ms: number): Promise<DaemonFile | undefined> {
    for (const until = performance.now() + ms; ; await delay(POLL_MS)) {
      const found = await this.find();
      if (found || performance.now() > until) return found;
    }
  }

  private remoteAddress(url: string): Pick<DaemonFile, 'url' | 'token'> {
    if (/^https?:\/\//.test(url) && URL.canParse(url)) return { url, token: this.env.SPOOL_TOKEN?.trim() ?? '' };
    const hint = 'Set it to an address such as http://127.0.0.1:7700, or unset it.';
    throw new SpoolError('invalid_config', `SPOOL_URL is not an HTTP address: ${url}`, hint);
  }

  private readFile(): DaemonFile | undefined {
    try {
      return JSON.parse(readFileSync(join(this.home, 'daemon.json'), 'utf8'));
    } catch {
      // The next daemon writes it anew, or says why it cannot.
      return undefined;
    }
  }
}

export function isRunning(pid: number): boolean {
  try {
    // In a container without an init process, a daemon that has ended stays on as a zombie. Its last thread closes its files.
    if (!existsSync('/proc/self')) return process.kill(pid, 0);
    return !/^State:\tZ.*^Threads:\t1$/ms.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}
