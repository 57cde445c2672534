import { type Dirent, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, rmdirSync } from 'node:fs';
import { basename, dirname, join, posix, resolve } from 'node:path';

/** Files at the root that decide what Spool does, so that a model changes them only with a person's leave. */
export const PROJECT_FILES = ['spool.toml', 'spool.dismissed.toml'];

/** While a command runs, an empty folder holds the place of a missing project file. */
export const isPlaceholder = (path: string): boolean =>
  PROJECT_FILES.includes(basename(path)) &&
  existsSync(path) &&
  lstatSync(path).isDirectory() &&
  readdirSync(path).length === 0;

/** Makes way for the real file. */
export function removePlaceholder(path: string): void {
  try {
    rmdirSync(path);
  } catch {
    // There is none, or it is the person's own file.
  }
}

export const MAX_LINKS = 40;

/** Of absolute paths. A folder is within itself. */
export const holds = (folder: string, path: string): boolean => `${path}/`.startsWith(join(folder, '/'));

export const anyHolds = (folders: string[], path: string): boolean =>
  folders.some((folder) => path.startsWith(folder) && holds(folder, path));

/** What cannot be read, or has just gone, is empty to a command too. */
export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Where a path leads, as far as it exists. A link to a missing file leads to where that file would be. */
export function realPathSoFar(path: string, budget = { links: MAX_LINKS }): string {
  try {
    return realpathSync.native(path);
  } catch {
    const place = join(realPathSoFar(dirname(path), budget), basename(path));
    const target = linkTarget(place);
    return target && budget.links-- > 0 ? realPathSoFar(resolve(dirname(place), target), budget) : place;
  }
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** The first few of a list of paths, for a sentence. */
export const some = (paths: string[], most = 10): string =>
  paths.slice(0, most).join(', ') + (paths.length > most ? ` and ${paths.length - most} more` : '');

export const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);

/** Of a path that is meant from a workspace's root. It goes by the text alone. */
export const leavesRoot = (path: string): boolean => /^(\/|\.\.(\/|$))/.test(posix.normalize(path));
