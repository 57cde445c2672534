import { withoutFence } from '../agent/output-schema.ts';
import { noUsage, type Page, type PageQuery } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { Run } from '../contract/runs.ts';
import { wires } from '../providers/wires.ts';
import type { Queue } from '../queue/queue.ts';
import type { RunRecord, RunTable } from '../queue/run-table.ts';
import type { EventLog } from '../store/event-log.ts';
import { newestFirst, toPage } from '../store/paging.ts';
import type { MessageRun } from './message-run.ts';

const needsPerson = ({ wait }: RunRecord): boolean => wait?.hint !== undefined;
const isFinal = ({ endedAt }: RunRecord): boolean => endedAt !== null;

/** Runs, as clients see and wait for them. */
export class RunViews {
  private readonly watchers = new Map<string, Set<(run: RunRecord) => void>>();

  constructor(
    private readonly log: EventLog,
    private readonly runs: RunTable,
    private readonly queue: Queue,
  ) {
    queue.on('change', (run) => {
      for (const watcher of this.watchers.get(run.id) ?? []) watcher(run);
    });
  }

  get(id: string): RunRecord {
    const run = this.runs.find(id);
    if (run) return run;
    throw new SpoolError('run_not_found', `There is no run "${id}".`, '`spool queue` shows the unfinished runs.');
  }

  /** Resolves once the run is final or needs a person. `onAbandon` is given the way to stop waiting. */
  settled(id: string, onAbandon?: (stop: () => void) => void): Promise<RunRecord> {
    return this.until(id, (run) => isFinal(run) || needsPerson(run), onAbandon);
  }

  cancel(id: string, onAbandon: (stop: () => void) => void): Promise<RunRecord> {
    this.queue.cancel(this.get(id));
    return this.until(id, isFinal, onAbandon);
  }

  list({ open, cursor, limit }: PageQuery & { open?: boolean | undefined }): Page<Run> {
    const rows = open
      ? this.runs.open(Number(cursor ?? 0), limit + 1)
      : this.runs.newest(newestFirst(cursor), limit + 1);
    return toPage(
      rows,
      limit,
      ({ position }) => position,
      (run) => this.present(run),
    );
  }

  ofSession(sessionId: string, { cursor, limit }: PageQuery): Page<Run> {
    const rows = this.runs.ofSession(sessionId, Number(cursor ?? 0), limit + 1);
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
      afterSeq: state.afterSeq,
      answer: status === 'done' ? this.answerOf(hostId ? (this.get(hostId) as MessageRun) : run) : null,
      error,
      usage: state.usage ?? noUsage,
      filesChanged: false,
      createdAt: new Date(createdAt).toISOString(),
      endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
    };
  }

  private answerOf({ sessionId, state }: MessageRun): string | null {
    const reply = state.lastReplySeq ? this.log.at(sessionId, state.lastReplySeq) : undefined;
    if (reply?.type !== 'reply') return null;
    const { text } = wires[reply.wire].read(reply.items);
    return state.answersInJson ? withoutFence(text) : text;
  }

  private until(
    id: string,
    isReached: (run: RunRecord) => boolean,
    onAbandon?: (stop: () => void) => void,
  ): Promise<RunRecord> {
    const run = this.get(id);
    if (isReached(run)) return Promise.resolve(run);
    return new Promise((resolve) => {
      const watchers = this.watchers.get(id) ?? new Set();
      const stop = () => {
        if (watchers.delete(watcher) && watchers.size === 0) this.watchers.delete(id);
      };
      const watcher = (changed: RunRecord) => {
        if (!isReached(changed)) return;
        stop();
        resolve(changed);
      };
      this.watchers.set(id, watchers.add(watcher));
      onAbandon?.(stop);
    });
  }
}
