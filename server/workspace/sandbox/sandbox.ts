import { randomUUID } from 'node:crypto';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../contract/common.ts';
import { messageOf } from '../../contract/errors.ts';
import type { Processes } from '../processes/processes.ts';
import { withStandIns } from './bwrap.ts';
import { type Enclosure, HostLink } from './link.ts';
import { KEEPER_SCRIPT, Networks } from './networks.ts';
import { removeLeftPlaceholders } from './placeholders.ts';
import type { Policy } from './rules.ts';
import { WriteLog } from './write-log.ts';

const IDLE_MS = 10 * 60_000;
const SCRATCH_KEPT_MS = 30 * 24 * 60 * 60_000;
const PROBE_MS = 20_000;
/** A file that a command wrote last may be looked into just after its end. */
const WRITE_LOG_KEPT_MS = 2000;

/** The message says why, as the end of a sentence. */
export class SandboxUnavailable extends Error {}

/** Confines commands. Its helper process starts with the first, and ends when there has been none for a while. */
export class Sandbox {
  private link: Promise<HostLink> | undefined;
  private users = 0;
  private idle: NodeJS.Timeout | undefined;
  private readonly temps: string;
  private readonly caches: string;
  private readonly empty: string;
  private readonly networks: Networks;
  /** Each with its workspace. */
  private readonly writeLogs = new Map<WriteLog, string>();

  constructor(
    private readonly home: string,
    private readonly processes: Processes,
  ) {
    this.temps = join(home, 'sandbox/tmp');
    this.caches = join(home, 'sandbox/cache');
    this.empty = join(home, 'sandbox/empty');
    this.networks = new Networks(processes);
    removeLeftPlaceholders(home);
  }

  async enclose(sessionId: string, script: string, env: Environment, policy: Policy): Promise<Enclosure> {
    try {
      const link = await this.connect();
      const enclosure = await this.wrap(link, sessionId, script, env, policy);
      const keeper = policy.background && enclosure.bwrap ? () => this.wrapOwn(link, KEEPER_SCRIPT) : undefined;
      return await this.networks.join(sessionId, await this.withWriteLog(enclosure, policy.root), keeper);
    } catch (error) {
      throw new SandboxUnavailable(messageOf(error));
    }
  }

  /** Why there is no sandbox here, if there is none. */
  problem(): Promise<string | undefined> {
    return this.connect().then(() => undefined, messageOf);
  }

  forget(sessionId: string): Promise<void> {
    return remove(join(this.temps, sessionId));
  }

  async close(): Promise<void> {
    const { link } = this;
    this.link = undefined;
    clearTimeout(this.idle);
    await link?.then((open) => open.close()).catch(() => {});
  }

  private async wrap(link: HostLink, sessionId: string, script: string, env: Environment, policy: Policy) {
    const id = randomUUID();
    const leave = () => {
      if (--this.users === 0) this.idle = setTimeout(() => this.close(), IDLE_MS).unref();
    };
    this.users++;
    clearTimeout(this.idle);
    const request = { id, script, env, policy, temp: join(this.temps, sessionId), caches: this.caches };
    const wrapped = await link.call('wrap', request).catch((error) => {
      leave();
      throw error;
    });
    return {
      ...wrapped,
      takeRefused: () => link.call('takeRefused', id).catch(() => []),
      release: () =>
        link
          .call('release', id)
          .catch((error) => [`The sandbox could not clean up: ${messageOf(error)}.`])
          .finally(leave),
    };
  }

  private async withWriteLog(enclosure: Enclosure, root: string): Promise<Enclosure> {
    const writes = enclosure.bwrap ? await WriteLog.open() : undefined;
    if (!writes) return enclosure;
    const path = writes.socketPath;
    this.writeLogs.set(writes, root);
    const letGo = () => {
      writes.stopListening();
      setTimeout(() => this.writeLogs.delete(writes), WRITE_LOG_KEPT_MS).unref();
    };
    return {
      ...enclosure,
      writes,
      allWrites: () => [...this.writeLogs].flatMap(([log, workspace]) => (workspace === root ? log : [])),
      // It may lie in a hidden folder.
      command: withStandIns(enclosure.command, [{ path, source: path }]),
      env: { ...enclosure.env, SRT_OBSERVE_SOCK: path },
      release: () => enclosure.release().finally(letGo),
    };
  }

  /** For a script of Spool's own, which needs no workspace. */
  private wrapOwn(link: HostLink, script: string): Promise<Enclosure> {
    const policy = { root: this.empty, mayWrite: false, denyRead: [], hosts: [], readable: [], background: false };
    return this.wrap(link, 'own', script, { HOME: this.empty }, policy);
  }

  /** A failure is not remembered, so that installing what was missing needs no restart. */
  private connect(): Promise<HostLink> {
    const reopen = () => this.open();
    this.link = this.link?.then((link) => (link.isOpen ? link : reopen()), reopen) ?? reopen();
    return this.link;
  }

  private async open(): Promise<HostLink> {
    await this.removeOldScratch();
    const link = new HostLink(this.home, this.empty, await this.processes.reserve());
    try {
      await link.call('start');
      // The programs may be there and yet be refused their namespaces, as in most containers.
      const { command, env, release } = await this.wrapOwn(link, 'true');
      const { code, output } = await this.processes
        .run({ command, env, cwd: '/', timeoutMs: PROBE_MS })
        .finally(release);
      if (code !== 0) throw new Error(output.trim() || 'a trial command did not run in it');
      return link;
    } catch (error) {
      await link.close();
      throw error;
    }
  }

  private async removeOldScratch(): Promise<void> {
    for (const parent of [this.temps, this.caches]) {
      for (const name of await readdir(parent).catch(() => [])) {
        const { mtimeMs } = await stat(join(parent, name));
        if (Date.now() - mtimeMs > SCRATCH_KEPT_MS) await remove(join(parent, name));
      }
    }
  }
}

/** A command may have left files that cannot be removed. They are no reason to fail. */
const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});
