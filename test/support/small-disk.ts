import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { DaemonFile } from '../../server/contract/daemon.ts';
import { program, TestSpool } from './spool.ts';

const OWN_MOUNTS = ['--user', '--map-root-user', '--mount'];

export const canMountDisk = spawnSync('unshare', [...OWN_MOUNTS, 'mount', '-t', 'tmpfs', 'disk', '/tmp']).status === 0;

/** Its state folder is a small disk that really fills. Only its own processes have that mounted. */
export class SpoolOnSmallDisk extends TestSpool {
  private holder = 0;

  /** The state folder, as the test reaches it. */
  get disk(): string {
    return `/proc/${this.holder}/root${this.home}`;
  }

  override get daemon(): DaemonFile {
    return JSON.parse(readFileSync(join(this.disk, 'daemon.json'), 'utf8'));
  }

  /** Rejects with what the daemon says, if it ends instead. */
  override async start(): Promise<this> {
    if (!this.holder) await this.mount();
    const enter = [`--target=${this.holder}`, '--user', '--mount', '--preserve-credentials'];
    const child = spawn('nsenter', [...enter, process.execPath, program, 'daemon', 'run', '--json'], { env: this.env });
    onTestFinished(() => void child.kill('SIGKILL'));
    const ended = once(child, 'exit');
    const { error } = JSON.parse(`${await once(child.stdout, 'data')}`);
    if (!error) return this;
    await ended;
    throw new Error(error.message);
  }

  fill(spareBytes = 0): void {
    this.makeRoom();
    const { bavail, bsize } = statfsSync(this.disk);
    writeFileSync(join(this.disk, 'filler'), Buffer.alloc(bavail * bsize - spareBytes));
  }

  makeRoom(): void {
    rmSync(join(this.disk, 'filler'), { force: true });
  }

  private async mount(): Promise<void> {
    const script = 'mount -t tmpfs -o size=32m disk "$0" && echo mounted && read never';
    const holder = spawn('unshare', [...OWN_MOUNTS, 'sh', '-c', script, this.home]);
    onTestFinished(() => void holder.kill('SIGKILL'));
    await once(holder.stdout, 'data');
    this.holder = holder.pid ?? 0;
    writeFileSync(join(this.disk, 'config.toml'), readFileSync(join(this.home, 'config.toml')));
  }
}
