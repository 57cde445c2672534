import type { Logger } from 'pino';
import type { Diff, FileSides, UndoRequest, UndoResult } from '../../contract/changes.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { Pin } from '../../contract/settings.ts';
import type { RunTable } from '../../queue/run-table.ts';
import type { Store } from '../../store/store.ts';
import type { Reach } from '../../tools/tool.ts';
import { Turns, untilAborted } from '../../workspace/pace.ts';
import { some } from '../../workspace/paths.ts';
import { byFile } from '../../workspace/snapshots/rewind.ts';
import { SNAPSHOT_LIFE_MS, type Snapshots } from '../../workspace/snapshots/snapshots.ts';
import type { SessionRecord, SessionTable } from '../session-table.ts';
import { ChangeRecorder } from './change-recorder.ts';
import { ChangeTable, type OpenChange, OWNER_PREFIX, type Scope } from './change-table.ts';
import { Diffs } from './diffs.ts';
import { Undo } from './undo.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const FIRST_SPAN_MS = 1000;
/** Each span is this much longer than the last, and this many times as long as a look at the workspace takes. */
const SPAN_GROWTH = 1.05;
const SPAN_PER_LOOK = 20;
const LOOK_MARGIN_MS = 5000;
const EXPIRED = `Changes from over ${SNAPSHOT_LIFE_MS / DAY_MS} days ago are not covered: their snapshots have expired.`;

export interface ChangingCall {
  sessionId: string;
  runId: string;
  callId: string;
}

interface CallersRun {
  session: SessionRecord;
  pin: Pin;
  signal: AbortSignal;
}

export interface ChangesParts {
  store: Store;
  snapshots: Snapshots;
  sessionTable: SessionTable;
  runs: RunTable;
  logger: Logger;
}

/** What sessions changed in their workspaces. */
export class Changes {
  private readonly table: ChangeTable;
  private readonly recorder: ChangeRecorder;
  private readonly diffs: Diffs;
  /** By workspace, so that no call begins in the middle of an undo. */
  private readonly turns = new Turns();
  private collectedAt = Date.now();

  constructor(private readonly parts: ChangesParts) {
    this.table = new ChangeTable(parts.store);
    this.recorder = new ChangeRecorder(parts.store, this.table, parts.snapshots);
    this.diffs = new Diffs(this.table, parts.snapshots);
  }

  /** Ahead of a call's first effect. Without `reach` it may change any file. */
  async before(call: ChangingCall, reach: Reach | undefined, { session, pin, signal }: CallersRun): Promise<void> {
    const { sessionId, runId, callId } = call;
    const { workspace } = session;
    const topSessionId = this.topOf(session).id;
    const topRunId = this.parts.runs.lockHolder(topSessionId)?.id ?? null;
    const opened = this.turns.take(workspace, async () => {
      await this.close(call);
      const author = { sessionId, runId, callId, topSessionId, topRunId, workspace, at: Date.now() };
      await this.recorder.open(author, pin.config.deny_read, reach, signal);
      const logged = reach && !Array.isArray(reach) && this.table.findOpen(call);
      if (logged) this.lookInLater(logged, FIRST_SPAN_MS);
    });
    // A first snapshot can take long. A cancel does not wait for it, and the next one gains from it.
    await untilAborted(opened, signal);
  }

  /**
   * Returns fingerprints of the workspace, equal whenever the session's changes add up to the same.
   * `failed` is for a call that itself reported a failure. If it named its files, it has left them alone.
   */
  after(call: ChangingCall, { session }: CallersRun, failed = false): Promise<{ before: string; after: string }> {
    if (Date.now() - this.collectedAt > DAY_MS) void this.collect();
    const topSessionId = this.topOf(session).id;
    return this.turns.take(session.workspace, async () => {
      const before = this.table.fingerprint(topSessionId);
      await this.close(call, failed);
      return { before, after: this.table.fingerprint(topSessionId) };
    });
  }

  async changedFiles({ id }: SessionRecord): Promise<string[]> {
    const changes = this.table.standing({ sessionId: id }).flatMap(({ files }) => files ?? []);
    return [...(await byFile(changes)).keys()].sort();
  }

  diff(session: SessionRecord, run?: string): Promise<Diff> {
    return this.diffs.show(this.scopeOf(session, run), session.workspace);
  }

  sides(session: SessionRecord, path: string, run?: string): Promise<FileSides> {
    return this.diffs.sides(this.scopeOf(session, run), path);
  }

  async undo(session: SessionRecord, request: UndoRequest): Promise<UndoResult> {
    const { store, snapshots, sessionTable, runs } = this.parts;
    const root = session.workspace;
    const target = { scope: this.scopeOf(session, request.run), topSessionId: this.topOf(session).id, root };
    const result = await this.turns.take(root, () => {
      const writer = runs.lockHolder(target.topSessionId)?.id ?? this.table.writerIn(root);
      if (writer) {
        throw new SpoolError(
          'session_busy',
          `The run ${writer} is still at work in ${root}. Nothing was changed.`,
          `Wait for it with \`spool wait ${writer}\`, or end it with \`spool cancel ${writer}\`.`,
        );
      }
      return new Undo({ store, snapshots, table: this.table }, target).run(request, (done) => {
        for (const id of new Set([session.id, target.topSessionId])) {
          sessionTable.holdNote(id, { topic: 'undo', text: noteOf(done) });
        }
      });
    });
    if (result.files.length > 0 || !result.notices.includes(EXPIRED)) return result;
    throw new SpoolError('snapshot_missing', EXPIRED, 'Nothing was changed. Use git to take those changes back.');
  }

  /** Ends the records that a crash left open, and lets go of old and removed sessions' snapshots. It never fails. */
  async collect(): Promise<void> {
    const { store, snapshots, logger } = this.parts;
    this.collectedAt = Date.now();
    try {
      for (const cut of this.table.underWay().filter(({ id }) => !this.recorder.isLive(id))) {
        await this.turns.take(cut.workspace, () => this.close(cut));
      }
      const ours = (await snapshots.owners()).filter((owner) => owner.startsWith(OWNER_PREFIX));
      const done = ours.filter((owner) => this.expire(owner.slice(OWNER_PREFIX.length)));
      await store.committed();
      for (const owner of done) await snapshots.release(owner);
      await snapshots.collect();
    } catch (err) {
      logger.error({ err }, 'snapshots could not be collected');
    }
  }

  /** A look that fails only makes its span longer. */
  private lookInLater(open: OpenChange, spanMs: number): void {
    const look = async () => {
      // A later call may have the same ids.
      if (this.table.findOpen(open)?.at !== open.at) return;
      const began = performance.now();
      await this.recorder.lookIn(open).catch(() => {});
      this.lookInLater(open, Math.max(spanMs * SPAN_GROWTH, (performance.now() - began) * SPAN_PER_LOOK));
    };
    this.table.setGoneBy(open.id, Math.ceil(Date.now() + spanMs + LOOK_MARGIN_MS));
    setTimeout(() => this.turns.take(open.workspace, look).catch(() => {}), spanMs).unref();
  }

  /** Returns whether the session needs its snapshots no longer. */
  private expire(sessionId: string): boolean {
    const session = this.parts.sessionTable.find(sessionId);
    if (!session) return true;
    const age = Date.now() - (this.table.lastChangeAt(sessionId) ?? session.updatedAt);
    if (age < SNAPSHOT_LIFE_MS || this.parts.runs.lockHolder(sessionId)) return false;
    this.table.expire(sessionId, EXPIRED);
    return true;
  }

  private async close(call: { runId: string | null; callId: string | null }, failed = false): Promise<void> {
    const open = this.table.findOpen(call);
    if (open && failed && !open.opening.inventory) this.recorder.discard(open);
    else if (open) await this.recorder.close(open);
  }

  private topOf(session: SessionRecord): SessionRecord {
    const parent = session.parentId && this.parts.sessionTable.find(session.parentId);
    return parent ? this.topOf(parent) : session;
  }

  private scopeOf({ id: sessionId }: SessionRecord, name: string | undefined): Scope {
    if (name === undefined) return { sessionId };
    const { runs } = this.parts;
    const run = /^\d{1,9}$/.test(name) ? runs.ofSession(sessionId, Number(name) - 1, 1)[0] : runs.find(name);
    if (run?.sessionId !== sessionId || ![run.id, String(run.number)].includes(name)) {
      throw new SpoolError('run_not_found', `The session has no run "${name}".`, 'Give its id, or its number: 1, 2, …');
    }
    // A message that was steered into a run made no calls of its own.
    return { sessionId, runId: run.hostId ?? run.id };
  }
}

function noteOf({ redo, files }: UndoResult): string {
  const what = redo ? 'took back an undo, so your earlier changes are in these files again' : 'undid your changes to';
  const list = files.map(({ path, action }) => `${path} (${action})`);
  return `The user ${what}: ${some(list, 100)}. Read a file again before you edit it.`;
}
