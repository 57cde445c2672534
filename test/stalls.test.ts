import { expect, test } from 'vitest';
import { callTool, fakeModel, hang, type Step, say } from './support/fake-model.ts';
import { manyLines, openingOf, transitionsOf } from './support/long-task.ts';
import { startSpool } from './support/spool.ts';

const files = { 'long.txt': manyLines, 'a.txt': 'one' };
const config = { permissions: 'full-access' };
const anyBreaks = { prefixBreaks: Infinity };

const read = (offset: number, text?: string) => callTool('read', { path: 'long.txt', offset, limit: 1 }, { text });
const edit = (old: string, replacement: string) => callTool('edit', { path: 'a.txt', old, new: replacement });
const shell = (command: string, more = {}) => callTool('shell', { command, ...more });
const plan = (done: number) =>
  callTool('plan', {
    items: Array.from({ length: 20 }, (_, index) => ({
      text: `item ${index}`,
      status: index < done ? 'done' : 'pending',
    })),
  });

/** Each gets the number of its step, from 0. */
const looping: Record<string, (step: number) => Step> = {
  'the same call, with some text between': (step) => read(1, `Let me try again, ${step}.`),
  'A-B-A-B': (step) => read(1 + (step % 2)),
  'edit and revert': (step) =>
    step === 0 ? callTool('read', { path: 'a.txt' }) : step % 2 ? edit('one', 'two') : edit('two', 'one'),
  'a new edit and its revert': (step) => shell(`echo ${step % 2 ? 'one' : step} > a.txt # ${step}`),
  'the same long output, but for its timestamps': () => shell('date -u +%FT%T.%NZ; seq 1 20000; exit 1'),
  'sleeping after output that only reads like a background command': () => shell('echo Still running.; sleep 0'),
  'the same failing test, but for its time': () => shell('echo "1 failed in $RANDOM ms"; exit 1'),
};

const healthy: Record<string, (step: number) => Step> = {
  'reading new parts': (step) => read(step + 1),
  'coming back to one file between new ones': (step) => read(step % 2 ? 1 : step + 2),
  'edit and test, with changing results': (step) =>
    step % 2 ? shell('cat a.txt; exit 1') : shell(`echo ${step} > a.txt`),
  'the same check after each item of the plan': (step) => (step % 3 === 2 ? plan((step + 1) / 3) : read(1)),
  'sleeping while a background process runs': (step) =>
    step === 0 ? shell('tail -f /dev/null', { background: true }) : shell('sleep 0; test -f ready'),
  'waiting on a background process': (step) =>
    step === 0 ? shell('tail -f /dev/null', { background: true }) : callTool('output', { id: backgroundId, wait: 0 }),
};
let backgroundId = '';

test('looping scripts are caught long before max_steps, and healthy ones are left alone', async () => {
  const steps = new Map<string, number>();
  const model = await fakeModel((request) => {
    const name = Object.keys({ ...looping, ...healthy }).find((each) => request.raw.includes(each)) ?? '';
    const step = steps.get(name) ?? 0;
    steps.set(name, step + 1);
    backgroundId = request.toolResults[0]?.match(/id="([^"]+)"/)?.[1] ?? backgroundId;
    return looping[name]?.(step) ?? (step < 24 ? (healthy[name]?.(step) as Step) : say('finished'));
  }, anyBreaks);
  const spool = await startSpool({ model, files, config });

  for (const name of Object.keys(looping)) {
    const session = await spool.createSession();
    expect((await spool.ask(session, name)).error, name).toMatchObject({
      code: 'stuck',
      message: expect.stringContaining('after 2 resets'),
    });
    expect(steps.get(name), name).toBeLessThan(45);
    expect(await transitionsOf(spool, session), name).toMatchObject(
      Array(2).fill({ kind: 'stall_reset', stallCount: 2 }),
    );
  }
  for (const name of Object.keys(healthy)) {
    const session = await spool.createSession();
    expect((await spool.ask(session, name)).answer, name).toBe('finished');
    expect(
      (await spool.eventsOfType(session, 'note')).map(({ topic }) => topic),
      name,
    ).not.toContain('stall');
  }
  expect(model.requests.at(-1)?.toolResults[0]).toContain('Still running');
});

test.each([{ reset: 'off' }, { stall_threshold: 0 }, { reset: 'on_compaction' }])(
  'with %o, the fourth stall ends the run',
  async (context) => {
    const model = await fakeModel(() => read(1));
    const spool = await startSpool({ model, files });
    const session = await spool.createSession({ context });

    expect((await spool.ask(session, 'loop')).error?.code).toBe('stuck');
    expect(model.requests).toHaveLength(12);
    expect(await transitionsOf(spool, session)).toEqual([]);
  },
);

test('the first stall gets a note, progress clears the count, and the count survives a restart', async () => {
  const [stall, progress] = [
    [read(1), read(1), read(1)],
    [read(2), read(3), read(4)],
  ];
  const model = await fakeModel([...stall, ...progress, ...stall, hang(), ...stall, hang(), say('out')], anyBreaks);
  const spool = await startSpool({ model, files });
  const session = await spool.createSession();
  const run = await spool.send(session, 'The task');
  await model.received(10);
  expect(model.requests[3]?.notes.at(-1)).toMatchObject({ topic: 'stall' });
  expect(await transitionsOf(spool, session)).toEqual([]);

  await spool.killAndRestart();
  await model.received(14);
  await spool.killAndRestart();

  expect((await spool.wait(run)).answer).toBe('out');
  expect(await transitionsOf(spool, session)).toMatchObject([{ kind: 'stall_reset', stallCount: 2, step: 12 }]);
  expect(model.requests[14]?.raw).toBe(model.requests[13]?.raw);
  expect(model.requests[14]?.history).toEqual([]);
  expect(openingOf(model.requests[14])).toMatch(
    /stall_reset.*same step \(read\).*Stall count: 2.*tried and failed\n- read.*The task/s,
  );
});
