import { constants, copyFileSync, lstatSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { randomId } from '../../store/hash.ts';
import { askGit } from '../git.ts';
import { anyHolds, isPlaceholder, realPathSoFar } from '../paths.ts';
import type { Policy, Rules } from './rules.ts';
import { scanWorkspace } from './scan.ts';

/** What `git init`, `git clone` and everyday use write. None of these names a program. */
const PLAIN_SETTING = new RegExp(
  `^(${[
    'core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)',
    'core\\.(autocrlf|eol|worktree|sparsecheckout(cone)?)',
    'extensions\\.\\w+|index\\.\\w+|user\\.(name|email)|init\\.defaultbranch|(commit|tag)\\.gpgsign|pull\\.(rebase|ff)',
    'remote\\..+\\.(url|pushurl|fetch|tagopt|mirror|promisor|partialclonefilter)',
    'branch\\..+\\.(remote|merge|rebase)|submodule\\.(active|.+\\.(url|active))|lfs\\.repositoryformatversion',
  ].join('|')})$`,
);

/** Deals with what could not be frozen, because it was not there when the command started. Gives a note for each. */
export async function setAsideWhatAppeared({ root, denyRead }: Policy, before: Rules): Promise<string[]> {
  const notes: string[] = [];
  const note = (path: string, why: string, kept: string | undefined) =>
    kept && notes.push(`${relative(root, path)} ${why}, so it was set aside as ${relative(root, kept)}.`);
  for (const path of before.unguarded) {
    if (statsOf(path) && !isPlaceholder(path)) note(path, "holds Spool's settings", moveAside(path));
  }
  // Git would run a new repository's hooks, and the programs in its config, as the person. No diff shows them.
  const { gitEntries } = await scanWorkspace(root, denyRead);
  for (const entry of gitEntries.filter((path) => !before.gitEntries.includes(path))) {
    for (const folder of await gitFoldersOf(entry)) {
      if (!anyHolds(before.writable, folder)) continue;
      for (const name of ['hooks', 'config', 'config.worktree']) {
        const path = join(folder, name);
        if (before.frozen.includes(path)) continue;
        note(path, 'could run a program', name === 'hooks' ? disarmHooks(path) : await disarmConfig(root, path));
      }
    }
  }
  return notes;
}

/** A `.git` may be a file or a link that names another folder. */
async function gitFoldersOf(entry: string): Promise<string[]> {
  const named = await askGit(dirname(entry), ['rev-parse', '--git-dir', '--git-common-dir']);
  const paths = [entry, ...(named?.split('\n') ?? [])].map((path) => realPathSoFar(resolve(dirname(entry), path)));
  return [...new Set(paths)].filter((path) => statsOf(path)?.isDirectory());
}

const statsOf = (path: string) => lstatSync(path, { throwIfNoEntry: false });

const asideOf = (path: string): string => `${path}.untrusted${statsOf(`${path}.untrusted`) ? `-${randomId()}` : ''}`;

function moveAside(path: string): string {
  const kept = asideOf(path);
  renameSync(path, kept);
  return kept;
}

function disarmHooks(path: string): string | undefined {
  const stats = statsOf(path);
  const isHarmless = !stats || (stats.isDirectory() && readdirSync(path).every((name) => name.endsWith('.sample')));
  return isHarmless ? undefined : moveAside(path);
}

/** The plain settings stay in force. */
async function disarmConfig(root: string, path: string): Promise<string | undefined> {
  const stats = statsOf(path);
  if (!stats) return undefined;
  const config = (...args: string[]) => askGit(root, ['config', '--file', path, ...args]);
  const listed = stats.isFile() ? await config('--list', '--name-only', '-z') : undefined;
  if (listed === undefined) return moveAside(path);
  const doubtful = new Set(listed.split('\0').filter((key) => key && !PLAIN_SETTING.test(key)));
  if (doubtful.size === 0) return undefined;
  const kept = asideOf(path);
  copyFileSync(path, kept, constants.COPYFILE_EXCL);
  for (const key of doubtful) if ((await config('--unset-all', key)) === undefined) return moveAside(path);
  return kept;
}
