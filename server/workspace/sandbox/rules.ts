import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Environment } from '../../contract/common.ts';
import { anyHolds, holds, PROJECT_FILES, realPathSoFar } from '../paths.ts';
import { controlsOf, isWorktreePointer, repositoryOf, trackedOf, untrackedHooks } from './git-folders.ts';
import type { Lookout } from './new-secrets.ts';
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
  watched: Lookout['places'];
  /** The hidden files that git tracks. */
  tracked: string[];
  /** The settings of git and other tools, which commands need but which may hold credentials. */
  settings: string[];
  /** Each `.git` in the workspace. */
  gitEntries: string[];
  /** The git folder that the workspace shares with its other worktrees. */
  repository: string | undefined;
}

export async function rulesFor(policy: Policy, env: Environment, site: Site): Promise<Rules> {
  const { root, mayWrite, denyRead, background } = policy;
  const repository = repositoryOf(root);
  const outside = repository && !holds(root, repository) ? [repository] : [];
  const [{ denied, gitEntries, ...scan }, around] = await Promise.all([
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
    .filter((path) => controls.includes(path) || !anyHolds(hidden, path));
  const watched = [scan.watched, ...around.watched];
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

/** A hidden folder looks empty, so git would commit its tracked files as deleted. Those are hidden file by file. */
function masksFor(denied: string[], tracked: string[]): string[] {
  const isFolder = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory();
  const masks = (path: string): string[] =>
    isFolder(path) && tracked.some((file) => file.startsWith(`${path}/`))
      ? readdirSync(path).flatMap((name) => masks(join(path, name)))
      : [path];
  return denied.flatMap(masks);
}
