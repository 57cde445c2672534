import { describe, expect, test } from 'vitest';
import type { Page } from '../server/contract/common.ts';
import type { Run } from '../server/contract/runs.ts';
import { callTools, fakeModel, hang, say } from './support/fake-model.ts';
import { gate } from './support/gate.ts';
import { eventually, startSpool } from './support/spool.ts';

const list = callTools([{ name: 'list', arguments: {} }]);

describe('the session lock', () => {
  test('sends at once are answered in order of acceptance, each seeing the answers before it', async () => {
    const model = await fakeModel((request) => say(`re: ${request.lastUserText}`));
    const spool = await startSpool({ model });
    const session = await spool.createSession();

    const accepted = await Promise.all(Array.from({ length: 20 }, (_, n) => spool.send(session, `q${n}`)));
    const runs = (await Promise.all(accepted.map((run) => spool.wait(run)))).sort((a, b) => a.number - b.number);

    expect(runs.map(({ number }) => number)).toEqual(runs.map((_, index) => index + 1));
    expect(runs.map(({ answer }) => answer)).toEqual(runs.map(({ preview }) => `re: ${preview}`));
    expect(model.requests.at(-1)?.history.map(({ text }) => text)).toEqual(
      runs.flatMap(({ preview, answer }) => [preview, answer]).slice(0, -1),
    );
    expect(model.maxInFlight).toBe(1);
  });

  test('order does not come from the clock', async () => {
    const model = await fakeModel((request) => say(request.lastUserText));
    // Each reading of the daemon's clock is a minute before the last.
    const backwards = 'let now = Date.now(); Date.now = () => (now -= 60000);';
    const spool = await startSpool({
      model,
      env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(backwards)}` },
    });
    const session = await spool.createSession();
    const runs = [await spool.send(session, 'a'), await spool.send(session, 'b'), await spool.send(session, 'c')];

    expect((await Promise.all(runs.map((run) => spool.wait(run)))).map(({ answer }) => answer)).toEqual([
      'a',
      'b',
      'c',
    ]);
    expect(model.requests.map(({ lastUserText }) => lastUserText)).toEqual(['a', 'b', 'c']);
    expect(Date.parse(runs[2]?.createdAt ?? '')).toBeLessThan(Date.parse(runs[0]?.createdAt ?? ''));
  });
});

describe('limits', () => {
  test('sessions take turns, so a long backlog does not starve a newcomer', async () => {
    const held = gate();
    const model = await fakeModel((request) => held.then(() => say(request.lastUserText)));
    const spool = await startSpool({ model, config: { queue: { max_concurrent: 1 } } });
    const [a, b] = [await spool.createSession(), await spool.createSession()];
    const runs = [];
    for (const text of ['a1', 'a2', 'a3']) runs.push(await spool.send(a, text));
    for (const text of ['b1', 'b2']) runs.push(await spool.send(b, text));
    held.open();
    await Promise.all(runs.map((run) => spool.wait(run)));

    expect(model.requests.map(({ lastUserText }) => lastUserText)).toEqual(['a1', 'b1', 'a2', 'b2', 'a3']);
    expect(model.maxInFlight).toBe(1);
  });

  test('a full provider holds back only its own runs, and a raised limit needs no restart', async () => {
    const slow = await fakeModel(() => hang());
    const other = await fakeModel([say('free')]);
    const providers = (limit: number) => ({
      slow: { wire: 'chat', base_url: slow.url, max_concurrent: limit },
      other: { wire: 'chat', base_url: other.url },
    });
    const spool = await startSpool({ config: { model: 'slow/m', providers: providers(2) } });
    for (const text of ['1', '2', '3']) await spool.send(await spool.createSession(), text);
    await slow.received(2);

    expect((await spool.ask(await spool.createSession({ model: 'other/m' }), 'hi')).answer).toBe('free');
    const open = await spool.api<Page<Run>>('GET /v1/runs?open=true');
    expect(open.items.map(({ status }) => status)).toEqual(['running', 'running', 'queued']);

    spool.configure({ model: 'slow/m', providers: providers(3) });
    await spool.api('GET /v1/doctor');
    await slow.received(3);
  });
});

describe('a busy session', () => {
  test('steer joins the next step, and both runs end together', async () => {
    const held = gate();
    const model = await fakeModel((request) => (request.toolResults.length ? say('both') : held.then(() => list)));
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    const first = await spool.send(session, 'task');
    await model.received(1);
    const steers = [
      await spool.send(session, 'also this', { busy: 'steer' }),
      await spool.send(session, 'and that', { busy: 'steer' }),
    ];
    held.open();

    for (const steer of steers)
      expect(await spool.wait(steer)).toMatchObject({ status: 'done', answer: 'both', steered: first.id });
    expect((await spool.wait(first)).answer).toBe('both');
    expect(model.requests).toHaveLength(2);
    expect(model.requests[1]?.raw).toMatch(/function_call_output.*also this.*and that/);
  });

  test('steer runs next when there is no further step', async () => {
    const held = gate();
    const model = await fakeModel((request) => held.then(() => say(request.lastUserText)));
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    await spool.send(session, 'task');
    const queued = await spool.send(session, 'later');
    const steer = await spool.send(session, 'now', { busy: 'steer' });
    held.open();
    await spool.wait(queued);

    expect(await spool.run(steer)).toMatchObject({ answer: 'now', steered: null });
    expect(model.requests.map(({ lastUserText }) => lastUserText)).toEqual(['task', 'now', 'later']);
  });

  test('interrupt cancels the active run and then queues; reject answers 409', async () => {
    const model = await fakeModel([hang('half'), say('second'), say('third')]);
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    const first = await spool.send(session, 'one');
    await spool.send(session, 'two');
    await model.received(1);

    const refusal = await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: 'no', busy: 'reject' });
    expect(refusal).toMatchObject({ status: 409, code: 'session_busy' });
    expect(await spool.ask(session, 'three', { busy: 'interrupt' })).toMatchObject({ answer: 'third', number: 3 });
    expect((await spool.run(first)).status).toBe('cancelled');
    expect(model.requests[1]?.history.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
  });
});

test('a queued and a running run can be cancelled, and a finished one stays as it is', async () => {
  const model = await fakeModel([hang(), say('third')]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  const [first, second, third] = [
    await spool.send(session, 'one'),
    await spool.send(session, 'two'),
    await spool.send(session, 'three'),
  ];
  await model.received(1);
  const cancel = (run: Run) => spool.api<Run>(`POST /v1/runs/${run.id}/cancel`);

  expect((await cancel(second)).status).toBe('cancelled');
  expect((await spool.run(third)).status).toBe('queued');
  expect((await cancel(first)).status).toBe('cancelled');
  await eventually(async () => expect((await spool.run(third)).answer).toBe('third'));
  expect((await cancel(third)).status).toBe('done');
  expect(model.requests[1]?.raw).not.toContain('"two"');
  expect((await spool.eventsOfType(session, 'run_end')).map(({ runId }) => runId)).toEqual([
    second.id,
    first.id,
    third.id,
  ]);
});

test('an Idempotency-Key gives the same run, across a restart too, and refuses another body', async () => {
  const model = await fakeModel([say('once')]);
  const spool = await startSpool({ model });
  const route = `POST /v1/sessions/${(await spool.createSession()).id}/runs?wait=true`;
  const key = { 'idempotency-key': 'k1' };
  const runs = await Promise.all([1, 2, 3].map(() => spool.api<Run>(route, { input: 'hi' }, key)));
  await spool.killAndRestart();
  runs.push(await spool.api<Run>(route, { input: 'hi', env: { TERM: 'other' } }, key));

  expect(new Set(runs.map(({ id, answer }) => `${id} ${answer}`))).toEqual(new Set([`${runs[0]?.id} once`]));
  expect(await spool.refusal(route, { input: 'bye' }, key)).toMatchObject({
    status: 409,
    code: 'idempotency_conflict',
  });
});
