import { rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SpoolError } from '../contract/errors.ts';
import { randomId } from '../store/hash.ts';
import { GitError, gitIn, resolveCommit } from './git.ts';

export interface Worktree {
  /** The working tree that it was made from. */
  repository: string;
  root: string;
  branch: string;
}

/** Checks out HEAD on a new branch. It lies beside the repository: inside, the project's own tools would find it. */
export async function addWorktree(repository: string): Promise<Worktree> {
  const head = await resolveCommit(repository, 'HEAD');
  if (!head) {
    throw new SpoolError(
      'not_a_repository',
      `A worktree needs a git repository with a commit, and ${repository} has none.`,
      'Commit the project first, or leave out --worktree.',
    );
  }
  const name = randomId().slice(0, 8);
  const worktree = { repository, root: join(`${repository}.worktrees`, name), branch: `spool/${name}` };
  try {
    await gitIn(repository, ['worktree', 'add', '--no-checkout', '-b', worktree.branch, worktree.root, head]);
    // A step of its own, because config can name a filter for the new branch alone.
    await gitIn(worktree.root, ['read-tree', '--reset', '-u', head]);
    return worktree;
  } catch (error) {
    await removeWorktree(worktree);
    if (!(error instanceof GitError)) throw error;
    const message = `Git could not make a worktree at ${worktree.root}: ${error.message}`;
    throw new SpoolError('conflict', message, 'Remove the cause, or leave out --worktree.');
  }
}

/** For one that nobody has worked in. It removes as much as was made. */
export async function removeWorktree({ repository, root, branch }: Worktree): Promise<void> {
  await gitIn(repository, ['worktree', 'remove', '--force', root]).catch(() => {});
  await gitIn(repository, ['update-ref', '-d', `refs/heads/${branch}`]).catch(() => {});
  await rmdir(dirname(root)).catch(() => {});
}
