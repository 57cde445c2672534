import { isDeepStrictEqual } from 'node:util';
import { paced } from '../pace.ts';
import type { TreeChange, Version } from './snapshot-types.ts';
import { changeOf } from './tree-reader.ts';

/** Gives the blob that has both sides' edits of `base`, or null if they collide. */
export type Merge = (base: string, ours: string, theirs: string) => Promise<string | null>;

export const isSameVersion = (a: Version | null, b: Version | null): boolean =>
  a?.blob === b?.blob && a?.mode === b?.mode;

/**
 * Each file's changes, oldest first. Those that follow on from each other become one, so where two remain,
 * someone else edited the file in between.
 */
export async function byFile(changes: TreeChange[]): Promise<Map<string, TreeChange[]>> {
  const files = new Map<string, TreeChange[]>();
  await paced(changes, (change) => {
    const chain = files.get(change.path) ?? [];
    const last = chain.at(-1);
    const follows = last && isSameVersion(last.after, change.before);
    if (follows) chain.pop();
    const joined = follows ? changeOf(change.path, last.before, change.after) : change;
    if (!isDeepStrictEqual(joined.before, joined.after)) chain.push(joined);
    if (chain.length > 0) files.set(change.path, chain);
    else files.delete(change.path);
  });
  return files;
}

/** What a file would be without `chain`, with all other edits kept. */
export async function rewind(
  now: Version | null,
  chain: TreeChange[],
  merge: Merge,
): Promise<Version | null | 'conflict'> {
  let version = now;
  for (const { before, after } of [...chain].reverse()) {
    if (isSameVersion(version, after)) version = before;
    // Someone has put it back already, or has deleted the file, and the change with it.
    else if (!version || isSameVersion(version, before)) continue;
    else if (!before || !after || [before, after, version].some(({ mode }) => mode === '120000')) return 'conflict';
    else {
      const blob = await mergeBlobs(after.blob, version.blob, before.blob, merge);
      if (!blob) return 'conflict';
      version = { ...(version.mode === after.mode && before.mode !== after.mode ? before : version), blob };
    }
  }
  return version;
}

function mergeBlobs(base: string, ours: string, theirs: string, merge: Merge): Promise<string | null> | string {
  if (ours === base) return theirs;
  return theirs === base || theirs === ours ? ours : merge(base, ours, theirs);
}
