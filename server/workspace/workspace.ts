import { existsSync, type Stats, statSync } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { dirname, join, relative, resolve } from 'node:path';
import { type DenyRule, denyRule } from './deny-read.ts';
import { isPlaceholder, leavesRoot, realPathSoFar } from './paths.ts';

/** A path that the workspace refuses. The message is for the model. */
export class PathError extends Error {}

/** Where a regular file or a folder that tools may see is, or would be. */
export interface Place {
  /** Its real path from the root, which is itself ".". Absolute if it is outside. */
  path: string;
  absolute: string;
  stats: Stats | undefined;
  isOutside: boolean;
}

export interface Entry extends Place {
  stats: Stats;
}

export interface Blinds {
  denyRead: string[];
  /** Real paths of folders that stay out of sight even when they lie inside the root. */
  hidden: string[];
}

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

  /** Where a path that the model wrote leads, whether or not anything is there. Throws a PathError. */
  locate(path: string, { anywhere = false } = {}): Place {
    const written = resolve(this.root, path);
    const absolute = realPathSoFar(written);
    const real = this.fromRoot(absolute);
    const isOutside = leavesRoot(real);
    if (isOutside && !anywhere) {
      throw new PathError('That path leads outside the workspace. Use a path inside it, relative to its root.');
    }
    // A missing path is judged too, so that a refusal never tells what exists.
    const stats = existsSync(absolute) && !isPlaceholder(absolute) ? statSync(absolute) : undefined;
    const names = [real, this.fromRoot(written)].filter((name) => isOutside || !leavesRoot(name));
    if (names.some((name) => !this.shows(name, stats?.isDirectory()))) {
      throw new PathError("That path is off limits (deny_read, .git or Spool's own state). Carry on without it.");
    }
    if (stats && !stats.isDirectory() && !stats.isFile()) {
      throw new PathError(`${real} is a pipe, socket or device. Only regular files and folders can be used.`);
    }
    return { path: isOutside ? absolute : real, absolute, stats, isOutside };
  }

  /** The same for what must exist. Also throws the file system's own error. */
  find(path: string, options?: { anywhere: boolean }): Entry {
    const place = this.locate(path, options);
    if (isPlaceholder(place.absolute)) throw new PathError(`${place.path} does not exist.`);
    return { ...place, stats: place.stats ?? statSync(place.absolute) };
  }

  /** The names in a folder that `find` would accept, in no order. A folder's ends in a slash. */
  async *names(folder: Entry): AsyncGenerator<string> {
    for await (const child of await opendir(folder.absolute, { bufferSize: 256 })) {
      const path = join(folder.path, child.name);
      if (isPlaceholder(join(folder.absolute, child.name))) continue;
      const kind = child.isFile() || child.isDirectory() ? child : this.targetOf(path);
      if (kind && this.shows(path, kind.isDirectory())) yield kind.isDirectory() ? `${child.name}/` : child.name;
    }
  }

  fromRoot(absolute: string): string {
    return relative(this.root, absolute) || '.';
  }

  private targetOf(link: string): Stats | undefined {
    try {
      return this.locate(link).stats;
    } catch {
      return undefined;
    }
  }

  private showsFolder(path: string): boolean {
    const visible = this.visibleFolders.get(path) ?? this.shows(path, true);
    this.visibleFolders.set(path, visible);
    return visible;
  }
}
