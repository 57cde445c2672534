import { SpoolError } from '../contract/errors.ts';
import { askGit, resolveCommit } from '../workspace/git.ts';

const USUAL_DEFAULTS = ['main', 'master', 'trunk', 'develop'];

/** What a change is measured from. With no commit, everything is new. */
export interface Base {
  commit?: string | undefined;
  name: string;
}

/** The default branch as the remote names it, or else by custom. The remote's copy comes first. */
async function defaultBranches(root: string): Promise<string[]> {
  const patterns = [
    'refs/remotes/origin/HEAD',
    ...USUAL_DEFAULTS.flatMap((name) => [`refs/remotes/origin/${name}`, `refs/heads/${name}`]),
  ];
  const [remoteHead, listed = ''] = await Promise.all([
    askGit(root, ['symbolic-ref', '--quiet', 'refs/remotes/origin/HEAD']),
    askGit(root, ['for-each-ref', '--format=%(refname)', ...patterns]),
  ]);
  const refs = listed.split('\n');
  if (remoteHead && refs.includes('refs/remotes/origin/HEAD')) return [remoteHead];
  return patterns.filter((ref) => refs.includes(ref)).slice(0, 1);
}

/** Where `head` left `base`, or else the default branch. */
export async function findBase(root: string, head: string, base: string | undefined): Promise<Base> {
  const tip = await resolveCommit(root, head);
  const [ref] = base === undefined ? await defaultBranches(root) : [base];
  if (ref === undefined) return { commit: tip, name: tip ? head : 'nothing' };
  const name = ref.replace(/^refs\/(heads|remotes)\//, '');
  const other = await resolveCommit(root, ref);
  if (!other) {
    throw new SpoolError(
      'invalid_request',
      `"${name}" is not a commit in ${root}.`,
      'Give --base a branch, a tag or a commit.',
    );
  }
  if (!tip) return { name: 'nothing' };
  const commit = await askGit(root, ['merge-base', other, tip]);
  if (commit) return { commit, name };
  throw new SpoolError(
    'invalid_request',
    `${head} and ${name} have no commit in common.`,
    'In a shallow clone, run `git fetch --unshallow`. Otherwise name another branch with --base.',
  );
}
