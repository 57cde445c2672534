import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { codeOf, SpoolError } from '../contract/errors.ts';

export interface GitOptions {
  input?: string | Buffer;
  env?: Record<string, string>;
  config?: Record<string, string>;
  timeoutMs?: number;
  /** The most output to take. */
  maxBytes?: number;
}

/** Git ended badly. `status` is null if it was stopped for its time or its output. */
export class GitError extends Error {
  constructor(
    message: string,
    readonly status: number | null,
  ) {
    super(message);
  }
}

/** Every setting by which a repository could name a program, but for filters, whose names are its own. */
const NO_PROGRAMS = {
  'core.fsmonitor': 'false',
  'core.hooksPath': '/dev/null',
  'log.showSignature': 'false',
  'submodule.recurse': 'false',
};

/** The commands that read or write the content of working files, and so would run a filter. */
const FILTERING = ['diff-index', 'hash-object', 'read-tree', 'worktree'] as const;

/** The commands that may be run in a person's repository. None starts a diff driver unless it is asked to. */
type RepositoryCommand =
  | (typeof FILTERING)[number]
  | 'cat-file'
  | 'check-attr'
  | 'config'
  | 'for-each-ref'
  | 'ls-files'
  | 'ls-tree'
  | 'merge-base'
  | 'remote'
  | 'rev-list'
  | 'rev-parse'
  | 'symbolic-ref'
  | 'update-ref';

/** Starts git. Only the private object store and `gitIn` call this. */
export async function git(args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input, env, config, timeoutMs, maxBytes = 256 * 1024 * 1024 } = options;
  const settings = Object.entries({ ...config, ...NO_PROGRAMS });
  const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
  const child = spawn('git', args, {
    // Never a workspace, where a relative entry of PATH would find the project's own `git`.
    cwd: '/',
    timeout: timeoutMs,
    env: {
      ...{ PATH, HOME, XDG_CONFIG_HOME, LC_ALL: 'C' },
      // With no protocol, a partial clone cannot fetch, and so cannot start its ssh command.
      ...{ GIT_ALLOW_PROTOCOL: '', GIT_OPTIONAL_LOCKS: '0', GIT_LITERAL_PATHSPECS: '1', GIT_FLUSH: '0' },
      GIT_CONFIG_COUNT: String(settings.length),
      ...Object.fromEntries(
        settings.flatMap(([key, value], index) => [
          [`GIT_CONFIG_KEY_${index}`, key],
          [`GIT_CONFIG_VALUE_${index}`, value],
        ]),
      ),
      ...env,
    },
  });
  const chunks: Buffer[] = [];
  let bytes = 0;
  child.stdout.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > maxBytes) child.kill();
    else chunks.push(chunk);
  });
  // If git stops reading, its exit status says why.
  child.stdin.on('error', () => {}).end(input);
  const [complaint] = await Promise.all([text(child.stderr), once(child, 'close')]).catch((error) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    throw new SpoolError(
      'internal',
      'Spool needs git, and the daemon finds none on its PATH.',
      'Install git, then run `spool daemon restart`.',
    );
  });
  if (bytes > maxBytes) throw new GitError(`git printed more than ${maxBytes} bytes`, null);
  if (child.exitCode === 0) return Buffer.concat(chunks);
  throw new GitError(complaint.trim() || `git ended with ${child.signalCode ?? child.exitCode}`, child.exitCode);
}

/** Runs git in the repository whose working tree is `root`, and never in one above it. */
export async function gitIn(
  root: string,
  args: [RepositoryCommand, ...string[]],
  options: GitOptions = {},
): Promise<Buffer> {
  const filters = FILTERING.some((command) => command === args[0]) ? await blankFilters(root) : {};
  const place = ['-C', root, `--git-dir=${join(root, '.git')}`, `--work-tree=${root}`];
  return git([...place, ...args], { ...options, config: { ...options.config, ...filters } });
}

/** The text of a short answer, or undefined if git has none: no such ref, no merge base, no repository. */
export async function askGit(root: string, args: [RepositoryCommand, ...string[]]): Promise<string | undefined> {
  try {
    return (await gitIn(root, args)).toString().replace(/\n$/, '');
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

/** The full hash of the commit that `ref` names, if it names one. */
export const resolveCommit = (root: string, ref: string): Promise<string | undefined> =>
  askGit(root, ['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]);

async function blankFilters(root: string): Promise<Record<string, string>> {
  const found = await askGit(root, ['config', '--name-only', '--get-regexp', '^filter\\.']);
  const keys = [...(found ?? '').matchAll(/^(.*)\.\w+$/gm)].map(([, filter]) => filter);
  return Object.fromEntries(
    keys.flatMap((filter) => ['clean', 'smudge', 'process', 'required'].map((key) => [`${filter}.${key}`, ''])),
  );
}

/** The records of git's `-z` output, one at a time, so that a long list need not be split in one go. */
export function* records(output: Buffer): Generator<string> {
  for (let start = 0, end = output.indexOf(0); end >= 0; start = end + 1, end = output.indexOf(0, start)) {
    yield output.toString('utf8', start, end);
  }
}

export const terminated = (items: string[], end = '\0'): string => (items.length > 0 ? items.join(end) + end : '');
