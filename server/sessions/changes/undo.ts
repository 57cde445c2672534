import { isDeepStrictEqual } from 'node:util';
import type { UndoneFile, UndoRequest, UndoResult } from '../../contract/changes.ts';
import { codeOf, messageOf, SpoolError } from '../../contract/errors.ts';
import type { Store } from '../../store/store.ts';
import { byPath, some } from '../../workspace/paths.ts';
import { obstructed, restore } from '../../workspace/snapshots/restore.ts';
import { byFile, isSameVersion, rewind } from '../../workspace/snapshots/rewind.ts';
import { isWithin, type Snapshots, type TreeChange } from '../../workspace/snapshots/snapshots.ts';
import { changeOf } from '../../workspace/snapshots/tree-reader.ts';
import { type Change, type ChangeTable, ownerOf, type Scope } from './change-table.ts';
import { noticesOf } from './diffs.ts';

export interface UndoParts {
  store: Store;
  table: ChangeTable;
  snapshots: Snapshots;
}

export interface UndoTarget {
  scope: Scope;
  topSessionId: string;
  root: string;
}

type Planned = TreeChange & Pick<UndoneFile, 'action'>;

/** One undo, or one redo. Its caller sees to it that nothing else of Spool's writes in the workspace meanwhile. */
export class Undo {
  private readonly owner: string;

  constructor(
    private readonly parts: UndoParts,
    private readonly target: UndoTarget,
  ) {
    this.owner = ownerOf(target.topSessionId);
  }

  /** `onDone` is called within the write that records it. */
  async run(request: UndoRequest, onDone: (result: UndoResult) => void): Promise<UndoResult> {
    const { store, table } = this.parts;
    const { scope, topSessionId, root } = this.target;
    const { skip = [], dryRun = false, force = false } = request;
    const standing = table.standing(scope);
    const isAnyLeft = (await byFile(filesOf(request.redo ? [] : standing))).size > 0;
    const redone = (request.redo ?? !isAnyLeft) ? table.lastUndo(scope) : null;
    const reverted = redone === null ? (request.redo ? [] : standing) : table.writtenBy(topSessionId, redone);

    const notices = noticesOf(reverted);
    const plan = await this.plan(reverted, skip, notices);
    const files = plan.map(({ path, action }) => ({ path, action }));
    const result = { sessionId: scope.sessionId, redo: request.redo || redone !== null, dryRun, files, notices };
    if (dryRun || (redone === null && !isAnyLeft)) return result;
    if (!force) requireSure(plan, reverted, scope);

    const number = redone ?? (table.lastUndo({ sessionId: topSessionId }) ?? 0) + 1;
    const changes = plan.map(({ action: _, ...change }) => change);
    const author = { sessionId: scope.sessionId, topSessionId, workspace: root, at: Date.now() };
    // On disk before the first write, so that even an undo cut by a crash can be taken back.
    const row =
      redone === null &&
      table.add({ ...author, runId: null, topRunId: null, callId: null }, { files: changes, undo: number });
    await store.committed();
    const foldersSince = reverted.reduce((earliest, { at }) => Math.min(earliest, at), Infinity);
    const lastCheck = () => this.requireUnchanged(changes);
    await restore(this.parts.snapshots, { root, changes, foldersSince, lastCheck }).catch((error) => {
      if (row) table.remove(row);
      throw explainWriteError(error);
    });
    store.write(() => {
      if (redone === null) table.markUndone(reverted, number);
      else table.forgetUndo(topSessionId, number);
      if (files.length > 0) onDone(result);
    });
    return result;
  }

  private async plan(reverted: Change[], skip: string[], notices: string[]): Promise<Planned[]> {
    const { snapshots } = this.parts;
    const chains = await byFile(filesOf(reverted));
    for (const place of skip) {
      const paths = [...chains.keys()].filter((path) => isWithin(path, place));
      if (paths.length === 0) {
        const message = `There is no change to skip at "${place}". Nothing was changed.`;
        throw new SpoolError('invalid_request', message, '`spool session diff` lists the changed files.');
      }
      for (const path of paths) chains.delete(path);
    }
    const present = await snapshots.takeFiles(this.target.root, [...chains.keys()], this.owner);
    const plan: Planned[] = [];
    const conflicts: string[] = [];
    const deleted: string[] = [];
    for (const [path, chain] of chains) {
      const now = present.get(path);
      const wanted =
        now === undefined ? 'conflict' : await rewind(now, chain, (...blobs) => snapshots.merge(...blobs, this.owner));
      if (now === undefined || wanted === 'conflict') conflicts.push(path);
      else if (!isDeepStrictEqual(now, wanted)) {
        const isAsBefore = isSameVersion(wanted, chain[0]?.before ?? null);
        const action = wanted ? (now ? (isAsBefore ? 'restored' : 'merged') : 'recreated') : 'removed';
        plan.push({ ...changeOf(path, now, wanted), action });
      } else if (!now && chain[0]?.before) deleted.push(path);
    }
    const blocked = [...conflicts, ...(await obstructed(this.target.root, plan))];
    if (blocked.length > 0) throw conflict(blocked);
    if (deleted.length > 0) notices.push(`Deleted by someone else, and not brought back: ${some(deleted)}.`);
    return plan.sort(byPath);
  }

  private async requireUnchanged(changes: TreeChange[]): Promise<void> {
    const paths = changes.map(({ path }) => path);
    const present = await this.parts.snapshots.takeFiles(this.target.root, paths, this.owner);
    const edited = changes.filter(({ path, before }) => !isDeepStrictEqual(present.get(path), before));
    if (edited.length === 0) return;
    const message = `${some(edited.map(({ path }) => path))} changed just now. Nothing was undone.`;
    throw new SpoolError('undo_conflict', message, 'Stop what is writing there, and try again.');
  }
}

function filesOf(changes: Change[]): TreeChange[] {
  return changes.flatMap(({ files, notices }) => {
    if (files) return files;
    const hint = 'Nothing was changed. `--run` undoes the other runs, one at a time.';
    throw new SpoolError('snapshot_missing', notices.join(' '), hint);
  });
}

function requireSure(plan: Planned[], reverted: Change[], { sessionId, runId }: Scope): void {
  const unsure = new Set(reverted.flatMap(({ unsure }) => unsure));
  const paths = plan.map(({ path }) => path).filter((path) => unsure.has(path));
  if (paths.length === 0) return;
  throw new SpoolError(
    'undo_unsure',
    `The change to ${some(paths)} may be yours: it was made during a call, and nothing says by whom. Nothing was undone.`,
    `\`spool session undo ${sessionId}${runId ? ` --run ${runId}` : ''} --force\` reverts these too; add \`--skip PATH\` to keep one.`,
    { paths },
  );
}

const conflict = (paths: string[]): SpoolError =>
  new SpoolError(
    'undo_conflict',
    `Later edits conflict with this undo in ${some(paths)}. Nothing was changed.`,
    'Take those edits back and try again, or leave a file as it is with `--skip PATH`.',
    { paths },
  );

function explainWriteError(error: unknown): unknown {
  if (error instanceof SpoolError || !codeOf(error)) return error;
  const message = `A file could not be written (${messageOf(error)}). Nothing was changed.`;
  return new SpoolError(
    'undo_conflict',
    message,
    'Remove the cause and try again, or leave it out with `--skip PATH`.',
  );
}
