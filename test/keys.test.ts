import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type FakeModel, fakeModel, hang, say } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

const openai = (model: { url: string }, key: string) => ({ OPENAI_BASE_URL: model.url, OPENAI_API_KEY: key });
const keysSeen = (model: FakeModel) =>
  model.requests.map(({ headers }) => headers.authorization?.replace('Bearer ', ''));

test("the caller's key comes first, then the stored one, then the daemon's, and a change needs no restart", async () => {
  const model = await fakeModel(() => say('ok'));
  const spool = await startSpool({ env: openai(model, 'daemon') });
  const session = await spool.createSession();
  await spool.ask(session, '1');
  await spool.api('PUT /v1/auth/openai', { key: 'stored', env: { OPENAI_BASE_URL: model.url } });
  await spool.ask(session, '2');
  await spool.ask(session, '3', { env: openai(model, 'caller') });
  await spool.ask(session, '4', { env: openai(model, 'changed') });
  expect(statSync(join(spool.home, 'auth.json')).mode & 0o777).toBe(0o600);
  await spool.api('DELETE /v1/auth/openai');
  await spool.ask(session, '5');

  expect(keysSeen(model)).toEqual(['daemon', 'stored', 'caller', 'changed', 'daemon']);
});

test('a key goes only to the origin that it was given for', async () => {
  const [own, other] = [await fakeModel([]), await fakeModel([say('ok')])];
  const spool = await startSpool({ env: openai(own, 'daemon') });
  await spool.api('PUT /v1/auth/openai', { key: 'stored', env: { OPENAI_BASE_URL: own.url } });

  await spool.ask(await spool.createSession(), 'hi', { env: { OPENAI_BASE_URL: other.url } });

  expect(keysSeen(other)).toEqual([undefined]);
});

test('resumed runs that lack their key wait, visibly, for one of the same origin', async () => {
  const [model, elsewhere] = [await fakeModel([hang(), say('one'), say('two')]), await fakeModel([])];
  const spool = await startSpool();
  const env = openai(model, 'first');
  const session = await spool.createSession(undefined, { env });
  const [cut, queued] = [await spool.send(session, '1', { env }), await spool.send(session, '2', { env })];
  await model.received(1);
  await spool.killAndRestart(openai(elsewhere, 'wrong'));

  await spool.api('POST /v1/auth', { env: openai(elsewhere, 'wrong') });
  expect(await spool.wait(cut)).toMatchObject({
    status: 'waiting',
    needsPerson: true,
    waitingFor: { reason: 'key', hint: expect.stringContaining('OPENAI_API_KEY') },
  });

  await spool.api('POST /v1/auth', { env: openai(model, 'brought') });
  expect((await spool.wait(queued)).answer).toBe('two');
  expect(keysSeen(model)).toEqual(['first', 'brought', 'brought']);
});

test('with no model, or no key for it, nothing is accepted and the next step is named', async () => {
  const spool = await startSpool();
  expect(await spool.refusal('POST /v1/sessions', { workspace: spool.workspace })).toMatchObject({
    code: 'no_model',
    hint: expect.stringContaining('ANTHROPIC_API_KEY'),
  });
  spool.configure({
    model: 'keyed/m',
    providers: { keyed: { wire: 'chat', base_url: (await fakeModel([])).url, api_key_env: 'KEYED' } },
  });
  const session = await spool.createSession();
  expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: 'hi' })).toMatchObject({
    code: 'no_key',
    hint: 'Set KEYED, or run `spool auth login keyed`.',
  });
});
