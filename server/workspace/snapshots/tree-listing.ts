import { accessSync, constants, existsSync, lstatSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { GitError, git, gitIn } from '../git.ts';
import type { ObjectStore } from './object-store.ts';

const LISTING_BYTES = 64 * 1024 * 1024;

/**
 * Asks git for the names in a folder, by that folder's own repository if it has one, and with the
 * person's own ignore rules. Null if there are too many to list in time.
 */
export async function listFolder(
  store: ObjectStore,
  folder: string,
  which: string[],
  timeoutMs: number,
): Promise<Buffer | null> {
  const flags = ['-z', '--exclude-standard', ...which];
  const options = { timeoutMs, maxBytes: LISTING_BYTES };
  const wasStopped = (error: unknown) => error instanceof GitError && error.status === null;
  const asPlainFolder = () =>
    git(['-C', folder, `--git-dir=${store.folder}`, `--work-tree=${folder}`, 'ls-files', ...flags], options);
  try {
    if (!existsSync(join(folder, '.git'))) return await asPlainFolder();
    return await gitIn(folder, ['ls-files', ...flags], options).catch((error) => {
      if (wasStopped(error)) throw error;
      // A `.git` that is empty, damaged or points nowhere.
      return asPlainFolder();
    });
  } catch (error) {
    if (wasStopped(error)) return null;
    throw error;
  }
}

/** Looks at paths as git does: what lies behind a symlink does not exist. Good for one pass. */
export class Lookout {
  private readonly realFolders = new Map([['.', true]]);

  constructor(private readonly root: string) {}

  stats(path: string): Stats | 'absent' | 'unreadable' {
    try {
      if (!this.isRealFolder(dirname(path))) return 'absent';
      const stats = lstatSync(`${this.root}/${path}`, { throwIfNoEntry: false });
      // A name that is not UTF-8 was changed by decoding it, so it is not found.
      if (!stats) return path.includes('\uFFFD') ? 'unreadable' : 'absent';
      const surelyReadable = stats.uid === process.getuid?.() && stats.mode & 0o400;
      if (!surelyReadable && !stats.isSymbolicLink()) accessSync(`${this.root}/${path}`, constants.R_OK);
      return stats;
    } catch {
      return 'unreadable';
    }
  }

  private isRealFolder(path: string): boolean {
    let real = this.realFolders.get(path);
    if (real === undefined) {
      real =
        this.isRealFolder(dirname(path)) &&
        Boolean(lstatSync(`${this.root}/${path}`, { throwIfNoEntry: false })?.isDirectory());
      this.realFolders.set(path, real);
    }
    return real;
  }
}

/** A file's permissions, if it is private or read-only. */
export const restrictionsOf = ({ mode }: Stats): number | undefined =>
  (mode & 0o644) === 0o644 ? undefined : mode & 0o777;

/** Differs after any change to a file, down to the file system's own tick. */
export function stampOf(stats: Stats | string): string {
  if (typeof stats === 'string') return stats;
  return stats.isDirectory() ? 'folder' : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}`;
}
