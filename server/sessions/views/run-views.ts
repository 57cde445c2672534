import { withoutFence } from '../../agent/output-schema.ts';
import type { Page, PageQuery } from '../../contract/common.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { Run } from '../../contract/runs.ts';
import { contentOf } from '../../providers/wires.ts';
import type { Queue } from '../../queue/queue.ts';
import type { RunRecord, RunTable } from '../../queue/run-table.ts';
import type { EventLog } from '../../store/event-log.ts';
import { newestFirst, toPage } from '../../store/paging.ts';
import { DamagedStore } from '../../store/store-error.ts';
import type { MessageRun } from '../message-run.ts';
import type { Subagents } from '../run/subagents.ts';

const needsPerson = ({ wait }: RunRecord): boolean => wait?.hint !== undefined;
const isFinal = ({ endedAt }: RunRecord): boolean => endedAt !== null;

/** A damaged store ends every wait, since no run will go on. */
type Watcher = (change: RunRecord | DamagedStore) => void;

/** Runs, as clients see and wait for them. */
export class RunViews {
  private readonly watchers = new Map<string, Set<Watcher>>();

  constructor(private readonly parts: { log: EventLog; runs: RunTable; queue: Queue; subagents: Subagents }) {
    parts.queue.on('change', (run) => {
      for (const watcher of this.watchers.get(run.id) ?? []) watcher(run);
    });
    parts.queue.on('fault', (error) => {
      if (!(error instanceof DamagedStore)) return;
      for (const watchers of this.watchers.values()) for (const watcher of watchers) watcher(error);
    });
  }

  get(id: string): RunRecord {
    const run = this.parts.runs.find(id);
    if (run) return run;
    throw new SpoolError('run_not_found', `There is no run "${id}".`, '`spool queue` shows the unfinished runs.');
  }

  /** Resolves once the run is final or needs a person. `onAbandon` is given the way to stop waiting. */
  settled(id: string, onAbandon?: (stop: () => void) => void): Promise<RunRecord> {
    return this.until(id, (run) => isFinal(run) || needsPerson(run), onAbandon);
  }

  cancel(id: string, onAbandon: (stop: () => void) => void): Promise<RunRecord> {
    this.parts.queue.cancel(this.get(id));
    return this.until(id, isFinal, onAbandon);
  }

  list({ open, cursor, limit }: PageQuery & { open?: boolean | undefined }): Page<Run> {
    const rows = open
      ? this.parts.runs.open(Number(cursor ?? 0), limit + 1)
      : this.parts.runs.newest(newestFirst(cursor), limit + 1);
    return toPage(
      rows,
      limit,
      ({ position }) => position,
      (run) => this.present(run),
    );
  }

  ofSession(sessionId: string, { cursor, limit }: PageQuery): Page<Run> {
    const rows = this.parts.runs.ofSession(sessionId, Number(cursor ?? 0), limit + 1);
    return toPage(
      rows,
      limit,
      ({ number }) => number,
      (run) => this.present(run),
    );
  }

  present(record: RunRecord): Run {
    const run = record as MessageRun;
    const { id, sessionId, number, status, wait, hostId, error, state, createdAt, endedAt } = run;
    return {
      id,
      sessionId,
      number,
      status,
      preview: state.preview,
      waitingFor: wait,
      needsPerson: needsPerson(run),
      steered: hostId,
      afterSeq: state.afterSeq ?? 0,
      answer: status === 'done' ? this.answerOf(hostId ? (this.get(hostId) as MessageRun) : run) : null,
      error,
      usage: this.parts.subagents.spentBy(run).usage,
      filesChanged: state.filesChanged ?? false,
      createdAt: new Date(createdAt).toISOString(),
      endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
    };
  }

  private answerOf({ sessionId, state }: MessageRun): string | null {
    const reply = state.lastReplySeq ? this.parts.log.at(sessionId, state.lastReplySeq) : undefined;
    if (reply?.type !== 'reply') return null;
    const { text } = contentOf(reply);
    return state.answersInJson && !state.chore ? withoutFence(text) : text;
  }

  private until(
    id: string,
    isReached: (run: RunRecord) => boolean,
    onAbandon?: (stop: () => void) => void,
  ): Promise<RunRecord> {
    const { haltedBy } = this.parts.queue;
    const run = this.get(id);
    if (isReached(run)) return Promise.resolve(run);
    if (haltedBy instanceof DamagedStore) throw haltedBy;
    return new Promise((resolve, reject) => {
      const watchers = this.watchers.get(id) ?? new Set();
      const stop = () => {
        if (watchers.delete(watcher) && watchers.size === 0) this.watchers.delete(id);
      };
      const watcher: Watcher = (changed) => {
        if (changed instanceof DamagedStore) return reject(changed);
        if (!isReached(changed)) return;
        stop();
        resolve(changed);
      };
      this.watchers.set(id, watchers.add(watcher));
      onAbandon?.(stop);
    });
  }
}
