import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { askGit } from '../git.ts';
import { holds } from '../paths.ts';

/** What in a git folder names a program, or another folder to take that from. */
const GIT_CONTROLS = ['config', 'config.worktree', 'commondir', 'gitdir'];

/** Git rewrites these in place, and removes them only with their worktree, which leaves nothing to protect. */
export const isWorktreePointer = (path: string): boolean => /\/worktrees\/[^/]+\/(gitdir|commondir)$/.test(path);

/** Such as husky's `.husky/_`: git runs them in place of `.git/hooks`, and no diff would show a change. */
export async function untrackedHooks(root: string): Promise<string[]> {
  const named = await askGit(root, ['config', '--local', '--includes', '--path', 'core.hooksPath']);
  const folder = named && resolve(root, named);
  if (!folder || folder === root || !holds(root, folder) || !existsSync(folder)) return [];
  return (await trackedOf(root, [folder])).length > 0 ? [] : [folder];
}

export async function trackedOf(root: string, paths: string[]): Promise<string[]> {
  const listed = paths.length > 0 ? await askGit(root, ['ls-files', '-z', '--', ...paths]) : undefined;
  return listed?.split('\0').flatMap((path) => (path ? join(root, path) : [])) ?? [];
}

/** Of a git folder, its submodules' and its worktrees'. */
export function controlsOf(gitFolder: string): string[] {
  const within = (folder: string): string[] =>
    (existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(folder, name))
      .flatMap((child) => (existsSync(join(child, 'HEAD')) ? controlsOf(child) : within(child)));
  return [
    ...(existsSync(join(gitFolder, 'objects')) ? [join(gitFolder, 'hooks')] : []),
    ...GIT_CONTROLS.map((name) => join(gitFolder, name)).filter((path) => existsSync(path)),
    ...within(join(gitFolder, 'modules')),
    ...within(join(gitFolder, 'worktrees')),
  ];
}

/** A `.git` file can name any folder, so it is believed only if that folder names the workspace in return. */
export function repositoryOf(root: string): string | undefined {
  const dotGit = join(root, '.git');
  const named = (file: string, line: RegExp) =>
    realpathSync(resolve(dirname(file), line.exec(readFileSync(file, 'utf8'))?.[1] ?? '\0'));
  try {
    if (statSync(dotGit).isDirectory()) return dotGit;
    const own = named(dotGit, /^gitdir: (.+)/);
    if (holds(root, own)) return undefined;
    if (basename(dirname(own)) !== 'worktrees') {
      return named(join(own, 'config'), /^\s*worktree = "?([^"\n]+)/m) === root ? own : undefined;
    }
    const shared = dirname(dirname(own));
    return named(join(own, 'gitdir'), /(.+)/) === dotGit && existsSync(join(shared, 'objects')) ? shared : undefined;
  } catch {
    return undefined;
  }
}
