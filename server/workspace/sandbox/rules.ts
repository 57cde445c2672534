import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { askGit } from '../git.ts';
import { holds, PROJECT_FILES, realPathSoFar } from '../paths.ts';
import { scanWorkspace } from './scan.ts';

/** What a command may do, as a session's settings put it. */
export interface Policy {
  root: string;
  mayWrite: boolean;
  denyRead: string[];
  hosts: string[];
  /** The caller's home folder. */
  userHome: string;
  background: boolean;
}

/** The same, as absolute paths. */
export interface Rules {
  writable: string[];
  frozen: string[];
  /** Project files that are not frozen, but set aside if they appear. */
  unguarded: string[];
  hidden: string[];
  /** The hidden files that git tracks. */
  tracked: string[];
  /** Git's config files, which commands need but which may hold credentials. */
  gitConfigs: string[];
  /** Each `.git` in the workspace. */
  gitEntries: string[];
  /** The git folder that the workspace shares with its other worktrees. */
  repository: string | undefined;
}

const CREDENTIALS_IN_HOME = [
  ...['.ssh', '.gnupg', '.password-store', '.local/share/keyrings', 'Library/Keychains', '.config/op', '.vault-token'],
  ...['.aws', '.azure', '.config/gcloud', '.kube', '.docker', '.config/containers/auth.json', '.oci'],
  ...['.netrc', '.git-credentials', '.config/git/credentials', '.config/gh', '.config/glab-cli', '.config/hub'],
  ...['.npmrc', '.pypirc', '.gem/credentials', '.cargo/credentials', '.cargo/credentials.toml'],
  ...['.pgpass', '.my.cnf', '.terraformrc', '.terraform.d/credentials.tfrc.json', '.config/rclone', '.config/sops'],
  ...['.spool', '.codex', '.claude', '.claude.json', '.cache/huggingface/token', '.bash_history', '.zsh_history'],
  ...['.mozilla', '.config/google-chrome', '.config/chromium', 'Library/Cookies'],
  ...['Library/Application Support/Google/Chrome', 'Library/Application Support/Firefox'],
];

/** This is where people export their keys. A command needs none of it, since it gets the caller's environment. */
const SHELL_SETTINGS_IN_HOME = [
  ...['.profile', '.bashrc', '.bash_profile', '.zshrc', '.zshenv', '.zprofile', '.env', '.envrc'],
  ...['.config/fish/config.fish', '.config/fish/fish_variables', '.local/share/fish/fish_history'],
];

const GIT_CONFIGS_IN_HOME = ['.gitconfig', '.config/git/config'];

/** What in a git folder names a program, or another folder to take that from. */
const GIT_CONTROLS = ['config', 'config.worktree', 'commondir', 'gitdir'];

/** Git rewrites these in place, and removes them only with their worktree, which leaves nothing to protect. */
export const isWorktreePointer = (path: string): boolean => /\/worktrees\/[^/]+\/(gitdir|commondir)$/.test(path);

export async function rulesFor(
  { root, mayWrite, denyRead, userHome, background }: Policy,
  daemonHome: string,
): Promise<Rules> {
  const { denied, gitEntries } = await scanWorkspace(root, denyRead);
  const inHome = (names: string[]) =>
    [...new Set([userHome, daemonHome])].flatMap((home) => names.map((name) => join(home, name))).filter(existsSync);
  // In a repository of dotfiles they are the work itself.
  const shellSettings = inHome(SHELL_SETTINGS_IN_HOME).filter((path) => !holds(root, realPathSoFar(path)));
  const tracked = await trackedOf(root, denied);
  const hidden = [...masksFor(denied, tracked), ...inHome(CREDENTIALS_IN_HOME), ...shellSettings];
  const repository = repositoryOf(root);
  const outside = repository && !holds(root, repository) ? [repository] : [];
  const controls = [...gitEntries, ...outside].flatMap((path) =>
    existsSync(join(path, 'HEAD')) ? controlsOf(path) : path,
  );
  const gitConfigs = [...controls.filter((path) => basename(path) === 'config'), ...inHome(GIT_CONFIGS_IN_HOME)]
    .map((path) => realPathSoFar(path))
    .filter((path) => controls.includes(path) || ![root, ...hidden].some((folder) => holds(folder, path)));
  const sight = { hidden, tracked, gitConfigs, gitEntries, repository };
  if (!mayWrite) return { writable: [], frozen: [], unguarded: [], ...sight };

  const projectFiles = PROJECT_FILES.map((name) => join(root, name));
  // `git clone URL .` and the tools that start a project refuse a folder with placeholders in it.
  const staysEmpty = process.platform === 'linux' && !background && readdirSync(root).every((name) => name === '.git');
  const frozen = [...(staysEmpty ? [] : projectFiles), ...controls, ...(repository ? await untrackedHooks(root) : [])];
  return { writable: [root, ...outside], frozen, unguarded: staysEmpty ? projectFiles : [], ...sight };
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
