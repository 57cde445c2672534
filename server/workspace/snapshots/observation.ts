import { isDeepStrictEqual } from 'node:util';
import { paced } from '../pace.ts';
import { ancestorsOf, type Inventory, type Source, type TreeChange, type Version } from './snapshot-types.ts';
import type { Snapshots } from './snapshots.ts';
import { changeOf } from './tree-reader.ts';

const MOST_LEFT_OUT = 10_000;

/** How a workspace stood before a tool call. Plain data, so that it outlasts a crash. */
export interface Opening {
  denyRead: string[];
  /** Absent if the call names the files that it touches. */
  inventory?: Inventory;
  /** The files that are followed by name. One that could not be stored has no version. */
  files: { path: string; version?: Version | null }[];
}

export interface Observed {
  changes: TreeChange[];
  /** What changed, or may have, and has no record. */
  uncovered: string[];
}

/** For a call that touches these files alone. */
export async function openOnFiles(
  snapshots: Snapshots,
  source: Source,
  paths: string[],
  owner: string,
): Promise<Opening> {
  const versions = await snapshots.takeFiles(source.root, paths, owner);
  return { denyRead: source.denyRead, files: paths.map((path) => ({ path, version: versions.get(path) })) };
}

/** For a call that may touch anything. Of the ignored files, only those in `followed` are covered. */
export async function openOnTree(
  snapshots: Snapshots,
  source: Source,
  followed: string[],
  owner: string,
): Promise<Opening> {
  const inventory = await brief(await snapshots.takeInventory(source, owner, { withIgnored: true }));
  const named = await openOnFiles(snapshots, source, followed.filter(within(inventory.ignored)), owner);
  return { ...named, inventory };
}

/** What has changed since the opening. A file that a snapshot lacks is never taken for one that did not exist. */
export async function observe(snapshots: Snapshots, root: string, opening: Opening, owner: string): Promise<Observed> {
  const { denyRead, inventory, files } = opening;
  const earlier = new Map<string, Version | null | undefined>();
  const later = new Map<string, Version | null>();
  const uncovered = new Set<string>();
  if (inventory) {
    const now = await brief(await snapshots.takeInventory({ root, denyRead }, owner));
    const wasLeftOut = within(inventory.leftOut.map(({ path }) => path));
    const wasIgnored = within(inventory.ignored);
    const [withOld, withNew] = [withPermissions(inventory), withPermissions(now)];
    await paced(await snapshots.diff(inventory.tree, now.tree), ({ path, before, after }) => {
      if (!before && wasIgnored(path)) return;
      earlier.set(path, !before && wasLeftOut(path) ? undefined : withOld(path, before));
      // One that is gone from the snapshot may only be ignored now, or too large: it is looked at below.
      if (after) later.set(path, withNew(path, after));
    });
    for (const path of changedLeftOut(inventory, now)) if (!earlier.has(path)) uncovered.add(path);
  }
  for (const { path, version } of files) earlier.set(path, version);
  const unseen = [...earlier.keys()].filter((path) => !later.has(path));
  const found = await snapshots.takeFiles(root, unseen, owner);

  const changes: TreeChange[] = [];
  await paced(earlier, ([path, before]) => {
    const after = later.get(path) ?? found.get(path);
    if (before === undefined || after === undefined) uncovered.add(path);
    else if (!isDeepStrictEqual(before, after)) changes.push(changeOf(path, before, after));
  });
  return { changes, uncovered: [...uncovered] };
}

/** Of a workspace far over the limits, such as a home folder, it names only the top folders that lack files. */
async function brief(inventory: Inventory): Promise<Inventory> {
  if (inventory.leftOut.length <= MOST_LEFT_OUT) return inventory;
  const tops = new Set<string>();
  await paced(inventory.leftOut, ({ path }) => tops.add(ancestorsOf(path)[0] ?? '.'));
  return { ...inventory, leftOut: [...tops].map((path) => ({ path, reason: 'total_size', stamp: 'folder' })) };
}

function within(places: string[]): (path: string) => boolean {
  const known = new Set(places);
  return (path) => known.size > 0 && ['.', path, ...ancestorsOf(path)].some((place) => known.has(place));
}

function withPermissions(inventory: Inventory) {
  const known = new Map(inventory.permissions);
  return (path: string, version: Version | null): Version | null =>
    version && known.has(path) ? { ...version, permissions: known.get(path) } : version;
}

function changedLeftOut(before: Inventory, after: Inventory): string[] {
  const stamps = new Map(before.leftOut.map(({ path, stamp }) => [path, stamp]));
  const differing = after.leftOut.filter(({ path, stamp }) => {
    const same = stamps.get(path) === stamp && stamp !== 'folder';
    stamps.delete(path);
    return !same;
  });
  return [...differing.map(({ path }) => path), ...stamps.keys()];
}
