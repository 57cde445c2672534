import { mkdir } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { SpoolError } from '../../contract/errors.ts';
import { GitError, records, terminated } from '../git.ts';
import { paced } from '../pace.ts';
import type { ObjectStore, StoreOptions } from './object-store.ts';
import type { FileMode, TreeChange, TreeEntry, Version } from './snapshot-types.ts';

const PATHS_A_CALL = 500;

const damagedSnapshot = (problem: string): SpoolError =>
  new SpoolError(
    'snapshot_missing',
    `A snapshot is missing or damaged (${problem.split('\n')[0]}).`,
    'Nothing was changed. Restore the `snapshots` folder of the state folder from a backup, or carry on without it.',
  );

/** Explains why git could not read the store. */
export function damaged(error: unknown): never {
  if (!(error instanceof GitError)) throw error;
  if (error.status !== null) throw damagedSnapshot(error.message);
  throw new SpoolError('too_large', `That is too much to read at once: ${error.message}.`, 'Ask for fewer files.');
}

/** Reads stored trees. Whatever is missing is an error, never an absent file. */
export class TreeReader {
  private readonly listings = new LRUCache<string, TreeEntry[]>({
    maxSize: 300_000,
    max: 16,
    sizeCalculation: (entries) => entries.length + 1,
  });

  constructor(protected readonly store: ObjectStore) {}

  /** Every file of a tree, in git's order: by the bytes of its path. The same array while it is cached. */
  async entries(tree: string): Promise<readonly TreeEntry[]> {
    const cached = this.listings.get(tree);
    if (cached) return cached;
    const entries: TreeEntry[] = [];
    await paced(records(await this.read(['ls-tree', '-r', '-z', tree])), (record) => {
      entries.push({ path: record.slice(53), mode: record.slice(0, 6) as FileMode, blob: record.slice(12, 52) });
    });
    this.listings.set(tree, entries);
    return entries;
  }

  /** The content of each blob, by its hash. `TREE:PATH` names a blob too. */
  async blobs(names: string[]): Promise<Map<string, Buffer>> {
    const unique = [...new Set(names)];
    const contents = new Map<string, Buffer>();
    if (unique.length === 0) return contents;
    const output = await this.read(['cat-file', '--batch', '--buffer'], { input: terminated(unique, '\n') });
    let at = 0;
    for (const name of unique) {
      const start = output.indexOf('\n', at) + 1;
      const size = / blob (\d+)\n$/.exec(output.toString('utf8', at, start))?.[1];
      if (size === undefined) throw damagedSnapshot(`no blob ${name}`);
      contents.set(name, output.subarray(start, start + Number(size)));
      at = start + Number(size) + 1;
    }
    return contents;
  }

  blob(hash: string): Promise<Buffer> {
    return this.read(['cat-file', 'blob', hash]);
  }

  /** The size in bytes of each of these blobs or trees that is still stored. */
  sizes(hashes: string[]): Promise<Map<string, number>> {
    return this.store.sizes(hashes);
  }

  /** The files that differ, in path order. A rename is a deletion and an addition. */
  async diff(from: string, to: string, paths: string[] = []): Promise<TreeChange[]> {
    const changes: TreeChange[] = [];
    if (from === to) return changes;
    const fields = records(await this.read(['diff-tree', '-r', '-z', from, to, '--', ...paths]));
    await paced(fields, (header) => {
      const [oldMode, newMode, oldBlob, newBlob] = header.slice(1).split(' ');
      changes.push(changeOf(fields.next().value, versionOf(oldMode, oldBlob), versionOf(newMode, newBlob)));
    });
    return changes;
  }

  /** A unified patch for each file that differs, or for each of `paths` that does. */
  async patches(from: string, to: string, { paths, context = 3 }: PatchOptions = {}): Promise<Map<string, string>> {
    const patches = new Map<string, string>();
    for (let at = 0; at < (paths?.length ?? 1); at += PATHS_A_CALL) {
      const some = paths?.slice(at, at + PATHS_A_CALL) ?? [];
      const [changes, output] = await Promise.all([
        this.diff(from, to, some),
        this.read(['diff-tree', '-r', '-p', `-U${context}`, from, to, '--', ...some]),
      ]);
      const pieces = splitPatch(output);
      await paced(changes, ({ path, before, after }) => {
        // Git shows a file that became a symlink, or the reverse, as two patches.
        const isTwo = before && after && (before.mode === '120000') !== (after.mode === '120000');
        patches.set(path, pieces.next().value + (isTwo ? pieces.next().value : ''));
      });
    }
    return patches;
  }

  /** Writes these files into a new or empty folder. */
  async writeOut(files: readonly TreeEntry[], folder: string): Promise<void> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await this.store
      .withIndexOf(files, (index) =>
        this.store.git(['checkout-index', '--force', '--all'], { index, workTree: folder }),
      )
      .catch(damaged);
  }

  private read(args: string[], options?: StoreOptions): Promise<Buffer> {
    return this.store.git(args, options).catch(damaged);
  }
}

interface PatchOptions {
  paths?: string[];
  /** Lines shown around each change. */
  context?: number;
}

const versionOf = (mode = '', blob = ''): Version | null =>
  mode === '000000' ? null : { mode: mode as FileMode, blob };

export const changeOf = (path: string, before: Version | null, after: Version | null): TreeChange => ({
  path,
  status: before ? (after ? 'modified' : 'deleted') : 'added',
  before,
  after,
});

/** Every line of content has a sign before it, so only a header can start this way. */
function* splitPatch(output: Buffer): Generator<string> {
  for (let start = 0; start < output.length; ) {
    const end = output.indexOf('\ndiff --git ', start) + 1 || output.length;
    yield output.toString('utf8', start, end);
    start = end;
  }
}
