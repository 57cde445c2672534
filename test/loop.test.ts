import { expect, test } from 'vitest';
import { callTools, fakeModel, hang, say } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

const list = () => callTools([{ name: 'list', arguments: {} }], { usage: { inputTokens: 100_000, outputTokens: 10 } });

test.each([
  ['max_steps', 3, 3],
  ['max_tokens', 150_000, 2],
  ['max_cost_usd', 0.7, 4],
])('budget.%s ends the run with its reason and leaves the session usable', async (key, limit, steps) => {
  const model = await fakeModel(({ lastUserText }) => (lastUserText === 'loop' ? list() : say('usable')));
  const spool = await startSpool({ env: { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'key' } });
  const session = await spool.createSession({ budget: { [key]: limit } });

  expect((await spool.ask(session, 'loop')).error).toMatchObject({
    code: 'budget_exceeded',
    message: expect.stringContaining(`budget.${key} = ${limit}`),
  });
  expect(model.requests).toHaveLength(steps);
  expect((await spool.ask(session, 'next')).answer).toBe('usable');
});

test('budget.timeout cuts a reply that is under way, and a send can raise it', async () => {
  const model = await fakeModel(({ lastUserText }) => (lastUserText === 'slow' ? hang('thinking') : say('usable')));
  const spool = await startSpool({ model });
  const session = await spool.createSession({ budget: { timeout: '300ms' } });

  expect((await spool.ask(session, 'slow')).error?.message).toContain('budget.timeout = 300ms');
  expect((await spool.ask(session, 'next', { config: { budget: { timeout: '1h' } } })).answer).toBe('usable');
});

test.each(['responses', 'messages', 'chat'] as const)(
  'blank replies and broken characters spoil no later request on %s',
  async (wire) => {
    const model = await fakeModel([say(' \n'), say('half \ud83d'), say('fine')]);
    const spool = await startSpool({ model, wire });
    const session = await spool.createSession();
    await spool.ask(session, 'one');
    await spool.ask(session, 'two \ud83d, and a literal \\ud83d');

    expect((await spool.ask(session, 'three')).answer).toBe('fine');
    expect(model.requests[2]?.history.slice(2, 4).map(({ text }) => text)).toEqual([
      'two \uFFFD, and a literal \\ud83d',
      'half \uFFFD',
    ]);
  },
);

test('an answer that misses the output schema gets one repair turn, and then fails', async () => {
  const model = await fakeModel([say('{"count": "two"}'), say('```json\n{"count": 2}\n```'), say('no'), say('{}')]);
  const spool = await startSpool({ model });
  const output_schema = { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] };
  const session = await spool.createSession({ output_schema });

  expect((await spool.ask(session, 'count')).answer).toBe('{"count": 2}');
  expect(model.requests[1]?.notes.at(-1)?.text).toContain('answer/count must be integer');
  expect((await spool.ask(session, 'again')).error).toMatchObject({
    code: 'invalid_answer',
    message: expect.stringContaining("'count'"),
  });
});
