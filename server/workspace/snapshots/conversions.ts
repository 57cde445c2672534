import { GitError, gitIn, records, terminated } from '../git.ts';
import type { TreeChange } from './snapshot-types.ts';

/**
 * Snapshots hold bytes as they are, so a file that a checkout converts (line endings, LFS) always differs from
 * its commit. Of the changes from `commit` to the working tree, this gives those that git would show too.
 */
export async function withoutConversions(root: string, commit: string, changes: TreeChange[]): Promise<TreeChange[]> {
  const suspects = changes.filter(
    ({ path, before, after }) => after && before?.mode === after.mode && after.mode !== '120000' && !/^"|\n/.test(path),
  );
  if (suspects.length === 0) return changes;
  const paths = suspects.map(({ path }) => path);
  try {
    const [hashes, filtered] = await Promise.all([
      gitIn(root, ['hash-object', '--stdin-paths'], { input: terminated(paths, '\n') }),
      untouchedSinceFiltered(root, commit, paths),
    ]);
    const asAdded = hashes.toString().split('\n');
    const same = new Set(suspects.filter(({ path, before }, at) => asAdded[at] === before?.blob || filtered.has(path)));
    return changes.filter((change) => !same.has(change));
  } catch (error) {
    // A file has gone meanwhile. Showing too much is the safe side.
    if (error instanceof GitError) return changes;
    throw error;
  }
}

/** A filter is a program, and is not run. The person's index tells whether its output was touched since. */
async function untouchedSinceFiltered(root: string, commit: string, paths: string[]): Promise<Set<string>> {
  const answer = await gitIn(root, ['check-attr', '-z', '--stdin', 'filter'], { input: terminated(paths) });
  const fields = [...records(answer)];
  const filtered = new Set(paths.filter((_, at) => fields[at * 3 + 2] === 'lfs'));
  if (filtered.size === 0) return filtered;
  const tracked = new Set(records(await gitIn(root, ['ls-files', '-z', '-v'])));
  const differing = new Set(
    records(await gitIn(root, ['diff-index', '-z', '--name-only', '--ignore-submodules', commit])),
  );
  // H is a file of this repository that git has not been told to overlook.
  return new Set([...filtered].filter((path) => tracked.has(`H ${path}`) && !differing.has(path)));
}
