import { join, resolve } from 'node:path';
import { SpoolError } from '../../contract/errors.ts';
import { askGit, GitError, gitIn, records, terminated } from '../git.ts';
import { paced } from '../pace.ts';
import type { Workspace } from '../workspace.ts';
import type { ObjectStore } from './object-store.ts';
import type { FileMode, LeftOut, Snapshot, SnapshotLimits, TreeEntry } from './snapshot-types.ts';

const SUBMODULE = '160000';

/** Copies a commit, or the person's index, from their repository into the store. Good for one snapshot. */
export class CommittedTree {
  private readonly files: TreeEntry[] = [];
  private readonly leftOut: LeftOut[] = [];

  constructor(
    private readonly store: ObjectStore,
    private readonly workspace: Workspace,
    private readonly limits: SnapshotLimits,
  ) {}

  /** `listing` is what `ls-tree -r -z` or `ls-files --stage -z` printed. */
  async take(listing: Buffer): Promise<Snapshot> {
    await this.copy('', listing);
    return { tree: await this.store.compose(this.files), leftOut: this.leftOut };
  }

  private async copy(prefix: string, listing: Buffer): Promise<void> {
    const files: TreeEntry[] = [];
    const submodules: { path: string; commit: string }[] = [];
    await paced(records(listing), (record) => {
      const [, mode, hash = '', stage = '0', name] =
        /^(\d+) (?:blob |commit )?(\w+)(?: (\d))?\t(.*)$/s.exec(record) ?? [];
      const path = prefix + name;
      if (hash.length !== 40) throw refusal('This repository names its objects by SHA-256.', 'Use the working tree.');
      if (stage !== '0') throw refusal(`${path} has a merge conflict.`, 'Resolve it and stage the file.');
      if (!this.workspace.shows(path, mode === SUBMODULE)) return;
      if (mode === SUBMODULE) submodules.push({ path, commit: hash });
      else files.push({ path, mode: mode as FileMode, blob: hash });
    });
    await this.copyBlobs(join(this.workspace.root, prefix), files);
    for (const { path, commit } of submodules) {
      const inner = await listCommit(join(this.workspace.root, path), commit).catch((error) => {
        if (!(error instanceof GitError)) throw error;
      });
      if (inner) await this.copy(`${path}/`, inner);
      else this.leftOut.push({ path, reason: 'unreadable', stamp: commit });
    }
  }

  private async copyBlobs(repository: string, files: TreeEntry[]): Promise<void> {
    const stored = await this.store.sizes(files.map(({ blob }) => blob));
    const lacking = [...new Set(files.map(({ blob }) => blob).filter((blob) => !stored.has(blob)))];
    const objects = resolve(repository, (await askGit(repository, ['rev-parse', '--git-path', 'objects'])) ?? '');
    // Quoted, because a colon would part the path in two.
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
    const available = lacking.length > 0 ? await this.store.sizes(lacking, env) : new Map<string, number>();
    const wanted = new Set<string>();
    await paced(files, (file) => {
      const size = stored.get(file.blob) ?? available.get(file.blob);
      if (size === undefined || size > this.limits.fileBytes) {
        this.leftOut.push({ path: file.path, reason: size ? 'file_size' : 'unreadable', stamp: file.blob });
        return;
      }
      this.files.push(file);
      if (available.has(file.blob)) wanted.add(file.blob);
    });
    if (wanted.size === 0) return;
    const input = terminated([...wanted], '\n');
    await this.store.git(['pack-objects', '-q', '--window=0', this.store.path('objects/pack/pack')], { input, env });
  }
}

export const listCommit = (root: string, commit: string): Promise<Buffer> =>
  gitIn(root, ['ls-tree', '-r', '-z', '--full-tree', commit]);

export const refusal = (message: string, hint: string): SpoolError => new SpoolError('invalid_request', message, hint);
