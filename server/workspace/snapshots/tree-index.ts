import { createHash } from 'node:crypto';
import { copyFile, rm, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { GitError, records, terminated } from '../git.ts';
import { paced } from '../pace.ts';
import type { Workspace } from '../workspace.ts';
import type { ObjectStore, StoreOptions } from './object-store.ts';
import type { Snapshot, SnapshotLimits } from './snapshot-types.ts';
import { Lookout, listFolder, stampOf } from './tree-listing.ts';
import { type NewFile, Survey, type Watch } from './tree-survey.ts';

const BATCH = { files: 10_000, bytes: 128 * 1024 * 1024 };
/** From this many files on, one pack is faster than an object file each. */
const FILES_FOR_A_PACK = 100;
/** A folder that was too much to list is not tried at every step. */
const RETRY_LISTING_MS = 30 * 60_000;

/** The last snapshot, and all that must be the same for it to hold. */
interface Memory {
  snapshot: Snapshot;
  folders: string[];
  listings: string;
  watches: Map<string, Watch>;
  permissions: Map<string, number>;
}

/** A private git index of one workspace: its stat cache tells which files need reading. One call at a time. */
export class TreeIndex {
  private memory: Memory | undefined;
  private readonly unlistableUntil = new Map<string, number>();

  constructor(
    private readonly store: ObjectStore,
    private readonly file: string,
    private readonly limits: SnapshotLimits,
  ) {}

  /** Those of the private and read-only files in the last snapshot. */
  get permissions(): [string, number][] {
    return [...(this.memory?.permissions ?? [])];
  }

  /** The files and folders that exist and that git ignores, in the repositories of the last snapshot. */
  async ignored(root: string): Promise<string[]> {
    const ignored: string[] = [];
    for (const folder of this.folders) {
      const which = ['--others', '--ignored', '--directory'];
      const listing = await this.list(join(root, folder), which);
      if (!listing) ignored.push(folder);
      await paced(listing ? records(listing) : [], (name) => {
        const path = join(folder, name.replace(/\/$/, ''));
        // A folder that merely holds only ignored files is listed too, and then those are.
        if (path.startsWith(`${ignored.at(-1)}/`)) ignored.pop();
        ignored.push(path);
      });
    }
    return ignored;
  }

  /** All that the last snapshot lacks. A folder of which it has nothing is named once, with a closing slash. */
  async lacking(root: string): Promise<string[]> {
    return [...records(await this.git(root, ['ls-files', '-z', '--others', '--directory']))];
  }

  async take(workspace: Workspace): Promise<Snapshot> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.update(workspace);
      } catch (error) {
        this.memory = undefined;
        if (!(error instanceof GitError) || attempt === 3) throw error;
        // A file that changes while it is read fails once. What fails twice is the index, which is only a cache.
        await this.store.repair();
        if (attempt === 2) await rm(this.file, { force: true });
      }
    }
  }

  /** The root and the repositories inside it, as of the last snapshot. */
  private get folders(): string[] {
    return this.memory?.folders ?? ['.'];
  }

  private async update(workspace: Workspace): Promise<Snapshot> {
    const { root } = workspace;
    const listings = new Map<string, Promise<Buffer | null>>();
    const list = (folder: string) => {
      const listing = listings.get(folder) ?? this.list(join(root, folder), ['--cached', '--others']);
      listings.set(folder, listing);
      return listing;
    };
    const last = this.memory;
    const [stale, digest] = await Promise.all([
      this.stalePaths(root),
      // A nested repository may be gone, which the survey will find.
      digestOf(this.folders.map(list)).catch(() => undefined),
    ]);
    if (last && stale.size === 0 && digest === last.listings) return last.snapshot;

    const held = new Set<string>();
    await paced(records(await this.git(root, ['ls-files', '-z'])), (path) => held.add(path));
    const full = last?.snapshot.leftOut.some(({ reason }) => reason === 'total_size') ?? false;
    const survey = await new Survey(workspace, this.limits, { held, stale, full, thorough: !last }, list).run();
    const finished = await this.apply(root, survey);
    const snapshot = { tree: await this.store.writeTree(this.file), leftOut: survey.leftOut };
    await writeFile(`${this.file}.json`, JSON.stringify({ root, tree: snapshot.tree }), { mode: 0o600 });
    const { folders, watches, permissions } = survey;
    for (const [path, watch] of last?.watches ?? []) {
      if (watch.until < Infinity && !stale.has(path) && !watches.has(path)) watches.set(path, watch);
    }
    for (const [path, bits] of last?.permissions ?? []) if (!stale.has(path)) permissions.set(path, bits);
    const listed = finished ? await digestOf(folders.map(list)) : '';
    this.memory = { snapshot, folders, watches, permissions, listings: listed };
    return snapshot;
  }

  private async list(folder: string, which: string[]): Promise<Buffer | null> {
    if (Date.now() < (this.unlistableUntil.get(folder) ?? 0)) return null;
    const listing = await listFolder(this.store, folder, which, this.limits.milliseconds);
    if (!listing) this.unlistableUntil.set(folder, Date.now() + RETRY_LISTING_MS);
    return listing;
  }

  private async stalePaths(root: string): Promise<Set<string>> {
    const stale = new Set<string>();
    if (this.memory) {
      const { watches } = this.memory;
      const now = new Date();
      const lookout = new Lookout(root);
      await paced(watches, ([path, { stamp, until }]) => {
        if (stampOf(lookout.stats(path)) !== stamp) stale.add(path);
        else if (until < now.getTime()) watches.delete(path);
      });
      // Git reads every file that is as new as the index. The watches have just vouched for those.
      if (stale.size === 0) await utimes(this.file, now, now).catch(() => {});
    }
    await paced(records(await this.git(root, ['diff-files', '-z', '--name-only'])), (path) => stale.add(path));
    return stale;
  }

  /** Returns whether time sufficed. It stops between batches, so that git is never cut off in a pack. */
  private async apply(root: string, survey: Survey): Promise<boolean> {
    const deadline = Date.now() + this.limits.milliseconds;
    // Nothing else writes this index, so a lock on it is a dead daemon's.
    await rm(`${this.file}.lock`, { force: true });
    // A stale file is dropped too: left in, it would pass for unchanged if git's coarser stamp were the same.
    if (survey.dropped.length > 0) {
      await this.git(root, ['update-index', '--force-remove', '-z', '--stdin'], { input: terminated(survey.dropped) });
    }
    let finished = true;
    for (const [index, batch] of [...batches(survey.added)].entries()) {
      finished &&= Date.now() < deadline;
      if (finished) await Promise.all([this.add(root, batch), index > 0 && this.writeTreesAhead()]);
      else await paced(batch, ({ path, stamp }) => survey.leaveOut(path, 'time', stamp));
    }
    return finished;
  }

  private add(root: string, files: NewFile[]): Promise<Buffer> {
    return this.git(root, ['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], {
      input: terminated(files.map(({ path }) => path)),
      config: files.length >= FILES_FOR_A_PACK ? { 'core.bigFileThreshold': '0' } : {},
      // Else glibc shrinks and grows the heap for every file that git packs, which takes half of the time.
      env: { MALLOC_TOP_PAD_: '4000000' },
    });
  }

  /** Each folder's tree waits for the disk, which it may as well do while more files are read. */
  private writeTreesAhead(): Promise<string> {
    return this.store.withScratch(async (folder) => {
      await copyFile(this.file, join(folder, 'index'));
      return this.store.writeTree(join(folder, 'index'));
    });
  }

  private git(root: string, args: string[], options?: StoreOptions): Promise<Buffer> {
    return this.store.git(args, { ...options, workTree: root, index: this.file });
  }
}

async function digestOf(listings: Promise<Buffer | null>[]): Promise<string> {
  const digest = createHash('sha1');
  for (const listing of await Promise.all(listings)) digest.update(listing ?? 'too long').update('\0');
  return digest.digest('hex');
}

function* batches(files: NewFile[]): Generator<NewFile[]> {
  let start = 0;
  let bytes = 0;
  for (const [index, { size }] of files.entries()) {
    bytes += size;
    if (index + 1 < files.length && index + 1 - start < BATCH.files && bytes < BATCH.bytes) continue;
    yield files.slice(start, index + 1);
    start = index + 1;
    bytes = 0;
  }
}
