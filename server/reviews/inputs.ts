import { createHash } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { sha256 } from '../store/hash.ts';
import { compileGlob } from '../workspace/globs.ts';
import { paced, Turns } from '../workspace/pace.ts';
import {
  isWithin,
  type LeftOut,
  type Snapshot,
  type Snapshots,
  type Source,
  type TreeEntry,
} from '../workspace/snapshots/snapshots.ts';
import { Workspace } from '../workspace/workspace.ts';
import { DISMISSALS_FILE } from './dismissals.ts';

/** Some of a workspace's files. */
export interface Selector {
  name: string;
  path: string;
  include?: string[] | undefined;
  exclude?: string[] | undefined;
}

/** All the files that a check is about. */
export interface Scope {
  selectors: Selector[];
  /** Globs of files that are in the snapshot and that this check must not see. */
  hidden: string[];
}

interface Measure {
  /** Of the paths, modes and content of a selector's files. */
  hash: string;
  count: number;
  /** Its path is a symbolic link, so the files that it seems to name are not its own. */
  isLink: boolean;
}

export const selectorOfPath = (path: string): Selector => ({ name: '', path });

export const HIDDEN_FROM_REVIEWERS = `/${DISMISSALS_FILE}`;

/** What the reviewer of a part may read. */
export const WHOLE_PROJECT: Scope = { selectors: [selectorOfPath('.')], hidden: [HIDDEN_FROM_REVIEWERS] };

/** A glob is read from the artifact's folder or from the root, and one that names a folder covers its files. */
export function globTest(globs: string[], folder: string): (path: string) => boolean {
  const patterns = globs
    .map((glob) => glob.replace(/\/+$/, ''))
    .flatMap((glob) => [glob, glob.includes('/') ? `${glob}/**` : `**/${glob}/**`].map((each) => ({ glob, each })))
    .map(({ glob, each }) => ({ fromRootToo: glob.includes('/'), pattern: compileGlob(each) }));
  return (path) => {
    const name = path.normalize();
    const below = folder === '.' || path === folder ? name : path.slice(folder.length + 1).normalize();
    return patterns.some(({ fromRootToo, pattern }) => pattern.test(below) || (fromRootToo && pattern.test(name)));
  };
}

function pathTest({ path: folder, include, exclude = [] }: Selector, hidden: string[]): (path: string) => boolean {
  const [isIncluded, isExcluded] = [include && globTest(include, folder), globTest(exclude, folder)];
  const blinds = hidden.length > 0 ? new Workspace('/', { denyRead: hidden, hidden: [] }) : undefined;
  return (path) =>
    isWithin(path, folder) && (isIncluded?.(path) ?? true) && !isExcluded(path) && (blinds?.shows(path) ?? true);
}

/** Where `path` stands, or would stand, among entries in git's order. */
function positionOf(entries: readonly TreeEntry[], path: string): number {
  const wanted = Buffer.from(path);
  let [low, high] = [0, entries.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (Buffer.from(entries[middle]?.path ?? '').compare(wanted) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

function entriesWithin(entries: readonly TreeEntry[], path: string): readonly TreeEntry[] {
  if (path === '.') return entries;
  const file = entries[positionOf(entries, path)];
  // "0" is the character after "/".
  return file?.path === path ? [file] : entries.slice(positionOf(entries, `${path}/`), positionOf(entries, `${path}0`));
}

/** Whether a scope would hold this file, or something in this folder, if a snapshot did. */
export const touches = ({ selectors, hidden }: Scope, path: string, mayBeFolder: boolean): boolean =>
  selectors.some(
    (selector) =>
      isWithin(selector.path, path) ||
      pathTest(mayBeFolder ? { ...selector, include: undefined } : selector, hidden)(path),
  );

export const leftOutOfScope = ({ leftOut }: Snapshot, scope: Scope): LeftOut[] =>
  leftOut.filter(({ path, reason }) => touches(scope, path, reason !== 'file_size'));

/** Picks a scope's files from snapshots. It goes by names and blob hashes, and reads no content. */
export class Inputs {
  /** So that a verification of an unchanged tree does not even list it. */
  private readonly measures = new LRUCache<string, Measure>({ max: 5000 });

  private readonly turns = new Turns();
  private readonly unbegun = new Map<string, Promise<Snapshot>>();

  constructor(private readonly snapshots: Snapshots) {}

  /** The working tree as it is after this call. Those who ask while a snapshot is under way share the next one. */
  now(source: Source): Promise<Snapshot> {
    const key = JSON.stringify(source);
    const next =
      this.unbegun.get(key) ??
      this.turns.take(key, () => {
        this.unbegun.delete(key);
        return this.snapshots.take(source);
      });
    this.unbegun.set(key, next);
    return next;
  }

  /** In the order of the selectors. */
  async files(tree: string, { selectors, hidden }: Scope): Promise<TreeEntry[]> {
    const entries = await this.snapshots.entries(tree);
    const files = new Set<TreeEntry>();
    for (const selector of selectors) {
      const isSelected = pathTest(selector, hidden);
      await paced(entriesWithin(entries, selector.path), (entry) => isSelected(entry.path) && files.add(entry));
    }
    return [...files];
  }

  async measure(tree: string, selector: Selector, hidden: string[]): Promise<Measure> {
    const cacheKey = JSON.stringify([tree, selector, hidden]);
    let measure = this.measures.get(cacheKey);
    if (!measure) {
      // Many small selectors in a row would otherwise hold the event loop.
      await setImmediate();
      const files = await this.files(tree, { selectors: [selector], hidden });
      const hash = createHash('sha256');
      await paced(files, ({ path, mode, blob }) => hash.update(`${mode} ${blob} ${path}\0`));
      const isLink = files[0]?.path === selector.path && files[0].mode === '120000';
      measure = { hash: hash.digest('hex'), count: files.length, isLink };
      this.measures.set(cacheKey, measure);
    }
    return measure;
  }

  /** Changes when any file of the scope does, and only then. */
  async digest(snapshot: Snapshot, scope: Scope): Promise<string> {
    const hashes = leftOutOfScope(snapshot, scope).map(({ path, stamp }) => `${stamp} ${path}`);
    for (const selector of scope.selectors)
      hashes.push((await this.measure(snapshot.tree, selector, scope.hidden)).hash);
    return sha256(JSON.stringify(hashes));
  }

  /** The paths in a scope that differ between two trees. Undefined if the first has been collected. */
  async changed(from: string, to: string, { selectors, hidden }: Scope): Promise<string[] | undefined> {
    if (from === to) return [];
    if (!(await this.snapshots.sizes([from])).has(from)) return undefined;
    const tests = selectors.map((selector) => pathTest(selector, hidden));
    const paths: string[] = [];
    await paced(
      await this.snapshots.diff(from, to),
      ({ path }) => tests.some((test) => test(path)) && paths.push(path),
    );
    return paths;
  }
}
