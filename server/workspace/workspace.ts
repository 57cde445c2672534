import type { Stats } from 'node:fs';
import { opendir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { type DenyRule, denyRule } from './deny-read.ts';

/** A path that the workspace refuses. The message is for the model. */
export class PathError extends Error {}

/** A regular file or a folder that tools may see. */
export interface Entry {
  /** Its real path from the root, which is itself ".". */
  path: string;
  absolute: string;
  stats: Stats;
}

export interface Blinds {
  denyRead: string[];
  /** Real paths of folders that stay out of sight even when they lie inside the root. */
  hidden: string[];
}

const leavesRoot = (path: string): boolean => path === '..' || path.startsWith('../');

/** What tools can see of a folder: nothing outside it, and nothing that is denied. */
export class Workspace {
  private readonly denies: DenyRule;
  private readonly hidden: Set<string>;
  /** A search asks about the same few folders for thousands of files. */
  private readonly visibleFolders = new Map<string, boolean>();

  /** `root` is a real path. */
  constructor(
    readonly root: string,
    { denyRead, hidden }: Blinds,
  ) {
    // A repository's own folder holds the tokens in remote URLs, and the past content of denied files.
    this.denies = denyRule([...denyRead, '.git']);
    this.hidden = new Set(hidden.map((folder) => this.fromRoot(folder).normalize().toLowerCase()));
  }

  /** Judges a path from the root by its name alone: it follows no link. */
  shows(path: string, isFolder = false): boolean {
    if (path === '.') return !this.hidden.has(path);
    const name = path.normalize();
    return this.showsFolder(dirname(name)) && !this.denies(name, isFolder) && !this.hidden.has(name.toLowerCase());
  }

  /** Follows a path that the model wrote. Throws a PathError, or the file system's own error. */
  async find(path: string): Promise<Entry> {
    const written = resolve(this.root, path);
    // A missing path is judged too, so that a refusal never tells what exists.
    const [absolute, stats] = await Promise.all([realPathSoFar(written), stat(written).catch((error: Error) => error)]);
    const real = this.fromRoot(absolute);
    if (leavesRoot(real)) {
      throw new PathError('That path leads outside the workspace. Use a path inside it, relative to its root.');
    }
    const isFolder = !(stats instanceof Error) && stats.isDirectory();
    if ([real, this.fromRoot(written)].some((name) => !leavesRoot(name) && !this.shows(name, isFolder))) {
      throw new PathError("That path is off limits (deny_read, .git or Spool's own state). Carry on without it.");
    }
    if (stats instanceof Error) throw stats;
    if (!isFolder && !stats.isFile()) {
      throw new PathError(`${real} is a pipe, socket or device. Only regular files and folders can be read.`);
    }
    return { path: real, absolute, stats };
  }

  /** The names in a folder that `find` would accept, in no order. A folder's ends in a slash. */
  async *names(folder: Entry): AsyncGenerator<string> {
    for await (const child of await opendir(folder.absolute, { bufferSize: 256 })) {
      const path = join(folder.path, child.name);
      const plain = child.isFile() || child.isDirectory();
      const kind = plain ? child : (await this.find(path).catch(() => undefined))?.stats;
      if (kind && this.shows(path, kind.isDirectory())) yield kind.isDirectory() ? `${child.name}/` : child.name;
    }
  }

  fromRoot(absolute: string): string {
    return relative(this.root, absolute) || '.';
  }

  private showsFolder(path: string): boolean {
    const visible = this.visibleFolders.get(path) ?? this.shows(path, true);
    this.visibleFolders.set(path, visible);
    return visible;
  }
}

/** Resolves the links in as much of a path as exists. */
function realPathSoFar(path: string): Promise<string> {
  return realpath(path).catch(async () => join(await realPathSoFar(dirname(path)), basename(path)));
}
