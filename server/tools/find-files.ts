import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { compileGlob } from '../workspace/globs.ts';
import { takingTurns } from '../workspace/pace.ts';
import type { Entry, Workspace } from '../workspace/workspace.ts';
import type { Ripgrep } from './ripgrep.ts';
import { Argument } from './tool.ts';

export const IGNORED_HINT = 'What .gitignore names is skipped, unless you give it as the path.';

export const Glob = Argument.refine(
  (glob) => !glob.split('/').includes('..'),
  'must not hold "..": name the folder in `path`',
);

interface Query {
  start: Entry;
  glob?: string;
  /** Flags that make ripgrep print the names of files. */
  flags: string[];
}

/** The visible files that ripgrep names, in no order. Links are not followed. */
export async function* findFiles(workspace: Workspace, ripgrep: Ripgrep, { start, glob, flags }: Query) {
  // Ripgrep's own --glob would override .gitignore.
  const wanted = glob ? globFilter(glob, workspace, start) : () => true;
  const walk = ['--null', '--hidden', '--glob=!.git', ...ignoreFlags(workspace.root)];
  const turn = takingTurns();
  for await (const path of ripgrep.run([...walk, ...flags], [start.path], '\0')) {
    if (turn.isOver()) await turn.next();
    if (wanted(path) && workspace.shows(path)) yield path;
  }
}

/** Models write a glob from the searched folder, from the root or as an absolute path, and mean the same. */
function globFilter(glob: string, { root }: Workspace, start: Entry): (path: string) => boolean {
  const excludes = /^![^(]/.test(glob);
  const written = excludes ? glob.slice(1) : glob;
  const pattern = compileGlob(written.startsWith(`${root}/`) ? written.slice(root.length) : written);
  const matches = (path: string) => pattern.test(path.normalize());
  const below = start.path === '.' ? 0 : start.path.length + 1;
  return (path) => (matches(path) || (below > 0 && matches(path.slice(below)))) !== excludes;
}

/** The workspace's own ignore rules apply, in a repository or not, and none from above it. */
function ignoreFlags(root: string): string[] {
  const flags = ['--no-ignore-global', '--no-ignore-dot', '--no-ignore-messages'];
  if (existsSync(join(root, '.git'))) return flags;
  const rootRules = existsSync(join(root, '.gitignore')) ? ['--ignore-file=.gitignore'] : [];
  return [...flags, '--no-require-git', '--no-ignore-parent', ...rootRules];
}
