import { expect, test } from 'vitest';
import { callTool, events, fakeModel, type Json, say } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

const chunk = (delta: Json, finish_reason: string | null = null) => ({ choices: [{ delta, finish_reason }] });
const reply = (...deltas: Json[]) => events(...deltas.map((delta) => chunk(delta)), chunk({}, 'stop'), '[DONE]');
const calling = (...calls: Json[]) => reply(...calls.map((call) => ({ tool_calls: [call] })));
const read = (path: string) => ({ name: 'read', arguments: JSON.stringify({ path }) });

async function setUp(prefixBreaks = 0) {
  const model = await fakeModel([], { prefixBreaks });
  const files = { a: 'alpha', b: 'beta' };
  return { model, spool: await startSpool({ model, wire: 'chat', files, provider: { max_retries: 0 } }) };
}

const TWO_CALLS: Record<string, Json[]> = {
  'both at index 0, with objects for arguments': [
    { index: 0, id: 'one', function: { name: 'read', arguments: { path: 'a' } } },
    { index: 0, id: 'two', function: { name: 'read', arguments: { path: 'b' } } },
  ],
  'with no index and no id': [{ function: read('a') }, { function: read('b') }],
  'under one id': [
    { index: 0, id: 'same', function: read('a') },
    { index: 1, id: 'same', function: read('b') },
  ],
  interleaved: [
    { index: 0, id: 'one', function: { name: 'read', arguments: '{"path":' } },
    { index: 1, id: 'two', function: { name: 'read', arguments: '{"path":' } },
    { index: 0, id: null, function: { name: null, arguments: '"a"}' } },
    { index: 1, id: 'two', function: { name: 'read', arguments: '"b"}' } },
  ],
  'one opened with empty arguments, the other sent twice': [
    { index: 0, id: 'one', function: { name: 'read', arguments: '{}' } },
    { index: 0, function: { arguments: '{"path":"a"}' } },
    { index: 1, id: 'two', function: read('b') },
    { index: 1, id: 'two', function: read('b') },
  ],
};

test('two calls are two calls however they are framed, though the finish reason is `stop`', async () => {
  const { model, spool } = await setUp();

  for (const [framing, calls] of Object.entries(TWO_CALLS)) {
    model.next(calling(...calls), say('ok'));
    expect((await spool.ask(await spool.createSession(), 'Read')).answer, framing).toBe('ok');
    expect(model.last.toolResults, framing).toEqual([
      expect.stringContaining('alpha'),
      expect.stringContaining('beta'),
    ]);
  }
});

test("a server's own fields return to it unchanged, and go nowhere else", async () => {
  const { model, spool } = await setUp(1);
  const replayOf = async (name: string, step: ReturnType<typeof reply>) => {
    const session = await spool.createSession({ model: `fake/${name}` });
    model.next(step, say(`ok ${name}`));
    await spool.ask(session, 'Read');
    return { session, message: model.last.body.messages[2] };
  };
  const tool_calls = [{ index: 0, id: 'c', function: read('a') }];

  const vllm = await replayOf('qwen', reply({ reasoning: 'So ' }, { reasoning: 'then.' }, { tool_calls }));
  expect(vllm.message.reasoning).toBe('So then.');
  expect((await replayOf('deepseek-v4', reply({ tool_calls }))).message.reasoning_content).toBe('');
  const pieces = [{ text: 'So ' }, { text: 'then.' }, { signature: 'sig' }].map((piece) => ({
    reasoning_details: [{ type: 'reasoning.text', index: 0, ...piece }],
  }));
  expect((await replayOf('routed', reply(...pieces, { tool_calls }))).message.reasoning_details).toEqual([
    { type: 'reasoning.text', index: 0, text: 'So then.', signature: 'sig' },
  ]);
  const extra_content = { google: { thought_signature: 'c2lnbmVk' } };
  const gemini = await replayOf('gemini-3', calling({ id: 'c', function: read('a'), extra_content }));
  expect(gemini.message.tool_calls[0].extra_content).toEqual(extra_content);

  model.next(say('ok'));
  expect((await spool.ask(gemini.session, 'And?', { config: { model: 'fake/gemini-4' } })).answer).toBe('ok');
  expect(model.last.raw).not.toContain('c2lnbmVk');
});

test('there is one system message, later notes are from the user, and no grammar keeps the model from its tools', async () => {
  const { model, spool } = await setUp();
  const session = await spool.createSession({ developer_instructions: 'Be brief.', output_schema: { type: 'object' } });
  model.next(callTool('read', { path: 'a' }), say('not JSON'), say('{}'));

  expect((await spool.ask(session, 'Read')).answer).toBe('{}');
  expect(model.last.instructions).toContain('Be brief.');
  expect(model.last.body).not.toHaveProperty('response_format');
  expect(model.last.body.messages.map(({ role }: Json) => role).join(' ')).toBe(
    'system user assistant tool assistant user',
  );
});

test("a prompt that the server cut without a word gets a warning that names the server's setting", async () => {
  const { model, spool } = await setUp();
  const warningsAt = async (inputTokens: number) => {
    const session = await spool.createSession();
    model.next(say(`read ${inputTokens}`, { usage: { inputTokens } }));
    await spool.ask(session, 'word '.repeat(12_000));
    return spool.eventsOfType(session, 'warning');
  };

  expect(await warningsAt(16_000)).toEqual([]);
  expect(await warningsAt(4096)).toMatchObject([{ message: expect.stringMatching(/4096.*OLLAMA_CONTEXT_LENGTH/) }]);

  // Chat templates leave old reasoning out, and nothing is lost by that.
  const session = await spool.createSession();
  model.next(say('thought', { reasoning: 'hm '.repeat(20_000) }), say('short', { usage: { inputTokens: 4096 } }));
  for (const message of ['Think', 'And?']) await spool.ask(session, message);
  expect(await spool.eventsOfType(session, 'warning')).toEqual([]);
});

test('an error inside a stream of status 200 is that error, and never an answer', async () => {
  const { model, spool } = await setUp();
  const endingWith = async (...rest: Json[]) => {
    model.next(events(chunk({ content: [{ type: 'text', text: 'Half an' }] }), ...rest, '[DONE]'));
    const { error, answer } = await spool.ask(await spool.createSession(), 'Hi');
    return error?.code ?? answer;
  };

  expect(await endingWith({ ...chunk({}, 'error'), error: { code: 402, message: 'No credit' } })).toBe(
    'quota_exhausted',
  );
  expect(await endingWith({ choices: [{ error: { code: 429, message: 'Slow' } }] })).toBe('rate_limited');
  for (const reason of ['error', 'abort', 'insufficient_system_resource']) {
    expect(await endingWith(chunk({}, reason)), reason).toBe('provider_unavailable');
  }
  expect(await endingWith()).toBe('provider_unavailable');
  expect(await endingWith(chunk({}, 'length'), chunk({}, 'stop'))).toBe('output_limit');
  expect(await endingWith(chunk({}, 'eos'))).toBe('Half an');
});
