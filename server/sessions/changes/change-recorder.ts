import { messageOf } from '../../contract/errors.ts';
import type { Store } from '../../store/store.ts';
import { observe, openOnFiles, openOnTree } from '../../workspace/snapshots/observation.ts';
import { isSameVersion } from '../../workspace/snapshots/rewind.ts';
import type { Snapshots, TreeChange } from '../../workspace/snapshots/snapshots.ts';
import { changeOf } from '../../workspace/snapshots/tree-reader.ts';
import { type Author, type ChangeTable, type OpenChange, ownerOf } from './change-table.ts';
import { named } from './diffs.ts';

const IGNORED = "A command's changes to files that git ignores or deny_read hides, and to .git, are not covered.";
const OUTSIDE = 'A file outside the workspace was written, and is not covered.';
const SHARED = 'A command ran while another session changed files here, so a change may be listed under the wrong one.';
const CUT = 'A crash cut a call, so every change from its start until the restart counts as its own.';

/** Records what tool calls do to files. Its caller gives it one call at a time for each workspace. */
export class ChangeRecorder {
  /** The open calls that this daemon began. */
  private readonly live = new Set<number>();
  /** For each open call, what other calls have been found to change since it began. */
  private readonly meanwhile = new Map<number, TreeChange[]>();

  constructor(
    private readonly store: Store,
    private readonly table: ChangeTable,
    private readonly snapshots: Snapshots,
  ) {}

  isLive(id: number): boolean {
    return this.live.has(id);
  }

  async open(author: Author, denyRead: string[], paths: string[] | undefined, signal: AbortSignal): Promise<void> {
    const { topSessionId, workspace } = author;
    const [source, owner] = [{ root: workspace, denyRead }, ownerOf(topSessionId)];
    const opening = paths
      ? await openOnFiles(this.snapshots, source, paths, owner)
      : await openOnTree(this.snapshots, source, this.table.followed(topSessionId), owner);
    signal.throwIfAborted();
    this.store.write(() => {
      this.table.follow(topSessionId, paths ?? []);
      this.live.add(this.table.open(author, opening));
    });
  }

  /** Drops the record of a call that did nothing, so that it cannot claim another's edit. */
  discard({ id }: OpenChange): void {
    this.table.remove(id);
    this.live.delete(id);
    this.meanwhile.delete(id);
  }

  /** It never fails for want of a snapshot: the call has had its effects, and its result must still be stored. */
  async close(open: OpenChange): Promise<void> {
    const { id, opening, ...author } = open;
    const others = this.table.underWay(author.workspace).filter((other) => other.id !== id);
    const notices = [...(opening.inventory ? [IGNORED] : []), ...(this.isLive(id) ? [] : [CUT])];
    if (!opening.inventory && opening.files.length === 0) notices.push(OUTSIDE);
    let files: TreeChange[] | null = null;
    try {
      const { changes, uncovered } = await observe(
        this.snapshots,
        author.workspace,
        opening,
        ownerOf(author.topSessionId),
      );
      files = opening.inventory ? withoutOthers(changes, this.meanwhile.get(id) ?? [], others) : changes;
      if (uncovered.length > 0) notices.push(`Not covered, being too large or unreadable: ${named(uncovered)}.`);
    } catch (error) {
      notices.push(`What a call of ${author.runId} changed could not be recorded: ${messageOf(error)}`);
    }
    const isOthersCommand = (other: OpenChange) =>
      other.opening.inventory && other.topSessionId !== author.topSessionId;
    if (opening.inventory && files?.length && others.some(isOthersCommand)) notices.push(SHARED);

    this.store.write(() => {
      this.discard(open);
      if (files?.length !== 0 || notices.length > 0) this.table.add(author, files, notices);
    });
    for (const other of others) this.meanwhile.set(other.id, (this.meanwhile.get(other.id) ?? []).concat(files ?? []));
  }
}

/** A command's snapshots also show what other calls did at the same time. That is theirs. */
function withoutOthers(changes: TreeChange[], ended: TreeChange[], open: OpenChange[]): TreeChange[] {
  const latest = new Map(ended.map(({ path, after }) => [path, after]));
  const beingEdited = open.flatMap(({ opening }) => (opening.inventory ? [] : opening.files));
  const editedFrom = new Map(beingEdited.map(({ path, version }) => [path, version]));
  return changes.flatMap((change) => {
    const [since, until] = [latest.get(change.path), editedFrom.get(change.path)];
    if (since === undefined && until === undefined) return change;
    const before = since === undefined ? change.before : since;
    const after = until === undefined ? change.after : until;
    return isSameVersion(before, after) ? [] : changeOf(change.path, before, after);
  });
}
