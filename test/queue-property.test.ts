import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTick } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failure, type Outcome } from '../server/contract/runs.ts';
import { type Executor, Queue } from '../server/queue/queue.ts';
import { type RunRecord, RunTable } from '../server/queue/run-table.ts';
import { Store } from '../server/store/store.ts';
import { scratchFolder } from './support/files.ts';
import { ReferenceQueue, type ReferenceRun } from './support/reference-queue.ts';

// The product finds its migrations from the bundle, and this test runs the source.
vi.mock('../server/store/package.ts', () => ({ packageRoot: join(import.meta.dirname, '..') }));

// Raise it for a longer search: QUEUE_RUNS=5000 npx vitest run test/queue-property.test.ts
const numRuns = Number(process.env.QUEUE_RUNS ?? 60);
const LANES: Record<string, number> = { narrow: 1, wide: 2 };
const ofLane = (lane: string) => LANES[lane] ?? Infinity;

/** The real queue on a real store, with executors that end when they are told to. */
class Rig {
  readonly ids: string[] = [];
  readonly endings: string[] = [];
  readonly executing = new Map<string, { signal: AbortSignal; end(outcome: Outcome | Error): void }>();
  store!: Store;
  runs!: RunTable;
  queue!: Queue;

  constructor(
    private readonly path: string,
    private readonly total: number,
  ) {
    this.start();
  }

  start(beforeQueueStarts?: () => void): void {
    this.executing.clear();
    this.store = Store.open(this.path);
    Reflect.get(this.store, 'db').pragma('foreign_keys = OFF'); // Sessions are only names here.
    this.runs = new RunTable(this.store);
    this.queue = new Queue(this.store, this.runs, { total: () => this.total, ofLane });
    const executor: Executor = {
      execute: ({ id }, signal) =>
        new Promise<Outcome>((resolve, reject) => {
          expect(this.executing.has(id), 'a run executes once at a time').toBe(false);
          this.executing.set(id, { signal, end: (how) => (how instanceof Error ? reject(how) : resolve(how)) });
        }).finally(() => this.executing.delete(id)),
      settled: ({ id }, { status }) => void (status === 'waiting' || this.endings.push(id)),
    };
    beforeQueueStarts?.();
    this.queue.start({ job: executor });
  }

  async stop(): Promise<void> {
    const stopped = this.queue.stop();
    for (const { signal, end } of this.executing.values()) end(signal.reason);
    await stopped;
  }
}

const which = fc.nat(30);
const plain = <Type extends string>(type: Type) => fc.record({ type: fc.constant(type), which });
const accept = fc.record({
  type: fc.constant('accept' as const),
  session: fc.constantFrom('a', 'a', 'b', 'c', null),
  lane: fc.constantFrom('narrow', 'wide', 'open'),
  steers: fc.boolean(),
});
const anyAction = fc.oneof(
  { weight: 6, arbitrary: accept },
  { weight: 3, arbitrary: plain('crash') },
  ...(['done', 'failed', 'wait', 'sleep', 'cancel', 'wake', 'absorb', 'progress', 'tick', 'stop'] as const).map(plain),
);
type Action = typeof anyAction extends fc.Arbitrary<infer Value> ? Value : never;

async function perform(action: Action, rig: Rig, reference: ReferenceQueue): Promise<void> {
  if (action.type === 'accept') {
    const { session: sessionId, lane, steers } = action;
    rig.ids.push(rig.queue.accept({ kind: 'job', sessionId, lane, steers, input: {}, state: {} }).id);
    return reference.accept(action);
  }
  const { type, which } = action;
  if (type === 'tick') {
    // To one alarm at a time, since runs that wake apart draw their tickets apart.
    return void vi.advanceTimersToNextTimer();
  }
  if (type === 'crash' || type === 'stop') {
    if (type === 'stop') await rig.stop();
    vi.clearAllTimers();
    rig.store.close();
    rig.start();
    return reference.restart(type === 'crash');
  }
  const among = type === 'cancel' || type === 'wake' ? reference.runs : reference.executing;
  const run = among[which % among.length];
  if (!run) return;
  const record = rig.runs.find(rig.ids[reference.runs.indexOf(run)] ?? '') as RunRecord;
  const execution = rig.executing.get(record.id);
  const until = type === 'sleep' ? Date.now() + 1000 * (1 + (which % 3)) : Infinity;
  const suspend = () => {
    const wait = until < Infinity ? { until: new Date(until).toISOString() } : {};
    execution?.end({ status: 'waiting', wait: { reason: 'retry', message: '', ...wait } });
    reference.suspend(run, until);
  };
  const both = {
    done: () => [execution?.end({ status: 'done' }), reference.end(run, 'done')],
    failed: () => [
      execution?.end(run.cancelling ? execution.signal.reason : failure('code', '', '')),
      reference.end(run, run.cancelling ? 'cancelled' : 'failed'),
    ],
    wait: suspend,
    sleep: suspend,
    cancel: () => [rig.queue.cancel(record), reference.cancel(run)],
    wake: () => [rig.queue.wake(record.id), reference.wake(run)],
    absorb: () => [rig.queue.absorbSteers(record), reference.absorbSteers(run)],
    progress: () => [rig.queue.progressed(record.id), Object.assign(run, { crashes: 0 })],
  };
  both[type]();
}

function compare({ ids, runs, executing, endings }: Rig, reference: ReferenceQueue): void {
  const idOf = (run: ReferenceRun) => ids[reference.runs.indexOf(run)];
  const records = ids.map((id) => runs.find(id) as RunRecord);
  expect(records.map(({ status, hostId }) => [status, hostId])).toEqual(
    reference.runs.map(({ status, host }) => [status, host ? idOf(host) : null]),
  );
  expect(new Map([...executing].map(([id, { signal }]) => [id, signal.aborted]))).toEqual(
    new Map(reference.executing.map((run) => [idOf(run), run.cancelling ?? false])),
  );
  const ended = records.filter(({ endedAt }) => endedAt !== null).map(({ id }) => id);
  expect(endings.toSorted(), 'each ending is told once').toEqual(ended.sort());
}

test('the queue does as a simple reference does, whatever happens', { timeout: 30_000 + numRuns * 500 }, async () => {
  const folder = scratchFolder();
  Store.open(join(folder, 'empty.db')).close();
  vi.useFakeTimers({ toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());

  const anyHistory = fc.array(anyAction, { maxLength: 70, size: 'max' });
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 3 }), anyHistory, async (total, actions) => {
    copyFileSync(join(folder, 'empty.db'), join(folder, 'spool.db'));
    const [rig, reference] = [new Rig(join(folder, 'spool.db'), total), new ReferenceQueue({ total, ofLane })];
    try {
      for (const action of actions) {
        await perform(action, rig, reference);
        reference.dispatch(Date.now());
        await nextTick();
        await rig.store.committed();
        compare(rig, reference);
      }
    } finally {
      vi.clearAllTimers();
      rig.store.close();
    }
  });
  await fc.assert(property, { numRuns, seed: 10 });
});

test('a cancel that comes while the daemon is still ending orphans holds once the queue starts', async () => {
  const rig = new Rig(join(scratchFolder(), 'spool.db'), 1);
  onTestFinished(() => rig.store.close());
  const accept = () => rig.queue.accept({ kind: 'job', sessionId: 'a', lane: 'open', input: {}, state: {} });
  const [cut, queued, spared] = [accept(), accept(), accept()];
  await nextTick();
  rig.store.close();

  rig.start(() => [cut, queued].map((run) => rig.queue.cancel(run)));
  await nextTick();

  expect(rig.endings).toEqual([cut.id, queued.id]);
  expect([...rig.executing.keys()]).toEqual([spared.id]);
});

test('damage that is met after a commit, where no caller can be told, stops new work', async () => {
  const rig = new Rig(join(scratchFolder(), 'spool.db'), 1);
  onTestFinished(() => rig.store.close());
  const { page } = rig.store.one<{ page: number }>("SELECT rootpage AS page FROM sqlite_schema WHERE name = 'fixes'");
  const { path } = rig.store;
  rig.store.close();
  writeFileSync(path, readFileSync(path).fill('x', (page - 1) * 4096, page * 4096));
  rig.start();
  rig.queue.on('change', () => rig.store.all('SELECT * FROM fixes'));
  const accept = () => rig.queue.accept({ kind: 'job', sessionId: 'a', lane: 'open', input: {}, state: {} });

  accept();
  await rig.store.committed();

  expect(accept).toThrow('damaged');
});
