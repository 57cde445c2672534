import type { Stats } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError, records, terminated } from '../git.ts';
import { paced } from '../pace.ts';
import type { ObjectStore } from './object-store.ts';
import type { FileMode, SnapshotLimits, Version } from './snapshot-types.ts';
import { Lookout, restrictionsOf } from './tree-listing.ts';

/** Stores some files of a workspace. A path where there is no file, or a folder, gives null. */
export async function storeFiles(
  store: ObjectStore,
  root: string,
  paths: string[],
  { fileBytes }: SnapshotLimits,
): Promise<Map<string, Version | null>> {
  const versions = new Map<string, Version | null>();
  const present = new Map<string, Stats>();
  const lookout = new Lookout(root);
  await paced(paths, (path) => {
    const stats = lookout.stats(path);
    if (stats === 'unreadable') return;
    if (stats === 'absent' || stats.isDirectory()) versions.set(path, null);
    else if ((stats.isFile() || stats.isSymbolicLink()) && stats.size <= fileBytes) present.set(path, stats);
  });
  if (present.size === 0) return versions;
  const listing = await store.withScratch(async (folder) => {
    const place = { workTree: root, index: join(folder, 'index') };
    const input = terminated([...present.keys()]);
    await store.git(['update-index', '--add', '--remove', '-z', '--stdin'], { ...place, input });
    return store.git(['ls-files', '--stage', '-z'], place);
  });
  await paced(records(listing), (record) => {
    const path = record.slice(50);
    const stats = present.get(path);
    const permissions = stats && restrictionsOf(stats);
    versions.set(path, {
      mode: record.slice(0, 6) as FileMode,
      blob: record.slice(7, 47),
      ...(permissions && { permissions }),
    });
  });
  return versions;
}

/** Merges the contents of ours, the base and theirs by line. Null if they collide, or are not text. */
export function storeMerged(store: ObjectStore, sides: Buffer[]): Promise<string | null> {
  return store.withScratch(async (folder) => {
    const files = sides.map((_, index) => join(folder, String(index)));
    await Promise.all(sides.map((content, index) => writeFile(join(folder, String(index)), content)));
    const input = await store.git(['merge-file', '--stdout', ...files]).catch((error) => {
      if (!(error instanceof GitError)) throw error;
    });
    if (!input) return null;
    return (await store.git(['hash-object', '-w', '--no-filters', '--stdin'], { input })).toString().trim();
  });
}
