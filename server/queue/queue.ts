import { EventEmitter } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { problemOf, SpoolError } from '../contract/errors.ts';
import { type Ending, failure, type Outcome, type Wait } from '../contract/runs.ts';
import type { Store } from '../store/store.ts';
import { DamagedStore, explainStoreError, isStoreFailure } from '../store/store-error.ts';
import { Alarm } from './alarm.ts';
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

/** After three crashes without progress a run is retried alone, so that one more is its own doing. */
const goesAlone = ({ crashes }: RunRecord): boolean => crashes >= 3;

const STORE_RETRY_MS = 2000;
/** What ends these waits can be missed while no queue is working, so their runs look again. */
const RECHECKED_WAITS = ['key', 'config', 'agents'] as const;

interface Slot {
  run: RunRecord;
  controller: AbortController;
  vacated: Promise<void>;
}

type Events = {
  /** After the commit. */
  change: [run: RunRecord];
  fault: [error: unknown];
  /** At the start, and once it has got over a failed write: whatever else that write cut can go on. */
  resumed: [];
  clockSetBack: [ms: number];
};

/** Accepts runs, gives them slots, and sees each to exactly one final state. */
export class Queue extends EventEmitter<Events> {
  private readonly slots = new Map<string, Slot>();
  private executors: Record<string, Executor> = {};
  private state: 'halted' | 'working' | 'stopped' = 'halted';
  private readonly alarm = new Alarm();
  /** The failure of the store that has halted it. */
  haltedBy: unknown;

  constructor(
    private readonly store: Store,
    private readonly runs: RunTable,
    private readonly capacity: Capacity,
  ) {
    super();
    this.setMaxListeners(0);
    store.on('rollback', (error, windDown) => windDown(this.halt(error)));
    store.on('failure', (error) => void this.halt(error));
  }

  /** Carries on with all that the last daemon left. */
  start(executors: Record<string, Executor>): void {
    this.executors = executors;
    this.resume(true);
  }

  /** For a start that cannot come, so that no run is accepted only to wait for it. */
  refuseRuns(cause: unknown): void {
    this.haltedBy = explainStoreError(cause);
  }

  /** Cuts the running runs, which go on at the next start. */
  async stop(): Promise<void> {
    this.state = 'stopped';
    await this.abortAll();
    this.guarded(() => this.recover(false));
  }

  accept(run: NewRun): RunRecord {
    if (this.haltedBy) throw this.haltedBy;
    return this.change(() => [this.runs.insert(run)])[0] as RunRecord;
  }

  cancel(run: RunRecord): void {
    const target = (run.hostId && this.runs.find(run.hostId)) || run;
    const slot = this.slots.get(target.id);
    // Before the start there is no executor to tell, and the recovery ends the run.
    if (!slot && target.kind in this.executors) {
      this.change(() => this.finish(target, { status: 'cancelled' }));
      return;
    }
    // Stored, so that a crash before the run has wound down cannot revive it.
    this.runs.requestCancel(target.id);
    this.store.afterCommit(() => slot?.controller.abort());
  }

  wake(id: string): void {
    this.change(() => this.runs.wake(id));
  }

  /** For a caller that no request waits on, and that so has nobody to report a failed write to. */
  nudge(id: string): void {
    this.guarded(() => this.wake(id));
  }

  wakeAll(reason: Wait['reason']): void {
    const waiting = () => this.runs.open().filter(({ wait }) => wait?.reason === reason);
    this.guarded(() => this.change(() => waiting().flatMap(({ id }) => this.runs.wake(id))));
  }

  /** Takes the session's steering runs into `host`, in order of acceptance. */
  absorbSteers(host: RunRecord): RunRecord[] {
    return this.announce(this.runs.absorbSteers(host));
  }

  /** A run that makes progress is no longer suspected of causing crashes. */
  progressed(id: string): void {
    const run = this.slots.get(id)?.run;
    if (!run?.crashes) return;
    this.runs.forgetCrashes(id);
    run.crashes = 0;
    this.dispatchSoon();
  }

  /** Fills the free slots, and sets the one timer for the next run that sleeps. */
  dispatch(): void {
    if (this.state !== 'working') return;
    this.guarded(() => {
      this.followClock();
      this.alarm.clear();
      if (this.runs.nextWakeAt() !== null) this.wakeDue();
      for (let next = this.nextToClaim(); next; next = this.nextToClaim()) {
        for (const run of this.announce(this.runs.claim(next.id))) this.occupySlot(run);
      }
    });
  }

  private wakeDue(): void {
    for (const run of this.runs.due(Date.now())) this.announce(this.runs.wake(run.id));
    const wakeAt = this.runs.nextWakeAt();
    if (wakeAt !== null) this.alarm.set(wakeAt, () => this.dispatch());
  }

  /** Not now: the caller may be within a larger write, which could still be undone. */
  private dispatchSoon(): void {
    queueMicrotask(() => this.dispatch());
  }

  private followClock(): void {
    const setback = this.alarm.takeSetback();
    if (setback === 0) return;
    this.runs.bringWakesForward(setback);
    this.emit('clockSetBack', setback);
  }

  private nextToClaim(): RunRecord | undefined {
    if (this.slots.size >= this.capacity.total()) return;
    const taken = new Map<string, number>();
    for (const { run } of this.slots.values()) {
      if (goesAlone(run)) return;
      taken.set(run.lane, (taken.get(run.lane) ?? 0) + 1);
    }
    const full = [...taken].filter(([lane, count]) => count >= this.capacity.ofLane(lane)).map(([lane]) => lane);
    const next = this.runs.nextInLine(full);
    return next && goesAlone(next) && this.slots.size > 0 ? undefined : next;
  }

  private occupySlot(run: RunRecord): void {
    const controller = new AbortController();
    // The executor starts once the caller's write is whole, and still within the same commit.
    const vacated = Promise.resolve().then(() => this.execute(run, controller.signal));
    this.slots.set(run.id, { run, controller, vacated });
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
        const current = this.runs.addActiveTime(run.id, performance.now() - startedAt);
        if (!current) return [];
        // A run that got to its end keeps it, whatever was asked meanwhile.
        if (outcome && outcome.status !== 'waiting') return this.finish(current, outcome);
        if (!outcome || current.cancelling) return this.finish(current, { status: 'cancelled' });
        this.executorOf(run).settled(current, outcome);
        this.followClock();
        return this.runs.suspend(run.id, outcome.wait);
      }),
    );
  }

  private outcomeOfFault(error: unknown): Outcome | undefined {
    if (isStoreFailure(error)) return void this.halt(error);
    if (!(error instanceof SpoolError)) this.emit('fault', error);
    return { status: 'failed', error: problemOf(error) };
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
    if (!crashed || !goesAlone(run)) return this.runs.requeue(run.id, crashed);
    const message =
      'The daemon crashed four times at the same point of this run, the last time with no other run going.';
    return this.finish(run, failure('crash_loop', message, 'See `spool daemon logs`. The session can still be used.'));
  }

  private resume(crashed: boolean): void {
    if (this.state === 'stopped') return;
    this.state = 'working';
    this.haltedBy = undefined;
    this.guarded(() => this.recover(crashed));
    for (const reason of RECHECKED_WAITS) this.wakeAll(reason);
    this.dispatch();
    if (this.state === 'working') this.guarded(() => this.emit('resumed'));
  }

  /**
   * A write that is lost is a crash in miniature: drop what is in memory, and recover from what is stored.
   * Resolves once no run is executing.
   */
  private async halt(thrown: unknown): Promise<void> {
    if (this.state !== 'working') return this.abortAll();
    const error = explainStoreError(thrown);
    this.state = 'halted';
    if (isStoreFailure(error)) this.haltedBy = error;
    this.emit('fault', error);
    await this.abortAll();
    // To go on before a reply can be stored would pay for it again and again.
    if (!(error instanceof DamagedStore)) void this.resumeWithRoom();
  }

  private async resumeWithRoom(): Promise<void> {
    do await delay(STORE_RETRY_MS);
    while (this.state === 'halted' && !(await this.store.hasRoom()));
    this.resume(false);
  }

  private async abortAll(): Promise<void> {
    this.alarm.clear();
    const slots = [...this.slots.values()];
    for (const { controller } of slots) controller.abort();
    await Promise.all(slots.map(({ vacated }) => vacated));
  }

  /** For writes that no caller waits on, and so could not report a failure to. */
  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      void this.halt(error);
    }
  }

  private change(work: () => RunRecord[]): RunRecord[] {
    const changed = this.store.write(() => this.announce(work()));
    this.dispatchSoon();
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
