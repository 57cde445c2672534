import { lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { holds, realPathSoFar } from '../paths.ts';

// Shells and other programs replace their secret files in the home folder all day, and each time a mount on the file
// would be gone. So a command sees a copy of such a folder's list of names, which nothing outside can change.

export interface FolderCopy {
  folder: string;
  /** Without the secrets. Each is mounted from the real folder, unless it is a link. */
  entries: { path: string; linksTo: string | undefined }[];
}

/** Each costs a mount. */
const MOST_ENTRIES = 300;

/** Of the folders that hold a secret file, outermost first. Nothing in `spared` is copied. */
export function copiesOfFolders(secrets: string[], spared: string[]): FolderCopy[] {
  const real = new Set(secrets.map((path) => realPathSoFar(path)));
  const folders = secrets
    .filter(
      (path) => !spared.some((place) => holds(place, path)) && statSync(path, { throwIfNoEntry: false })?.isFile(),
    )
    .flatMap((path) => [realPathSoFar(dirname(path)), dirname(realPathSoFar(path))])
    .filter((folder) => folder !== '/' && ![...spared, ...real].some((place) => holds(place, folder)));
  return [...new Set(folders)].sort().flatMap((folder) => {
    try {
      const paths = readdirSync(folder).map((name) => join(folder, name));
      if (paths.length > MOST_ENTRIES) return [];
      return { folder, entries: paths.filter((path) => !real.has(path)).flatMap(entryOf) };
    } catch {
      return [];
    }
  });
}

/** The real paths that someone outside could still replace under a command. */
export function stillReplaceable(paths: string[], copies: FolderCopy[]): string[] {
  const copied = copies.map(({ folder }) => folder);
  const places = paths.flatMap((path) => [join(realPathSoFar(dirname(path)), basename(path)), realPathSoFar(path)]);
  return [...new Set([...places, ...copied])].filter((path) => !copied.includes(dirname(path)));
}

function entryOf(path: string): FolderCopy['entries'] {
  try {
    return [{ path, linksTo: lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined }];
  } catch {
    // It has just gone, or is a mount that has lost its server.
    return [];
  }
}
