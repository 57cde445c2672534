import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import type { ReviewRequest } from '../contract/reviews.ts';
import { askGit, resolveCommit } from '../workspace/git.ts';
import { paced } from '../workspace/snapshots/pace.ts';
import { Workspace } from '../workspace/workspace.ts';
import type { Subject } from './subject.ts';

/** More than this are taken to have changed, without asking. */
const MOST_ASKED_ABOUT = 1000;

const INDEX_ENTRY = /(\d+) (\w+) \d\t([^\0]+)\0.*\n {2}mtime: (\d+):.*\n.*\n.*\n {2}size: (\d+)/g;
const SUBMODULE_MODE = '160000';

async function blobsIn(root: string, commit: string | undefined, paths: string[]): Promise<Map<string, string>> {
  const listing = (commit && (await askGit(root, ['ls-tree', '-z', commit, '--', ...paths]))) ?? '';
  return new Map([...listing.matchAll(/\d+ \w+ (\w+)\t([^\0]+)\0/g)].map(([, blob = '', path = '']) => [path, blob]));
}

/** What is staged for each path. In the working tree, only where the file is still as git last saw it. */
async function blobsInIndex(root: string, paths: string[], staged: boolean): Promise<Map<string, string>> {
  const listing = (await askGit(root, ['ls-files', '--stage', '--debug', '-z', '--', ...paths])) ?? '';
  const blobs = new Map<string, string>();
  for (const [, mode, blob = '', path = '', seconds, size] of listing.matchAll(INDEX_ENTRY)) {
    const stats =
      staged || mode === SUBMODULE_MODE ? undefined : lstatSync(join(root, path), { throwIfNoEntry: false });
    const isEdited = stats && `${Math.floor(stats.mtimeMs / 1000)} ${stats.size % 2 ** 32}` !== `${seconds} ${size}`;
    if (!isEdited) blobs.set(path, blob);
  }
  return blobs;
}

/**
 * The changed files that are in no snapshot, so that a review can name them. Git's own records say whether
 * they changed, and none is read.
 */
export async function unseenChanges(subject: Subject, base: string | undefined, { commit, staged }: ReviewRequest) {
  const { workspace: root, denyRead, snapshot } = subject;
  const head = commit && (await resolveCommit(root, commit));
  const others = staged ? [] : ['--others', '--exclude-standard'];
  const listing = await askGit(
    root,
    head ? ['ls-tree', '-r', '-z', '--name-only', head] : ['ls-files', '-z', '--cached', ...others],
  );
  const workspace = new Workspace(root, { denyRead, hidden: [] });
  const denied: string[] = [];
  await paced(listing?.split('\0') ?? [], (path) => path && !workspace.shows(path) && denied.push(path));
  const leftOut = snapshot.leftOut.map(({ path }) => path);

  const paths = [...denied, ...leftOut].slice(0, MOST_ASKED_ABOUT);
  if (paths.length === 0) return { denied, leftOut };
  const before = await blobsIn(root, base, paths);
  const after = await (head ? blobsIn(root, head, paths) : blobsInIndex(root, paths, staged ?? false));
  const hasChanged = (path: string) => !after.has(path) || before.get(path) !== after.get(path);
  return { denied: denied.filter(hasChanged), leftOut: leftOut.filter(hasChanged) };
}
