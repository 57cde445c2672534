import {
  chmod,
  constants,
  copyFile,
  lstat,
  mkdir,
  readdir,
  readlink,
  rename,
  rm,
  rmdir,
  symlink,
} from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { sha256 } from '../../store/hash.ts';
import { paced } from '../pace.ts';
import { ancestorsOf, type TreeChange, type Version } from './snapshot-types.ts';
import type { Snapshots } from './snapshots.ts';
import { Lookout } from './tree-listing.ts';
import { changeOf } from './tree-reader.ts';

/** The files that cannot be made, because something that stays is where they or their folders would go. */
export async function obstructed(root: string, changes: TreeChange[]): Promise<string[]> {
  const leaving = new Set(changes.filter(({ after }) => !after).map(({ path }) => path));
  const lookout = new Lookout(root);
  const isFolder = (path: string) => {
    const stats = lookout.stats(path);
    return typeof stats === 'string' ? undefined : stats.isDirectory();
  };
  const blocked: string[] = [];
  const folders: string[] = [];
  await paced(changes, ({ path, before }) => {
    if (before) return;
    if (ancestorsOf(path).some((above) => isFolder(above) === false && !leaving.has(above))) blocked.push(path);
    else if (isFolder(path)) folders.push(path);
  });
  const empties = async (folder: string): Promise<boolean> => {
    for (const child of await readdir(join(root, folder), { withFileTypes: true })) {
      const path = join(folder, child.name);
      if (!(child.isDirectory() ? await empties(path) : leaving.has(path))) return false;
    }
    return true;
  };
  for (const folder of folders) if (!(await empties(folder))) blocked.push(folder);
  return blocked;
}

export interface Restoring {
  root: string;
  changes: TreeChange[];
  /** A folder that is left empty goes too, unless it is older than this. */
  foldersSince: number;
  /** Called once every new content is at hand, just before the first write. It may throw. */
  lastCheck?(): Promise<void>;
}

/** Makes the changes in a workspace, each file in one step. If one fails, the others are taken back. */
export async function restore(snapshots: Snapshots, restoring: Restoring): Promise<void> {
  const done: TreeChange[] = [];
  try {
    await apply(snapshots, restoring, done);
  } catch (error) {
    const changes = done.map(({ path, before, after }) => changeOf(path, after, before));
    if (done.length > 0) await apply(snapshots, { root: restoring.root, changes, foldersSince: Infinity }, []);
    throw error;
  }
}

function apply(snapshots: Snapshots, { root, changes, foldersSince, lastCheck }: Restoring, done: TreeChange[]) {
  const entries = changes.flatMap(({ path, after }) => (after ? [{ ...after, path }] : []));
  return snapshots.withFiles(entries, async (source) => {
    await lastCheck?.();
    const removals = changes.filter(({ after }) => !after);
    for (const change of removals) {
      await rm(join(root, change.path), { force: true });
      done.push(change);
    }
    for (const change of changes) {
      if (!change.after) continue;
      await put(join(source, change.path), join(root, change.path), change.after, change.before);
      done.push(change);
    }
    // The longest first, so that a folder comes before the one above it.
    const folders = [...new Set(removals.flatMap(({ path }) => ancestorsOf(path)))].sort((a, b) => b.length - a.length);
    for (const folder of folders) await removeIfEmpty(join(root, folder), foldersSince);
  });
}

async function put(source: string, target: string, version: Version, replaced: Version | null): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  const present = await lstat(target).catch(() => undefined);
  // Always the same name, so that the next try clears away one that a crash left.
  const draft = join(dirname(target), `.spool-${sha256(target).slice(0, 16)}.tmp`);
  await rm(draft, { force: true });
  try {
    if (version.mode === '120000') await symlink(await readlink(source, 'buffer'), draft);
    else {
      const keepsItsOwn = present && replaced?.mode === version.mode && !replaced.permissions;
      const usual = keepsItsOwn ? present.mode & 0o7777 : version.mode === '100755' ? 0o755 : 0o644;
      // Set first, so that a private file's copy is private from its first byte.
      await chmod(source, (version.permissions ?? usual) | 0o400);
      await copyFile(source, draft, constants.COPYFILE_EXCL);
    }
    if (present?.isDirectory()) await removeFolders(target);
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Fails rather than remove a file. */
async function removeFolders(folder: string): Promise<void> {
  for (const child of await readdir(folder, { withFileTypes: true })) {
    if (child.isDirectory()) await removeFolders(join(folder, child.name));
  }
  await rmdir(folder);
}

async function removeIfEmpty(folder: string, since: number): Promise<void> {
  const born = (await lstat(folder).catch(() => undefined))?.birthtimeMs;
  if (!born || born >= since) await rmdir(folder).catch(() => {});
}
