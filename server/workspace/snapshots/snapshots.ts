import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { SpoolError } from '../../contract/errors.ts';
import { sha256 } from '../../store/hash.ts';
import { GitError, gitIn, resolveCommit } from '../git.ts';
import { Turns } from '../pace.ts';
import { Workspace } from '../workspace.ts';
import { CommittedTree, listCommit, refusal } from './committed-trees.ts';
import { ObjectStore } from './object-store.ts';
import { storeFiles, storeMerged } from './single-files.ts';
import { Keeps } from './snapshot-keeps.ts';
import {
  type Inventory,
  type Snapshot,
  type Source,
  snapshotLimits,
  type TreeEntry,
  type Version,
} from './snapshot-types.ts';
import { TreeIndex } from './tree-index.ts';
import { damaged, TreeReader } from './tree-reader.ts';

export * from './snapshot-types.ts';

export const SNAPSHOT_LIFE_MS = 30 * 24 * 60 * 60 * 1000;

/**
 * Immutable pictures of workspace files, as git trees in a private object store. A call that makes a tree
 * takes an `owner`, who keeps it from that moment; with none, it lasts until the next `collect`.
 */
export class Snapshots extends TreeReader {
  private readonly keeps = new Keeps(this.store);
  private readonly turns = new Turns();
  private readonly indexes = new LRUCache<string, TreeIndex>({ max: 64 });
  private readonly copies = new LRUCache<string, Snapshot>({ max: 64 });

  constructor(
    private readonly home: string,
    private readonly limits = snapshotLimits,
  ) {
    super(new ObjectStore(join(home, 'snapshots')));
  }

  /** The working tree as it is now: tracked files, and the others that git does not ignore. */
  take(source: Source, owner?: string): Promise<Snapshot> {
    return this.making(source, owner, () => this.withIndex(source, (index) => index.take(this.workspaceOf(source))));
  }

  takeInventory(source: Source, owner: string, { withIgnored = false } = {}): Promise<Inventory> {
    return this.making(source, owner, () =>
      this.withIndex(source, async (index) => ({
        ...(await index.take(this.workspaceOf(source))),
        permissions: index.permissions,
        ignored: withIgnored ? await index.ignored(source.root) : [],
      })),
    );
  }

  /** What is in the workspace and not in its latest snapshot. */
  lacking(source: Source): Promise<string[]> {
    return this.withIndex(source, (index) => index.lacking(source.root)).catch(explain(source.root));
  }

  /** Just these files, ignored or not. One that is too large or unreadable is not in the answer. */
  takeFiles(root: string, paths: string[], owner: string): Promise<Map<string, Version | null>> {
    return this.store.writing(async () => {
      const files = await storeFiles(this.store, root, paths, this.limits).catch(explain(root));
      await this.keeps.add(
        owner,
        [...files.values()].flatMap((version) => version?.blob ?? []),
      );
      return files;
    });
  }

  /** The blob that has both sides' edits of `base`, or null if they collide. */
  async merge(base: string, ours: string, theirs: string, owner: string): Promise<string | null> {
    const sides = await Promise.all([ours, base, theirs].map((blob) => this.blob(blob)));
    return this.store.writing(async () => {
      const blob = await storeMerged(this.store, sides);
      if (blob) await this.keeps.add(owner, [blob]);
      return blob;
    });
  }

  /** Lends `work` a folder that holds these files. */
  async withFiles<Result>(entries: TreeEntry[], work: (folder: string) => Promise<Result>): Promise<Result> {
    return this.store.withScratch(async (folder) => {
      await this.store.writing(() => this.writeOut(entries, folder));
      return work(folder);
    });
  }

  /** A commit, with the submodules that are checked out. The same files give the same tree as `take`. */
  async takeCommit(source: Source, ref: string, owner?: string): Promise<Snapshot> {
    const commit = await resolveCommit(source.root, ref);
    if (!commit) throw refusal(`"${ref}" is not a commit in ${source.root}.`, 'Name a branch, a tag or a commit hash.');
    return this.making(source, owner, async () => this.copy(source, await listCommit(source.root, commit)));
  }

  /** What the person has staged. In a hook, `indexFile` is the GIT_INDEX_FILE that git is about to commit. */
  takeStaged(source: Source, owner?: string, indexFile?: string): Promise<Snapshot> {
    // Git takes a missing index for an empty one.
    if (indexFile && !existsSync(indexFile)) {
      return Promise.reject(refusal(`The index ${indexFile} does not exist.`, 'Unset GIT_INDEX_FILE, or correct it.'));
    }
    const env = indexFile ? { GIT_INDEX_FILE: indexFile } : undefined;
    return this.making(source, owner, async () =>
      this.copy(source, await gitIn(source.root, ['ls-files', '--stage', '-z'], { env })),
    );
  }

  /** The tree of exactly these entries, which come from other trees. */
  compose(entries: readonly TreeEntry[], owner?: string): Promise<string> {
    return this.store.writing(async () => {
      const tree = await this.store.compose(entries).catch(damaged);
      if (owner) await this.keeps.add(owner, [tree]);
      return tree;
    });
  }

  /** Adds trees or blobs to those that `owner`, any short name, keeps. */
  keep(owner: string, hashes: string[]): Promise<void> {
    return this.store.writing(() => this.keeps.add(owner, hashes));
  }

  release(owner: string): Promise<void> {
    return this.store.writing(() => this.keeps.release(owner));
  }

  async owners(): Promise<string[]> {
    return existsSync(this.store.folder) ? this.store.writing(() => this.keeps.owners()) : [];
  }

  /**
   * Gives back the disk of all that nobody keeps. It costs next to nothing unless something was released.
   * A workspace's latest snapshot is a cache that makes the next one fast, and goes after `idleMs` unused.
   */
  async collect({ idleMs = SNAPSHOT_LIFE_MS } = {}): Promise<void> {
    if (!existsSync(this.store.folder)) return;
    await this.store.sweeping(async () => {
      if (!(await this.keeps.dropIndexes(idleMs))) return;
      this.copies.clear();
      for (const key of [...this.indexes.keys()]) {
        if (!existsSync(this.store.path('indexes', key))) this.indexes.delete(key);
      }
      await this.keeps.sweep();
    });
  }

  private async copy(source: Source, listing: Buffer): Promise<Snapshot> {
    const key = keyOf(source) + sha256(listing);
    const snapshot =
      this.copies.get(key) ??
      (await new CommittedTree(this.store, this.workspaceOf(source), this.limits).take(listing));
    // What is unreadable now, such as a submodule that is not checked out, may not stay so.
    if (snapshot.leftOut.every(({ reason }) => reason !== 'unreadable')) this.copies.set(key, snapshot);
    return snapshot;
  }

  private withIndex<Result>(source: Source, work: (index: TreeIndex) => Promise<Result>): Promise<Result> {
    const key = keyOf(source);
    return this.turns.take(key, () => {
      const index = this.indexes.get(key) ?? new TreeIndex(this.store, this.store.path('indexes', key), this.limits);
      this.indexes.set(key, index);
      return work(index);
    });
  }

  private making<Made extends Snapshot>(source: Source, owner: string | undefined, make: () => Promise<Made>) {
    return this.store.writing(async () => {
      const snapshot = await make().catch(explain(source.root));
      if (owner) await this.keeps.add(owner, [snapshot.tree]);
      return snapshot;
    });
  }

  private workspaceOf({ root, denyRead }: Source): Workspace {
    return new Workspace(root, { denyRead, hidden: [realpathSync.native(this.home)] });
  }
}

const explain =
  (root: string) =>
  (error: unknown): never => {
    if (!(error instanceof GitError)) throw error;
    throw new SpoolError(
      'store_unavailable',
      `No snapshot of ${root} could be taken: ${error.message}`,
      "Check that the folder can be read, and that the state folder's disk has room.",
    );
  };

/** Other `deny_read` patterns see other files, so they get an index of their own. */
const keyOf = ({ root, denyRead }: Source): string => sha256(JSON.stringify([root, denyRead])).slice(0, 32);
