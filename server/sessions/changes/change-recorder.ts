import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import type { Store } from '../../store/store.ts';
import type { Reach } from '../../tools/tool.ts';
import { some } from '../../workspace/paths.ts';
import { type Observed, observe, openOnFiles, openOnTree } from '../../workspace/snapshots/observation.ts';
import { isSameVersion } from '../../workspace/snapshots/rewind.ts';
import type { Snapshots, TreeChange } from '../../workspace/snapshots/snapshots.ts';
import { changeOf } from '../../workspace/snapshots/tree-reader.ts';
import { type Author, type ChangeTable, type OpenChange, ownerOf } from './change-table.ts';
import { CommandTrail, type Division } from './command-trail.ts';

const IGNORED = "A command's changes to files that git ignores or deny_read hides, and to .git, are not covered.";
const OUTSIDE = 'A file outside the workspace was written, and is not covered.';
const SHARED = 'A command ran while another session changed files here, so a change may be listed under the wrong one.';
const NOT_ITS_OWN = 'Changes that a command was not seen to make count as yours';
const UNSURE = 'These changed during a call that was not seen to write them, so the change may be yours';

/** A shorter call leaves a person no real chance to save a file in it, and most calls are shorter. */
const BRIEF_MS = 1000;

/** Records what tool calls do to files. Its caller gives it one call at a time for each workspace. */
export class ChangeRecorder {
  /** The open calls that this daemon began, and when. */
  private readonly live = new Map<number, number>();
  /** For each open call, what other calls have been found to change since it began. */
  private readonly meanwhile = new Map<number, TreeChange[]>();
  private readonly trails = new Map<number, CommandTrail>();

  constructor(
    private readonly store: Store,
    private readonly table: ChangeTable,
    private readonly snapshots: Snapshots,
  ) {}

  isLive(id: number): boolean {
    return this.live.has(id);
  }

  async open(author: Author, denyRead: string[], reach: Reach | undefined, signal: AbortSignal): Promise<void> {
    const [paths, log] = Array.isArray(reach) ? [reach] : [undefined, reach];
    const { topSessionId, workspace } = author;
    const [source, owner] = [{ root: workspace, denyRead }, ownerOf(topSessionId)];
    const opening = paths
      ? await openOnFiles(this.snapshots, source, paths, owner)
      : await openOnTree(this.snapshots, source, this.table.followed(topSessionId), owner);
    signal.throwIfAborted();
    this.store.write(() => {
      this.table.follow(topSessionId, paths ?? []);
      const id = this.table.open(author, opening);
      this.live.set(id, performance.now());
      if (log) this.trails.set(id, new CommandTrail(log, workspace));
    });
  }

  /** Looks at the workspace in the middle of a command whose writes are logged. */
  async lookIn(open: OpenChange): Promise<void> {
    const trail = this.trailOf(open);
    if (trail) await this.endSpan(open, trail);
  }

  /** Drops the record of a call that did nothing, so that it cannot claim another's edit. */
  discard({ id }: OpenChange): void {
    this.table.remove(id);
    this.live.delete(id);
    this.meanwhile.delete(id);
    this.trails.delete(id);
  }

  /** It never fails for want of a snapshot: the call has had its effects, and its result must still be stored. */
  async close(open: OpenChange): Promise<void> {
    const { id, opening, ...author } = open;
    const others = this.othersThan(open);
    const wasBrief = performance.now() - (this.live.get(id) ?? -Infinity) < BRIEF_MS;
    const notices = opening.inventory ? [IGNORED] : [];
    if (!opening.inventory && opening.files.length === 0) notices.push(OUTSIDE);
    const trail = this.trailOf(open);
    const isOthersCommand = (other: OpenChange) =>
      other.opening.inventory && other.topSessionId !== author.topSessionId;
    let files: TreeChange[] | null = null;
    let unsure: string[] = [];
    try {
      const { changes, uncovered } = await (trail ? this.endSpan(open, trail) : this.observe(open));
      if (uncovered.length > 0) notices.push(`Not covered, being too large or unreadable: ${some(uncovered)}.`);
      const divided = await (trail?.divide() ?? this.divideUnlogged(open, changes));
      files = divided.own;
      if (divided.others.length > 0) notices.push(`${NOT_ITS_OWN}: ${some(divided.others)}.`);
      unsure = wasBrief ? [] : divided.presumed;
      if (unsure.length > 0) notices.push(`${UNSURE}: ${some(unsure)}.`);
      if (!trail && opening.inventory && files.length > 0 && others.some(isOthersCommand)) notices.push(SHARED);
    } catch (error) {
      notices.push(`What a call of ${author.runId} changed could not be recorded: ${messageOf(error)}`);
    }

    this.store.write(() => {
      this.discard(open);
      if (files?.length !== 0 || notices.length > 0) this.table.add(author, { files, notices, unsure });
    });
    for (const other of others) this.meanwhile.set(other.id, (this.meanwhile.get(other.id) ?? []).concat(files ?? []));
  }

  private observe({ workspace, opening, topSessionId }: OpenChange): Promise<Observed> {
    return observe(this.snapshots, workspace, opening, ownerOf(topSessionId));
  }

  private async endSpan(open: OpenChange, trail: CommandTrail): Promise<Observed> {
    const observed = await trail.endSpan(
      () => this.observe(open),
      (changes) => this.withoutOthers(open, changes),
    );
    this.meanwhile.delete(open.id);
    return observed;
  }

  /** A file that was written after a crash had ended the command is not its work. */
  private async divideUnlogged(open: OpenChange, changes: TreeChange[]): Promise<Division> {
    const { inventory, goneBy = Infinity } = open.opening;
    const wasCut = !this.isLive(open.id);
    if (!inventory && !wasCut) return { own: changes, others: [], presumed: [] };
    const all = inventory ? this.withoutOthers(open, changes) : changes;
    const later = new Set<string>();
    for (const { path } of wasCut ? all : []) {
      const stats = await lstat(join(open.workspace, path)).catch(() => undefined);
      if (stats && stats.ctimeMs > goneBy) later.add(path);
    }
    const own = all.filter(({ path }) => !later.has(path));
    return { own, others: [...later], presumed: own.map(({ path }) => path) };
  }

  private trailOf({ id }: OpenChange): CommandTrail | undefined {
    const trail = this.trails.get(id);
    return trail?.log.isKept ? trail : undefined;
  }

  private othersThan({ id, workspace }: OpenChange): OpenChange[] {
    return this.table.underWay(workspace).filter((other) => other.id !== id);
  }

  /** A command's snapshots also show what other calls did at the same time. That is theirs. */
  private withoutOthers(open: OpenChange, changes: TreeChange[]): TreeChange[] {
    const latest = new Map(this.meanwhile.get(open.id)?.map(({ path, after }) => [path, after]));
    const beingEdited = this.othersThan(open).flatMap(({ opening }) => (opening.inventory ? [] : opening.files));
    const editedFrom = new Map(beingEdited.map(({ path, version }) => [path, version]));
    return changes.flatMap((change) => {
      const [since, until] = [latest.get(change.path), editedFrom.get(change.path)];
      if (since === undefined && until === undefined) return change;
      const before = since === undefined ? change.before : since;
      const after = until === undefined ? change.after : until;
      return isSameVersion(before, after) ? [] : changeOf(change.path, before, after);
    });
  }
}
