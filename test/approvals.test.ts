import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Approval } from '../server/contract/approvals.ts';
import type { Run } from '../server/contract/runs.ts';
import { callTool, fakeModel, say } from './support/fake-model.ts';
import { listen } from './support/listen.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';

/** The model asks to run the user's message outside the sandbox, which always needs a person. */
const asker = () =>
  fakeModel(({ afterTools, lastUserText, toolResults }) => {
    if (afterTools) return say(toolResults.join());
    if (lastUserText.startsWith('delegate ')) return callTool('agent', { task: lastUserText.slice(9) });
    return lastUserText === 'chat'
      ? say('chatted')
      : callTool('shell', { command: lastUserText, outside_sandbox: true });
  });

const answer = (spool: TestSpool, { waitingFor }: Run, decision: string, reason?: string) =>
  spool.api<Approval>(`POST /v1/approvals/${waitingFor?.approvalId}`, { decision, reason });

test('a question holds no slot, survives a crash, is answered once, and its command runs once', async () => {
  const model = await asker();
  const spool = await startSpool({ model, config: { queue: { max_concurrent: 1 } } });

  const asked = await spool.cli(['run', 'echo once >> log']);
  const [approval] = JSON.parse((await spool.cli(['approvals', '--json'])).stdout).items as [Approval];
  expect(asked).toMatchObject({ code: 3, stderr: expect.stringContaining(`spool approve ${approval.id}`) });
  expect((await spool.ask(await spool.createSession(), 'chat')).answer).toBe('chatted');
  await spool.killAndRestart();
  expect(existsSync(join(spool.workspace, 'log'))).toBe(false);

  expect((await spool.cli(['approve', approval.id])).code).toBe(0);
  expect(await spool.cli(['deny', approval.id])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('approved already'),
  });
  expect((await spool.wait({ id: approval.runId })).status).toBe('done');
  expect(readFileSync(join(spool.workspace, 'log'), 'utf8')).toBe('once\n');
  expect((await spool.ask({ id: approval.sessionId }, 'echo once >> log')).needsPerson, 'once is once').toBe(true);
});

test('a denial tells the model why, a cancel withdraws the question, and listeners hear of each', async () => {
  const spool = await startSpool({ model: await asker() });
  const { heard } = await listen(spool, '/v1/events');
  const session = await spool.createSession();

  const denied = await spool.ask(session, 'touch x');
  await answer(spool, denied, 'deny', 'Not on Fridays');
  expect((await spool.wait(denied)).answer).toContain('Not on Fridays');
  const cancelled = await spool.ask(session, 'touch x');
  await spool.api(`POST /v1/runs/${cancelled.id}/cancel`);

  await expect(answer(spool, cancelled, 'once')).rejects.toThrow('withdrawn');
  expect(existsSync(join(spool.workspace, 'x'))).toBe(false);
  await eventually(() =>
    expect(heard.flatMap(({ data }) => (data.type === 'approval' ? data.approval.status : []))).toEqual([
      'pending',
      'denied',
      'pending',
      'withdrawn',
    ]),
  );
});

test('`always` answers like questions in that workspace, now and later, until it is forgotten', async () => {
  const spool = await startSpool({ model: await asker() });
  const ask = async (command: string, more = {}) => spool.ask(await spool.createSession(undefined, more), command);
  const [first, second] = [await ask('git --version'), await ask('git --version')];
  await answer(spool, first, 'always');

  expect([(await spool.wait(second)).status, (await ask('git --version')).status]).toEqual(['done', 'done']);
  expect((await ask('git --version; touch x')).needsPerson).toBe(true);
  expect((await ask('git --version', { workspace: spool.root })).needsPerson).toBe(true);
  await spool.cli(['approvals', '--forget']);
  expect((await ask('git --version')).needsPerson).toBe(true);
});

test("a sub-agent's question reaches whoever waits for its parent", async () => {
  const spool = await startSpool({ model: await asker() });
  const parent = await spool.ask(await spool.createSession(), 'delegate echo from-child');
  expect(parent).toMatchObject({
    needsPerson: true,
    waitingFor: { message: expect.stringContaining('echo from-child') },
  });

  await answer(spool, parent, 'once');
  expect((await spool.wait(parent)).answer).toContain('from-child');
});
