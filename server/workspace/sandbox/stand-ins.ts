import { lstatSync, mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { askGit } from '../git.ts';

// The sandbox hides a file behind a device, on which `git add -A` and `git diff` fail if the file is tracked.
// A note stands in for such a file, and a filter (see env.ts) gives git the staged content in its place.

export interface StandIn {
  /** Where a command finds `source`. */
  path: string;
  source: string;
}

/** Git starts the filter once for each. */
const MOST = 100;
const NOTE = "# Hidden by Spool's deny_read. Only a command outside the sandbox can read it.\n";
const PADDED_BYTES = 64 * 1024;
const NPM_SETTING = /^[\w@][\w@.:[\]-]*\s*=/;
const NPM_CREDENTIAL = /auth|token|pass|secret|key|:\/\/[^/]*@/i;
const FROM_VARIABLE = /^[^=]+=\s*"?\$\{\w+\}"?\s*$/;

/** Writes them into `folder`. `tracked` are hidden files that git tracks, as absolute paths. */
export async function makeStandIns(root: string, tracked: string[], folder: string): Promise<StandIn[]> {
  const standIns: StandIn[] = [];
  for (const path of await withoutOwnFilter(root, tracked.slice(0, MOST))) {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) continue;
    const source = join(folder, String(standIns.length));
    const text = basename(path) === '.npmrc' ? await npmSettings(root, path) : NOTE;
    mkdirSync(folder, { recursive: true });
    // Git takes a file of another size or mode for changed, without asking the filter.
    writeFileSync(source, text.padEnd(Math.min(stats.size, PADDED_BYTES)), { mode: stats.mode & 0o700 });
    truncateSync(source, stats.size);
    standIns.push({ path, source });
  }
  return standIns;
}

/** A repository's own conversion, such as git-crypt's, would win, and git would commit the note. */
async function withoutOwnFilter(root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const answer = await askGit(root, ['check-attr', '-z', 'filter', 'working-tree-encoding', '--', ...paths]);
  const isUnset = (path: string, name: string) => answer?.includes(`${path}\0${name}\0unspecified\0`);
  return paths.filter((path) => isUnset(path, 'filter') && isUnset(path, 'working-tree-encoding'));
}

/** Without these an install gives other packages. They come from git, where a command could read them anyway. */
async function npmSettings(root: string, path: string): Promise<string> {
  const staged = await askGit(root, ['cat-file', 'blob', `:0:${path.slice(root.length + 1)}`]);
  const isHarmless = (line: string) =>
    FROM_VARIABLE.test(line) || (NPM_SETTING.test(line) && !NPM_CREDENTIAL.test(line));
  const lines = staged?.trim().split(/\r?\n/) ?? [];
  return `${lines.filter(isHarmless).join('\n')}\n`;
}
