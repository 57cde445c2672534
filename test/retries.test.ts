import { expect, test } from 'vitest';
import type { Run } from '../server/contract/runs.ts';
import { fail, fakeModel, say } from './support/fake-model.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';

const unavailable = (headers?: Record<string, string>) => fail(503, { error: { message: 'Overloaded' } }, headers);
const limited = (seconds: number) => fail(429, { error: { message: 'Slow down' } }, { 'retry-after': `${seconds}` });

const waiting = (spool: TestSpool, run: Run) =>
  eventually(async () => {
    const { waitingFor } = await spool.run(run);
    if (!waitingFor?.until) throw new Error('not waiting yet');
    return { ...waitingFor, until: Date.parse(waitingFor.until) };
  });

test('a failed attempt is shown, and repeated with the same bytes after a backoff', async () => {
  const model = await fakeModel([unavailable(), say('second try')]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();

  expect((await spool.ask(session, 'hi')).answer).toBe('second try');
  expect(model.requests[1]?.raw).toBe(model.requests[0]?.raw);
  expect(await spool.eventsOfType(session, 'waiting')).toMatchObject([
    { reason: 'retry', message: expect.stringMatching(/Overloaded.*retry 1 of 8/) },
  ]);
});

test('retries end at max_retries, and the session goes on', async () => {
  const soon = { 'retry-after-ms': '1' };
  const model = await fakeModel([unavailable(soon), unavailable(soon), unavailable(soon), say('back')]);
  const spool = await startSpool({ model, provider: { max_retries: 2 } });
  const session = await spool.createSession();

  expect((await spool.ask(session, 'hi')).error).toMatchObject({
    code: 'provider_unavailable',
    message: expect.stringContaining('3 times'),
  });
  expect((await spool.ask(session, 'again')).answer).toBe('back');
});

test('a rate limit pauses its whole provider until Retry-After, across a restart, and holds no slot', async () => {
  const [model, other] = [await fakeModel([limited(600)]), await fakeModel([say('unaffected')])];
  const config = { queue: { max_concurrent: 1 }, providers: { other: { wire: 'chat', base_url: other.url } } };
  const spool = await startSpool({ model, config });
  const sentAt = Date.now();
  const first = await spool.send(await spool.createSession(), 'one');
  const { until } = await waiting(spool, first);
  expect(until).toBeGreaterThanOrEqual(sentAt + 600_000);

  await spool.killAndRestart();

  const second = await spool.send(await spool.createSession(), 'two');
  expect(await waiting(spool, second)).toMatchObject({ until, message: expect.stringContaining('paused') });
  expect(await waiting(spool, first)).toMatchObject({ until });
  expect((await spool.ask(await spool.createSession({ model: 'other/m' }), 'three')).answer).toBe('unaffected');
  expect((await spool.api<Run>(`POST /v1/runs/${first.id}/cancel`)).status).toBe('cancelled');
  expect(model.requests).toHaveLength(1);
});

test('a retry that falls due after a crash is made with no client', async () => {
  const model = await fakeModel([limited(2), say('later')]);
  const spool = await startSpool({ model });
  const run = await spool.send(await spool.createSession(), 'hi');
  const { until } = await waiting(spool, run);
  await spool.killAndRestart();
  await model.received(2);

  expect(Date.now()).toBeGreaterThanOrEqual(until);
  expect((await spool.wait(run)).answer).toBe('later');
});

test('a Retry-After of weeks fails at once and pauses nothing', async () => {
  const spool = await startSpool({ model: await fakeModel([limited(14 * 86_400), say('fine')]) });
  const session = await spool.createSession();

  expect((await spool.ask(session, 'hi')).error).toMatchObject({
    code: 'rate_limited',
    message: expect.stringContaining('336 hours'),
  });
  expect((await spool.ask(session, 'again')).answer).toBe('fine');
});
