import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Session } from '../server/contract/sessions.ts';
import { callTool, callTools, fakeModel, hang, type ModelRequest, say } from './support/fake-model.ts';
import { gate } from './support/gate.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';

const usage = { inputTokens: 100, outputTokens: 1 };
const delegate = (...tasks: string[]) =>
  callTools(
    tasks.map((task) => ({ name: 'agent', arguments: { task } })),
    { usage },
  );
const parentStep = ({ afterTools, toolResults }: ModelRequest, ...tasks: string[]) =>
  afterTools ? say(toolResults.join(' | '), { usage }) : delegate(...tasks);
const childrenOf = async (spool: TestSpool, { id }: Session) =>
  (await spool.api<{ items: Session[] }>(`GET /v1/sessions?parent=${id}`)).items;

test('children run at once up to their limit, under their parent, with their cost added', async () => {
  const twoStarted = gate();
  const model = await fakeModel(async (request) => {
    if (request.lastUserText === 'parent') return parentStep(request, 'a', 'b', 'c');
    if (model.requests.length === 3) twoStarted.open();
    return twoStarted.then(() => say(`did ${request.lastUserText}`, { usage }));
  });
  const spool = await startSpool({ model });
  const session = await spool.createSession({ agents: { max_concurrent: 2 } });

  expect(await spool.ask(session, 'parent')).toMatchObject({
    answer: 'did a | did b | did c',
    usage: { inputTokens: 500 },
  });
  expect(model.maxInFlight).toBe(2);
  expect((await childrenOf(spool, session)).map(({ title, parentId }) => [title, parentId])).toEqual(
    ['c', 'b', 'a'].map((title) => [title, session.id]),
  );
  expect((await spool.api('GET /v1/sessions')).items).toMatchObject([{ id: session.id, usage: { inputTokens: 500 } }]);
  const [child] = await childrenOf(spool, session);
  await spool.api(`DELETE /v1/sessions/${session.id}`);
  expect((await spool.refusal(`GET /v1/sessions/${child?.id}`)).status).toBe(404);
});

test('one slot is enough, depth is bounded, and a child has no more permissions than its parent', async () => {
  const model = await fakeModel((request) => {
    if (request.lastUserText === 'parent') return parentStep(request, 'child');
    if (request.afterTools) return say(request.toolResults.join(' | '));
    return callTools([
      { name: 'agent', arguments: { task: 'grandchild' } },
      { name: 'write', arguments: { path: 'x', content: '' } },
    ]);
  });
  const spool = await startSpool({ model, config: { queue: { max_concurrent: 1 }, permissions: 'full-access' } });

  expect((await spool.ask(await spool.createSession({ permissions: 'read-only' }), 'parent')).answer).toMatch(
    /no sub-agent.*\|.*read-only/,
  );
  expect(existsSync(join(spool.workspace, 'x'))).toBe(false);
});

test("children spend their parent's budget, and obey agents.timeout", async () => {
  let line = 0;
  const model = await fakeModel((request) => {
    if (request.lastUserText.startsWith('parent')) return parentStep(request, request.lastUserText.slice(7));
    return request.lastUserText === 'slow' ? hang() : callTool('glob', { pattern: `${line++}` }, { usage });
  });
  const spool = await startSpool({ model });

  const spent = await spool.ask(await spool.createSession({ budget: { max_tokens: 400 } }), 'parent greedy');
  expect(
    (await spool.ask(await spool.createSession({ budget: { max_steps: 3 } }), 'parent greedy')).usage.inputTokens,
  ).toBe(300);
  const late = await spool.ask(await spool.createSession({ budget: { timeout: '200ms' } }), 'parent slow');
  expect(late.error?.message).toContain('budget.timeout');
  expect(spent).toMatchObject({ error: { code: 'budget_exceeded' }, usage: { inputTokens: 400 } });
  expect(
    (await spool.ask(await spool.createSession({ agents: { timeout: '100ms' } }), 'parent slow')).answer,
  ).toContain('agents.timeout = 100ms');
});

test('after a crash the parent finds the same children, and a cancel reaches them', async () => {
  let hasCrashed = false;
  const model = await fakeModel((request) => {
    if (request.lastUserText === 'parent') return parentStep(request, 'quick', 'slow');
    return request.lastUserText === 'slow' && !hasCrashed ? hang() : say(`did ${request.lastUserText}`);
  });
  const spool = await startSpool({ model });
  const [session, doomed] = [await spool.createSession(), await spool.createSession()];
  const [run, cancelled] = [await spool.send(session, 'parent'), await spool.send(doomed, 'parent')];
  await model.received(6);
  await spool.api(`POST /v1/runs/${cancelled.id}/cancel`);
  await eventually(async () => expect((await spool.api('GET /v1/runs?open=true')).items).toHaveLength(2));

  hasCrashed = true;
  await spool.killAndRestart();

  expect((await spool.wait(run)).answer).toBe('did quick | did slow');
  expect(await childrenOf(spool, session)).toHaveLength(2);
  expect(model.requests.slice(6).map(({ lastUserText }) => lastUserText)).toEqual(['slow', 'parent']);
});
