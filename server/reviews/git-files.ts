// Files that no snapshot holds are told apart by their hashes in the person's own repository. Nothing is stored.
import { existsSync, lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { sha256 } from '../store/hash.ts';
import { GitError, gitIn, records } from '../workspace/git.ts';
import { paced } from '../workspace/pace.ts';
import { type Source, snapshotLimits } from '../workspace/snapshots/snapshots.ts';
import { stampOf } from '../workspace/snapshots/tree-listing.ts';
import { Workspace } from '../workspace/workspace.ts';

/** Where to look: in a commit, in what is staged, or in the working tree, with or without its untracked files. */
export type Side = { commit: string } | { staged: true; indexFile?: string | undefined } | { untracked: boolean };

/** `version` changes with the content, and is the same in every clone for a file that git could hash. */
export type GitFiles = Map<string, { version: string; isTracked: boolean }>;

const PATHS_A_CALL = 500;
const SUBMODULE_MODE = '160000';
const INDEX_ENTRY = /\d+ \w+ \d\t([^\0]+)\0 {2}ctime: (\d+):(\d+)\n.*\n.*\n.*\n {2}size: (\d+)/g;

const hashes = new LRUCache<string, string>({ max: 10_000 });
const picks = new LRUCache<string, string[]>({ maxSize: 10_000, sizeCalculation: ({ length }) => length + 100 });

const pathOf = (record: string): string => record.slice(record.indexOf('\t') + 1);

/** A folder that is no repository, a submodule's commit that was never fetched, and a file that cannot be read. */
const NOTHING_THERE = /not a git repository|invalid gitfile|not a tree object|could not open|Unable to hash/i;

const ask = (...call: Parameters<typeof gitIn>): Promise<Buffer> =>
  gitIn(...call).catch((error) => {
    if (error instanceof GitError && NOTHING_THERE.test(error.message)) return Buffer.of();
    throw error;
  });

/** The records of a listing that are wanted, or are submodules. */
async function pick(listing: Buffer, isWanted: (path: string) => boolean, choice: string | undefined) {
  const key = choice && choice + sha256(listing);
  const known = key && picks.get(key);
  if (known) return known;
  const picked: string[] = [];
  await paced(records(listing), (record) => {
    if (record.startsWith(SUBMODULE_MODE) || isWanted(pathOf(record))) picked.push(record);
  });
  if (key) picks.set(key, picked);
  return picked;
}

/**
 * The files that `isWanted` picks, those of submodules included. `choice` stands for `isWanted`, so that a listing
 * that has not changed is not gone through again.
 */
export async function gitFiles(
  root: string,
  side: Side,
  isWanted: (path: string) => boolean,
  choice?: string,
): Promise<GitFiles> {
  const files: GitFiles = new Map();
  const submodules = new Map<string, string>();
  const env = 'staged' in side && side.indexFile ? { GIT_INDEX_FILE: side.indexFile } : undefined;
  const listing = await ask(root, 'commit' in side ? ['ls-tree', '-rz', side.commit] : ['ls-files', '-sz'], { env });
  await paced(await pick(listing, isWanted, choice), (record) => {
    const version = record.match(/\w{40,}/)?.[0] ?? '';
    if (record.startsWith(SUBMODULE_MODE)) submodules.set(pathOf(record), version);
    else files.set(pathOf(record), { version, isTracked: true });
  });
  if ('untracked' in side) {
    const others = side.untracked ? records(await ask(root, ['ls-files', '-z', '--others', '--exclude-standard'])) : [];
    await paced(others, (path) => isWanted(path) && files.set(path, { version: '', isTracked: false }));
    await followEdits(root, files);
  }
  for (const [folder, commit] of submodules) {
    if (!existsSync(join(root, folder, '.git'))) {
      if (isWanted(folder)) files.set(folder, { version: commit, isTracked: true });
      continue;
    }
    const within = 'untracked' in side ? side : { commit };
    const found = await gitFiles(
      join(root, folder),
      within,
      (path) => isWanted(`${folder}/${path}`),
      choice && `${choice}/${folder}`,
    );
    for (const [path, file] of found) files.set(`${folder}/${path}`, file);
  }
  return files;
}

/** Corrects what is staged to what is on disk. A file that is as git last saw it is not read. */
async function followEdits(root: string, files: GitFiles): Promise<void> {
  const all = [...files];
  for (let at = 0; at < all.length; at += PATHS_A_CALL) {
    const batch = all.slice(at, at + PATHS_A_CALL);
    const listing = await ask(root, ['ls-files', '-sz', '--debug', '--', ...batch.map(([path]) => path)]);
    const entries = [...listing.toString().matchAll(INDEX_ENTRY)];
    const lastSeen = new Map(entries.map(([, path, seconds, nanos, size]) => [path, `${seconds} ${nanos} ${size}`]));
    for (const [path, file] of batch) {
      const absolute = join(root, path);
      const stats = existsSync(join(absolute, '../')) && lstatSync(absolute, { bigint: true, throwIfNoEntry: false });
      if (!stats) files.delete(path);
      else if (
        lastSeen.get(path) !== `${stats.ctimeNs / 10n ** 9n} ${stats.ctimeNs % 10n ** 9n} ${stats.size % 2n ** 32n}`
      ) {
        file.version = await versionOnDisk(root, path, lstatSync(absolute));
      }
    }
  }
}

/** As git would stage it, with its line endings converted. */
async function versionOnDisk(root: string, path: string, stats: Stats): Promise<string> {
  const stamp = stampOf(stats);
  if (!stats.isFile() || stats.size > snapshotLimits.fileBytes) return stamp;
  const name = `${stamp} ${root}/${path}`;
  const version = hashes.get(name) ?? ((await ask(root, ['hash-object', '--', path])).toString().trim() || stamp);
  hashes.set(name, version);
  return version;
}

/** The tracked files that `deny_read` hides, each as its path and version. */
export async function trackedAndDenied({ root, denyRead }: Source, side: Side): Promise<[string, string][]> {
  const sight = new Workspace(root, { denyRead, hidden: [] });
  const files = await gitFiles(
    root,
    'untracked' in side ? { untracked: false } : side,
    (path) => !sight.shows(path),
    JSON.stringify(denyRead),
  );
  return [...files].map(([path, { version }]) => [path, version]);
}
