import { SpoolError } from '../contract/errors.ts';
import type { ReviewRequest } from '../contract/reviews.ts';
import { askGit, resolveCommit } from '../workspace/git.ts';

const USUAL_DEFAULTS = ['main', 'master', 'trunk', 'develop'];
const REMOTE = 'refs/remotes/origin/';

/** What a change is measured from. With no commit, everything is new. */
export interface Base {
  commit?: string | undefined;
  name: string;
  warning?: string;
}

/** The remote's and the local copy of the default branch: the one that the remote names, or else a usual one. */
async function defaultBranch(root: string): Promise<string[]> {
  const named = (await askGit(root, ['symbolic-ref', '--quiet', `${REMOTE}HEAD`]))?.slice(REMOTE.length);
  const candidates = [...(named ? [named] : []), ...USUAL_DEFAULTS].map((name) => [
    REMOTE + name,
    `refs/heads/${name}`,
  ]);
  const refs = (await askGit(root, ['for-each-ref', '--format=%(refname)', ...candidates.flat()]))?.split('\n') ?? [];
  return candidates.map((copies) => copies.filter((ref) => refs.includes(ref))).find(({ length }) => length > 0) ?? [];
}

/** The nearest commit that `tip` shares with any of `refs`. */
async function forkPoint(root: string, tip: string, refs: string[]): Promise<Base> {
  const name = refs[0]?.replace(/^refs\/(heads|remotes)\//, '') ?? '';
  const commit = await askGit(root, ['merge-base', '--end-of-options', tip, ...refs]);
  if (commit) return { commit, name };
  throw new SpoolError(
    'invalid_request',
    `The change has no commit in common with ${name}.`,
    'In a shallow clone, run `git fetch --unshallow`. Otherwise name another branch with --base.',
  );
}

/** CI checks out one commit by default. Its change would look empty, and pass. */
async function requireWholeClone(root: string): Promise<void> {
  if ((await askGit(root, ['rev-parse', '--is-shallow-repository'])) !== 'true') return;
  throw new SpoolError(
    'invalid_request',
    'This clone is shallow and lacks the default branch, so the change cannot be told.',
    'Fetch all branches and their history (`fetch-depth: 0` on GitHub Actions), or give --base.',
  );
}

/** Elsewhere every file would count as new, and a home folder would be sent to the model whole. */
export async function requireRepository(root: string): Promise<void> {
  if (await askGit(root, ['rev-parse', '--git-dir'])) return;
  throw new SpoolError(
    'not_a_repository',
    `${root} is in no git repository, so it has no change to review.`,
    'Go to a repository, or run `git init` to review every file here. `spool verify` needs none.',
  );
}

export async function findBase(root: string, { commit, base, staged }: ReviewRequest): Promise<Base> {
  const head = commit ?? 'HEAD';
  const tip = await resolveCommit(root, head);
  if (base !== undefined && !(await resolveCommit(root, base))) {
    throw new SpoolError(
      'invalid_request',
      `"${base}" is not a commit in ${root}.`,
      'Give --base a branch, a tag or a commit.',
    );
  }
  if (!tip) return { name: head };
  if (base !== undefined) return forkPoint(root, tip, [base]);
  if (staged) return { commit: tip, name: head };

  const copies = await defaultBranch(root);
  if (copies.length === 0) await requireWholeClone(root);
  // On the default branch itself, the change is what has not been pushed.
  const own =
    copies.length > 1 &&
    (await askGit(root, ['rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', head]));
  const others = copies.filter((ref) => ref !== own);
  const warning = 'No default branch was found, so earlier commits are not reviewed. Name it with --base.';
  const found = others.length > 0 ? await forkPoint(root, tip, others) : { commit: tip, name: head, warning };
  if (commit === undefined || found.commit !== tip) return found;
  // A commit that is on the default branch already stands for its own change.
  const parent = await resolveCommit(root, `${tip}^`);
  return { ...found, commit: parent, name: 'its parent' };
}
