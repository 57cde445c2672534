import { records } from '../git.ts';
import { paced } from '../pace.ts';
import type { Workspace } from '../workspace.ts';
import type { LeftOut, SnapshotLimits } from './snapshot-types.ts';
import { Lookout, restrictionsOf, stampOf } from './tree-listing.ts';

/** Git compares whole seconds, and some file systems keep only even ones. */
export const UNSETTLED_MS = 2000;

export interface NewFile {
  path: string;
  size: number;
  stamp: string;
}

/** A path whose change git would not report: it is left out, missing, or changed too recently. */
export interface Watch {
  stamp: string;
  /** From then on git can tell by itself. */
  until: number;
}

export interface Known {
  /** The paths in the private index. The survey uses this set up. */
  held: Set<string>;
  /** Those of them that must be read again. */
  stale: Set<string>;
  /** Whether to look at the others too, because nothing is remembered of them. */
  thorough: boolean;
  /** Whether the last snapshot was at its limits. */
  full: boolean;
}

/** Works out what a private index must gain and lose to match the working tree. */
export class Survey {
  readonly folders: string[] = [];
  readonly leftOut: LeftOut[] = [];
  readonly watches = new Map<string, Watch>();
  readonly permissions = new Map<string, number>();
  readonly dropped: string[] = [];
  added: NewFile[] = [];
  private readonly unchanged: string[] = [];
  private readonly lookout: Lookout;
  private readonly startedAt = Date.now();

  constructor(
    private readonly workspace: Workspace,
    private readonly limits: SnapshotLimits,
    private readonly known: Known,
    private readonly list: (folder: string) => Promise<Buffer | null>,
  ) {
    this.lookout = new Lookout(workspace.root);
  }

  async run(): Promise<this> {
    await this.visit('.');
    for (const path of this.known.held) this.dropped.push(path);
    await this.fitLimits();
    return this;
  }

  leaveOut(path: string, reason: LeftOut['reason'], stamp: string): void {
    this.leftOut.push({ path, reason, stamp });
    this.watches.set(path, { stamp, until: Infinity });
  }

  private async visit(folder: string): Promise<void> {
    this.folders.push(folder);
    const listing = await this.list(folder);
    if (!listing) return this.leaveOut(folder, 'time', 'folder');
    const prefix = folder === '.' ? '' : `${folder}/`;
    const repositories: string[] = [];
    let previous = '';
    await paced(records(listing), (name) => {
      // A file in conflict is listed once for each side.
      if (name !== previous) this.consider(prefix + name.replace(/\/$/, ''), repositories);
      previous = name;
    });
    for (const repository of repositories) await this.visit(repository);
  }

  private consider(path: string, repositories: string[]): void {
    const { held, stale, thorough } = this.known;
    const isCurrent = !stale.has(path) && held.delete(path);
    if (isCurrent) this.unchanged.push(path);
    if (isCurrent ? !thorough : !this.workspace.shows(path)) return;
    const stats = this.lookout.stats(path);
    const stamp = stampOf(stats);
    if (stats === 'unreadable') this.leaveOut(path, 'unreadable', stamp);
    else if (stats === 'absent' || !(stats.isFile() || stats.isSymbolicLink())) {
      this.watches.set(path, { stamp, until: Infinity });
      if (stamp === 'folder' && this.isRepository(path)) repositories.push(path);
    } else if (stats.size > this.limits.fileBytes) this.leaveOut(path, 'file_size', stamp);
    else {
      const until = stats.ctimeMs + UNSETTLED_MS;
      if (until > this.startedAt) this.watches.set(path, { stamp, until });
      const permissions = restrictionsOf(stats);
      if (permissions) this.permissions.set(path, permissions);
      if (!isCurrent) this.added.push({ path, size: stats.size, stamp });
    }
  }

  /** A listed folder is a submodule or a nested repository, or else has taken the place of a tracked file. */
  private isRepository(path: string): boolean {
    const stamp = stampOf(this.lookout.stats(`${path}/.git`));
    this.watches.set(`${path}/.git`, { stamp, until: Infinity });
    return stamp !== 'absent' && this.workspace.shows(path, true) && !this.folders.includes(path);
  }

  /** Over a limit, the smallest files go in, since those are the ones that people write. */
  private async fitLimits(): Promise<void> {
    const { fileBytes, totalBytes, files } = this.limits;
    const addedBytes = this.added.reduce((sum, { size }) => sum + size, 0);
    let bytesLeft = totalBytes;
    let filesLeft = files - this.unchanged.length;
    // Weighing the whole tree is slow, so it is done only when much is new.
    if (addedBytes > fileBytes || this.known.full) {
      await paced(this.unchanged, (path) => {
        const stats = this.lookout.stats(path);
        if (typeof stats !== 'string') bytesLeft -= stats.size;
      });
    }
    if (addedBytes <= bytesLeft && this.added.length <= filesLeft) return;
    const fitting = new Set<NewFile>();
    const smallestFirst = [...this.added].sort((a, b) => a.size - b.size);
    await paced(smallestFirst, (file) => {
      bytesLeft -= file.size;
      if (bytesLeft >= 0 && filesLeft-- > 0) fitting.add(file);
      else this.leaveOut(file.path, 'total_size', file.stamp);
    });
    this.added = this.added.filter((file) => fitting.has(file));
  }
}
