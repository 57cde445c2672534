import { posix } from 'node:path';
import { defaultDenyRead } from '../workspace/deny-read.ts';
import { Workspace } from '../workspace/workspace.ts';
import { type GitFiles, gitFiles } from './git-files.ts';
import type { Subject } from './subject.ts';

/** A path that `deny_read` hides. It has no version if it was deleted. */
export type DeniedChange = { path: string; version?: string | undefined };

/** The changed files that are in no snapshot, so that a review can account for them. */
export async function unseenChanges({ workspace: root, denyRead, snapshot, side }: Subject, base: string | undefined) {
  const blindTo = (globs: string[]) => new Workspace(root, { denyRead: globs, hidden: [] });
  const [sight, usualSight] = [blindTo(denyRead), blindTo(defaultDenyRead)];
  const leftOut = new Set(snapshot.leftOut.map(({ path }) => path));
  const isUnseen = (path: string) => leftOut.has(path) || !sight.shows(path);
  const [before, after] = await Promise.all([
    base ? gitFiles(root, { commit: base }, isUnseen) : (new Map() as GitFiles),
    gitFiles(root, side, isUnseen),
  ]);
  const differs = (path: string) => before.get(path)?.version !== after.get(path)?.version;
  const hidden = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => !leftOut.has(path) && differs(path),
  );
  // No branch can bring one, and none can add to the default list.
  const isOwnSecret = (path: string) => !before.has(path) && !after.get(path)?.isTracked && !usualSight.shows(path);
  return {
    denied: hidden
      .filter((path) => !isOwnSecret(path))
      .map((path): DeniedChange => ({ path, version: after.get(path)?.version })),
    /** Untracked files such as `.env`, which are the person's own and no part of the change. */
    secrets: hidden.filter(isOwnSecret),
    leftOut: [...leftOut].filter((path) => !after.has(path) || differs(path)),
  };
}

/** Whether a person who opens these files sees these versions. */
export async function areOnDisk(root: string, changes: DeniedChange[]): Promise<boolean> {
  const versions = new Map(changes.flatMap(({ path, version }) => (version ? [[path, version]] : [])));
  if (versions.size === 0) return true;
  const files = await gitFiles(root, { untracked: true }, (path) => versions.has(path));
  return [...versions].every(([path, version]) => files.get(path)?.version === version);
}

/** macOS leaves these in every folder that it shows. One that git tracks is part of the change like any other file. */
export async function withoutFinderFiles({ workspace, side }: Subject, paths: string[]): Promise<string[]> {
  const isFinders = (path: string) => posix.basename(path) === '.DS_Store';
  if (!paths.some(isFinders)) return paths;
  const files = await gitFiles(workspace, side, isFinders);
  return paths.filter((path) => files.get(path)?.isTracked !== false);
}
