import { EventEmitter } from 'node:events';
import { messageOf, SpoolError } from '../contract/errors.ts';
import { type Ending, failure, type Outcome, type Wait } from '../contract/runs.ts';
import type { Store } from '../store/store.ts';
import { explainStoreError } from '../store/store-error.ts';
import type { NewRun, RunRecord, RunTable } from './run-table.ts';

/** Does the work of one kind of run. */
export interface Executor {
  /** Goes on from whatever is stored: a first start, a wake-up and a recovery look the same. */
  execute(run: RunRecord, signal: AbortSignal): Promise<Outcome>;
  /** Called within the write that makes the run wait or end. */
  settled(run: RunRecord, outcome: Outcome): void;
}

export interface Capacity {
  total(): number;
  ofLane(lane: string): number;
}

/** After this many crashes without progress a run is retried alone, so that one more is its own doing. */
const CRASHES_BEFORE_ALONE = 3;
const STORE_RETRY_MS = 2000;
const LONGEST_SLEEP_MS = 3_600_000;

interface Slot {
  lane: string;
  controller: AbortController;
  vacated: Promise<void>;
}

const isStoreFailure = (error: unknown): boolean =>
  error instanceof SpoolError && ['disk_full', 'store_unavailable'].includes(error.code);

/** Accepts runs, gives them slots, and sees each to exactly one final state. `change` fires after the commit. */
export class Queue extends EventEmitter<{ change: [run: RunRecord]; fault: [error: unknown] }> {
  private readonly slots = new Map<string, Slot>();
  private executors: Record<string, Executor> = {};
  private state: 'halted' | 'working' | 'stopped' = 'halted';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly runs: RunTable,
    private readonly capacity: Capacity,
  ) {
    super();
    this.setMaxListeners(0);
    store.on('rollback', (error) => this.haltAndRetry(error));
  }

  /** Carries on with all that the last daemon left. */
  start(executors: Record<string, Executor>): void {
    this.executors = executors;
    this.resume(true);
  }

  /** Cuts the running runs, which go on at the next start. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    await this.abortAll();
    this.guarded(() => this.recover(false));
  }

  accept(run: NewRun): RunRecord {
    return this.change(() => [this.runs.insert(run)])[0] as RunRecord;
  }

  cancel(run: RunRecord): void {
    const target = (run.hostId && this.runs.find(run.hostId)) || run;
    const slot = this.slots.get(target.id);
    if (!slot) {
      this.change(() => this.finish(target, { status: 'cancelled' }));
      return;
    }
    // Stored, so that a crash before the run has wound down cannot revive it.
    this.runs.requestCancel(target.id);
    this.store.afterCommit(() => slot.controller.abort());
  }

  wake(id: string): void {
    this.change(() => this.runs.wake(id));
  }

  /** For a caller that no request waits on, and that so has nobody to report a failed write to. */
  nudge(id: string): void {
    this.guarded(() => this.wake(id));
  }

  wakeAll(reason: Wait['reason']): void {
    const waiting = this.runs.open().filter(({ wait }) => wait?.reason === reason);
    this.guarded(() => this.change(() => waiting.flatMap(({ id }) => this.runs.wake(id))));
  }

  /** Takes the session's steering runs into `host`, in order of acceptance. */
  absorbSteers(host: RunRecord): RunRecord[] {
    return this.announce(this.runs.absorbSteers(host));
  }

  saveState(run: RunRecord, progressed: boolean): void {
    this.runs.saveState(run, progressed);
    if (progressed && run.crashes >= CRASHES_BEFORE_ALONE) this.dispatch();
  }

  /** Fills the free slots, and sets the one timer for the next run that sleeps. */
  dispatch(): void {
    if (this.state !== 'working') return;
    this.guarded(() => {
      for (const run of this.runs.due(Date.now())) this.announce(this.runs.wake(run.id));
      for (let next = this.nextToClaim(); next; next = this.nextToClaim()) {
        for (const run of this.announce(this.runs.claim(next.id))) this.occupySlot(run);
      }
      clearTimeout(this.timer);
      const wakeAt = this.runs.nextWakeAt();
      if (wakeAt === null) return;
      this.timer = setTimeout(() => this.dispatch(), Math.min(wakeAt - Date.now(), LONGEST_SLEEP_MS));
    });
  }

  private nextToClaim(): RunRecord | undefined {
    if (this.slots.size >= this.capacity.total() || this.runs.isRunningWithCrashes(CRASHES_BEFORE_ALONE)) return;
    const taken = new Map<string, number>();
    for (const { lane } of this.slots.values()) taken.set(lane, (taken.get(lane) ?? 0) + 1);
    const full = [...taken].filter(([lane, count]) => count >= this.capacity.ofLane(lane)).map(([lane]) => lane);
    const next = this.runs.nextInLine(full);
    return next && next.crashes >= CRASHES_BEFORE_ALONE && this.slots.size > 0 ? undefined : next;
  }

  private occupySlot(run: RunRecord): void {
    const controller = new AbortController();
    // The executor starts once the caller's write is whole, and still within the same commit.
    const vacated = Promise.resolve().then(() => this.execute(run, controller.signal));
    this.slots.set(run.id, { lane: run.lane, controller, vacated });
  }

  private async execute(run: RunRecord, signal: AbortSignal): Promise<void> {
    const startedAt = performance.now();
    let outcome: Outcome | undefined;
    try {
      if (this.state === 'working') outcome = await this.executorOf(run).execute(run, signal);
    } catch (error) {
      if (!signal.aborted) outcome = this.outcomeOfFault(explainStoreError(error));
    }
    this.slots.delete(run.id);
    if (this.state !== 'working') return;
    this.guarded(() =>
      this.change(() => {
        this.runs.addActiveTime(run.id, performance.now() - startedAt);
        const current = this.runs.find(run.id);
        if (!current) return [];
        // A run that got to its end keeps it, whatever was asked meanwhile.
        if (outcome && outcome.status !== 'waiting') return this.finish(current, outcome);
        if (!outcome || current.cancelling) return this.finish(current, { status: 'cancelled' });
        this.executorOf(run).settled(current, outcome);
        return this.runs.suspend(run.id, outcome.wait);
      }),
    );
  }

  private outcomeOfFault(error: unknown): Outcome | undefined {
    if (isStoreFailure(error)) return void this.haltAndRetry(error);
    if (error instanceof SpoolError) return failure(error.code, error.message, error.hint);
    this.emit('fault', error);
    return failure('internal', `Spool failed: ${messageOf(error)}`, 'Send again. `spool daemon logs` has the details.');
  }

  private finish(run: RunRecord, ending: Ending): RunRecord[] {
    const ended = this.runs.finish(run, ending);
    for (const each of ended) this.executorOf(each).settled(each, ending);
    return ended;
  }

  private recover(crashed: boolean): void {
    const cut = this.runs.open().filter((run) => (run.status === 'running' || run.cancelling) && !run.hostId);
    this.store.write(() => {
      for (const run of cut) this.announce(this.recoverRun(run, crashed));
    });
  }

  private recoverRun(run: RunRecord, crashed: boolean): RunRecord[] {
    if (run.cancelling) return this.finish(run, { status: 'cancelled' });
    if (!crashed || run.crashes < CRASHES_BEFORE_ALONE) return this.runs.requeue(run.id, crashed);
    const message =
      'The daemon crashed four times at the same point of this run, the last time with no other run going.';
    return this.finish(run, failure('crash_loop', message, 'See `spool daemon logs`. The session can still be used.'));
  }

  private resume(crashed: boolean): void {
    if (this.state === 'stopped') return;
    this.state = 'working';
    this.guarded(() => this.recover(crashed));
    this.dispatch();
  }

  /** A write that is lost is a crash in miniature: drop what is in memory, and recover from what is stored. */
  private haltAndRetry(error: unknown): void {
    if (this.state !== 'working') return;
    this.state = 'halted';
    this.emit('fault', error);
    void this.abortAll().then(() => {
      this.timer = setTimeout(() => this.resume(false), STORE_RETRY_MS);
    });
  }

  private async abortAll(): Promise<void> {
    clearTimeout(this.timer);
    const slots = [...this.slots.values()];
    for (const { controller } of slots) controller.abort();
    await Promise.all(slots.map(({ vacated }) => vacated));
  }

  /** For writes that no caller waits on, and so could not report a failure to. */
  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.haltAndRetry(error);
    }
  }

  private change(work: () => RunRecord[]): RunRecord[] {
    const changed = this.store.write(() => this.announce(work()));
    // Not now: the caller may be within a larger write, which could still be undone.
    queueMicrotask(() => this.dispatch());
    return changed;
  }

  private announce(changed: RunRecord[]): RunRecord[] {
    for (const run of changed) this.store.afterCommit(() => this.emit('change', run));
    return changed;
  }

  private executorOf({ kind }: RunRecord): Executor {
    const executor = this.executors[kind];
    if (!executor) throw new Error(`No executor for a run of kind ${kind}.`);
    return executor;
  }
}
