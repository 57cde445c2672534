import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { askGit } from './git.ts';
import { isWithin, PROJECT_FILES } from './paths.ts';
import { scanWorkspace } from './sandbox-scan.ts';

/** What a command may do, as a session's settings put it. */
export interface Policy {
  root: string;
  mayWrite: boolean;
  denyRead: string[];
  hosts: string[];
  /** The caller's home folder. */
  userHome: string;
}

/** The same, as absolute paths. */
export interface Rules {
  writable: string[];
  frozen: string[];
  hidden: string[];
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

/** What in a git folder names a program, or another folder to take that from. */
const GIT_CONTROLS = ['config', 'config.worktree', 'commondir', 'gitdir'];

export async function rulesFor({ root, mayWrite, denyRead, userHome }: Policy, daemonHome: string): Promise<Rules> {
  const { denied, gitEntries } = await scanWorkspace(root, denyRead);
  const credentials = [...new Set([userHome, daemonHome])].flatMap((home) =>
    CREDENTIALS_IN_HOME.map((name) => join(home, name)),
  );
  const hidden = [...(await masksFor(root, denied)), ...credentials.filter((path) => existsSync(path))];
  const repository = repositoryOf(root);
  if (!mayWrite) return { writable: [], frozen: [], hidden, repository };

  const outside = repository && !isWithin(root, repository) ? [repository] : [];
  const frozen = [
    ...PROJECT_FILES.map((name) => join(root, name)),
    ...[...gitEntries, ...outside].flatMap((path) => (existsSync(join(path, 'HEAD')) ? controlsOf(path) : path)),
  ];
  return { writable: [root, ...outside], frozen, hidden, repository };
}

/** A hidden folder looks empty, so git would commit its tracked files as deleted. Those are hidden file by file. */
async function masksFor(root: string, denied: string[]): Promise<string[]> {
  const isFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
  const folders = denied.filter(isFolder);
  const tracked = folders.length > 0 ? await askGit(root, ['ls-files', '-z', '--', ...folders]) : undefined;
  const files = tracked?.split('\0').flatMap((path) => (path ? join(root, path) : [])) ?? [];
  const masks = (path: string): string[] =>
    isFolder(path) && files.some((file) => file.startsWith(`${path}/`))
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
    if (isWithin(root, own)) return undefined;
    if (basename(dirname(own)) !== 'worktrees') {
      return named(join(own, 'config'), /^\s*worktree = "?([^"\n]+)/m) === root ? own : undefined;
    }
    const shared = dirname(dirname(own));
    return named(join(own, 'gitdir'), /(.+)/) === dotGit && existsSync(join(shared, 'objects')) ? shared : undefined;
  } catch {
    return undefined;
  }
}
