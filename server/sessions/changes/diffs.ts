import { isUtf8 } from 'node:buffer';
import type { ChangedFile, Diff, FileSides } from '../../contract/changes.ts';
import { SpoolError } from '../../contract/errors.ts';
import { paced } from '../../workspace/pace.ts';
import { byPath } from '../../workspace/paths.ts';
import { byFile, isSameVersion, rewind } from '../../workspace/snapshots/rewind.ts';
import type { Snapshots, TreeChange, Version } from '../../workspace/snapshots/snapshots.ts';
import { changeOf } from '../../workspace/snapshots/tree-reader.ts';
import { type Change, type ChangeTable, ownerOf, type Scope } from './change-table.ts';

const PATCH_LIMITS = { fileBytes: 4 * 1024 ** 2, totalBytes: 32 * 1024 ** 2 };

export const noticesOf = (changes: Change[]): string[] => [...new Set(changes.flatMap(({ notices }) => notices))];

/** Shows what sessions have changed. It reads the record, never the workspace. */
export class Diffs {
  constructor(
    private readonly table: ChangeTable,
    private readonly snapshots: Snapshots,
  ) {}

  async show(scope: Scope, workspace: string): Promise<Diff> {
    const calls = this.table.standing(scope);
    const changes = await this.net(calls);
    const patches = await this.patchesOf(changes, ownerOf(calls[0]?.topSessionId ?? ''));
    const files: ChangedFile[] = [];
    await paced(changes, ({ path, status }) => files.push(describe(path, status, patches.get(path) ?? null)));
    const canRedo = this.table.lastUndo(scope) !== null;
    return { sessionId: scope.sessionId, workspace, files, notices: noticesOf(calls), canRedo };
  }

  async sides(scope: Scope, path: string): Promise<FileSides> {
    const [change] = await this.net(this.table.standing(scope), path);
    if (!change) {
      throw new SpoolError('not_found', `The session has no change to ${path}.`, 'Its diff lists the changed files.');
    }
    const read = (version: Version | null) => version && this.snapshots.blob(version.blob);
    const [before, after] = await Promise.all([read(change.before), read(change.after)]);
    const binary = [before, after].some((content) => content && (content.includes(0) || !isUtf8(content)));
    const text = (content: Buffer | null) => (content && !binary ? content.toString() : null);
    return { path, status: change.status, binary, before: text(before), after: text(after) };
  }

  /** Each file as the last call left it, against what undo would make of that. So others' edits are on both sides. */
  private async net(calls: Change[], only?: string): Promise<TreeChange[]> {
    const changes: TreeChange[] = [];
    const owner = ownerOf(calls[0]?.topSessionId ?? '');
    const all = calls.flatMap(({ files }) => files ?? []).filter(({ path }) => path === (only ?? path));
    for (const [path, chain] of await byFile(all)) {
      const after = chain.at(-1)?.after ?? null;
      const rewound = await rewind(after, chain, (...blobs) => this.snapshots.merge(...blobs, owner));
      const before = rewound === 'conflict' ? (chain[0]?.before ?? null) : rewound;
      if (!isSameVersion(before, after)) changes.push(changeOf(path, before, after));
    }
    return changes.sort(byPath);
  }

  private async patchesOf(changes: TreeChange[], owner: string): Promise<Map<string, string>> {
    if (changes.length === 0) return new Map();
    const blobsOf = ({ before, after }: TreeChange) => [before, after].flatMap((version) => version?.blob ?? []);
    const sizes = await this.snapshots.sizes(changes.flatMap(blobsOf));
    let room = PATCH_LIMITS.totalBytes;
    const shown = changes.filter((change) => {
      const bytes = blobsOf(change).reduce((sum, blob) => sum + (sizes.get(blob) ?? 0), 0);
      if (bytes > Math.min(room, PATCH_LIMITS.fileBytes)) return false;
      room -= bytes;
      return true;
    });
    const treeOf = (side: 'before' | 'after') =>
      this.snapshots.compose(
        shown.flatMap(({ path, [side]: version }) => (version ? [{ ...version, path }] : [])),
        owner,
      );
    return this.snapshots.patches(...(await Promise.all([treeOf('before'), treeOf('after')])));
  }
}

function describe(path: string, status: ChangedFile['status'], patch: string | null): ChangedFile {
  const counts = { additions: 0, deletions: 0 };
  let inHunk = false;
  for (const line of patch?.split('\n') ?? []) {
    if (line.startsWith('@@') || line.startsWith('diff ')) inHunk = line[0] === '@';
    else if (inHunk && line[0] === '+') counts.additions++;
    else if (inHunk && line[0] === '-') counts.deletions++;
  }
  return { path, status, ...counts, binary: patch?.includes('\nBinary files ') ?? false, patch };
}
