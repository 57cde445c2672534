import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../../contract/common.ts';
import { askGit } from '../git.ts';
import { holds, PROJECT_FILES, realPathSoFar } from '../paths.ts';
import { scanWorkspace } from './scan.ts';
import type { StandIn } from './stand-ins.ts';
import { type Reading, type Site, surroundingsOf } from './surroundings.ts';
import { isInView, type View } from './view.ts';

/** What a command may do, as a session's settings put it. */
export interface Policy extends Reading {
  mayWrite: boolean;
  hosts: string[];
  background: boolean;
}

/** The same, as absolute paths. */
export interface Rules {
  writable: string[];
  frozen: string[];
  /** Project files that are not frozen, but set aside if they appear. */
  unguarded: string[];
  /** The caller's home folder. */
  userHome: string;
  view: View;
  /** What is hidden by name, within the view. */
  hidden: string[];
  /** The folders in which a new secret is looked out for, from the root. */
  watched: string[];
  /** The hidden files that git tracks. */
  tracked: string[];
  /** The settings of git and other tools, which commands need but which may hold credentials. */
  settings: string[];
  /** Each `.git` in the workspace. */
  gitEntries: string[];
  /** The git folder that the workspace shares with its other worktrees. */
  repository: string | undefined;
}

/** Each costs one of the system's watches, and a little of every command's start. */
const MOST_WATCHED = 256;

/** What in a git folder names a program, or another folder to take that from. */
const GIT_CONTROLS = ['config', 'config.worktree', 'commondir', 'gitdir'];

/** Git rewrites these in place, and removes them only with their worktree, which leaves nothing to protect. */
const isWorktreePointer = (path: string): boolean => /\/worktrees\/[^/]+\/(gitdir|commondir)$/.test(path);

export async function rulesFor(policy: Policy, env: Environment, site: Site): Promise<Rules> {
  const { root, mayWrite, denyRead, background } = policy;
  const repository = repositoryOf(root);
  const outside = repository && !holds(root, repository) ? [repository] : [];
  const [{ denied, gitEntries, folders }, around] = await Promise.all([
    scanWorkspace(root, denyRead),
    surroundingsOf(policy, [root, ...outside], env, site),
  ]);
  const { userHome, view } = around;
  const tracked = await trackedOf(root, denied);
  const hidden = [...masksFor(denied, tracked), ...around.hidden];
  const controls = [...gitEntries, ...outside].flatMap((path) =>
    existsSync(join(path, 'HEAD')) ? controlsOf(path) : path,
  );
  const settings = [...controls.filter((path) => basename(path) === 'config'), ...around.settings]
    .map((path) => realPathSoFar(path))
    .filter((path) => controls.includes(path) || ![root, ...hidden].some((folder) => holds(folder, path)));
  const watched = folders.slice(0, MOST_WATCHED);
  const sight = { userHome, view, hidden, watched, tracked, settings, gitEntries, repository };
  if (!mayWrite) return { writable: [], frozen: [], unguarded: [], ...sight };

  const projectFiles = PROJECT_FILES.map((name) => join(root, name));
  // `git clone URL .` and the tools that start a project refuse a folder with placeholders in it.
  const staysEmpty = process.platform === 'linux' && !background && readdirSync(root).every((name) => name === '.git');
  const frozen = [...(staysEmpty ? [] : projectFiles), ...controls, ...(repository ? await untrackedHooks(root) : [])];
  return { writable: view.own, frozen, unguarded: staysEmpty ? projectFiles : [], ...sight };
}

/** The real paths whose protection someone outside could end by replacing them. No name in a covered folder is one. */
export function replaceableOf({ view, hidden, frozen }: Rules, scrubbed: StandIn[]): string[] {
  const paths = [...hidden, ...scrubbed.map(({ path }) => path), ...frozen.filter((path) => !isWorktreePointer(path))];
  const places = paths.flatMap((path) => [join(realPathSoFar(dirname(path)), basename(path)), realPathSoFar(path)]);
  return [...new Set(places)].filter((path) => isInView(view, dirname(path)));
}

/** Such as husky's `.husky/_`: git runs them in place of `.git/hooks`, and no diff would show a change. */
async function untrackedHooks(root: string): Promise<string[]> {
  const named = await askGit(root, ['config', '--local', '--includes', '--path', 'core.hooksPath']);
  const folder = named && resolve(root, named);
  if (!folder || folder === root || !holds(root, folder) || !existsSync(folder)) return [];
  return (await trackedOf(root, [folder])).length > 0 ? [] : [folder];
}

async function trackedOf(root: string, paths: string[]): Promise<string[]> {
  const listed = paths.length > 0 ? await askGit(root, ['ls-files', '-z', '--', ...paths]) : undefined;
  return listed?.split('\0').flatMap((path) => (path ? join(root, path) : [])) ?? [];
}

/** A hidden folder looks empty, so git would commit its tracked files as deleted. Those are hidden file by file. */
function masksFor(denied: string[], tracked: string[]): string[] {
  const isFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
  const masks = (path: string): string[] =>
    isFolder(path) && tracked.some((file) => file.startsWith(`${path}/`))
      ? readdirSync(path).flatMap((name) => masks(join(path, name)))
      : [path];
  return denied.flatMap(masks);
}

/** Of a git folder, its submodules' and its worktrees'. */
function controlsOf(gitFolder: string): string[] {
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
function repositoryOf(root: string): string | undefined {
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
