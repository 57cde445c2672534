import { execFileSync } from 'node:child_process';
import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { type Files, scratchFolder, writeFiles } from './files.ts';

/** An identity, and none of the settings of whoever runs the tests. */
export const gitEnv = {
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_AUTHOR_NAME: 'Test',
  GIT_AUTHOR_EMAIL: 'test@example.com',
  GIT_COMMITTER_NAME: 'Test',
  GIT_COMMITTER_EMAIL: 'test@example.com',
};

/** Runs git as a person would, and returns what it printed. */
export const git = (folder: string, ...args: string[]): string =>
  execFileSync('git', ['-c', 'protocol.file.allow=always', ...args], {
    cwd: folder,
    env: { PATH: process.env.PATH, ...gitEnv },
    encoding: 'utf8',
    stdio: 'pipe',
  }).trimEnd();

/** Writes `files`, commits every change, and returns the commit's hash. */
export function commit(folder: string, files: Files = {}, message = 'Change'): string {
  writeFiles(folder, files);
  git(folder, 'add', '--all');
  git(folder, 'commit', '--quiet', '--allow-empty', '--message', message);
  return git(folder, 'rev-parse', 'HEAD');
}

/** Makes a folder a repository on `main`. With `files`, they and all else in it are its first commit. */
export function initRepository(folder: string, files?: Files): string {
  git(folder, 'init', '--quiet', '--initial-branch=main');
  if (files) commit(folder, files, 'Start');
  return folder;
}

/** A repository that is removed when the test ends. */
export const scratchRepository = (files?: Files): string => initRepository(scratchFolder(), files);

export function addSubmodule(folder: string, path: string, files: Files): void {
  git(folder, 'submodule', '--quiet', 'add', scratchRepository(files), path);
  commit(folder, {}, `Add ${path}`);
}

/** Every file's mode and bytes and every link's target, by path, without `.git`. */
export function readTree(folder: string, prefix = ''): Record<string, string> {
  const tree: Record<string, string> = {};
  for (const name of readdirSync(folder).filter((name) => name !== '.git')) {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isDirectory()) Object.assign(tree, readTree(path, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) tree[prefix + name] = `-> ${readlinkSync(path)}`;
    else tree[prefix + name] = `${(stats.mode & 0o777).toString(8)} ${readFileSync(path, 'latin1')}`;
  }
  return tree;
}
