import { describe, expect, test } from 'vitest';
import type { JsonObject } from '../server/contract/common.ts';
import { callTool, callTools, events, fakeModel, onEveryWire, say, wireNames } from './support/fake-model.ts';
import { png } from './support/png.ts';
import { eventually, startSpool } from './support/spool.ts';

const files = { 'a.txt': 'alpha\n', 'b.txt': 'beta\n' };
const reads = ['a.txt', 'b.txt'].map((path) => ({ name: 'read', arguments: { path } }));
const closed = { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'], additionalProperties: false };

describe.each(wireNames)('on %s', (wire) => {
  test('reasoning, parallel calls and images go there and back, and usage adds up', async () => {
    const usage = {
      inputTokens: 900,
      outputTokens: 40,
      cacheReadTokens: 500,
      cacheWriteTokens: 300,
      reasoningTokens: 9,
    };
    const model = await fakeModel([
      callTools(reads, { reasoning: 'Both files, then.', text: 'Reading.', usage }),
      say('Greek 🇬🇷 letters.', { reasoning: 'They are letters.', usage }),
      say('Yes.'),
    ]);
    const spool = await startSpool({ model, wire, files });
    const session = await spool.createSession({ effort: 'high' });

    const run = await spool.ask(session, [
      { type: 'text', text: 'What are these?' },
      { type: 'image', data: png() },
    ]);

    expect(run.answer).toBe('Greek 🇬🇷 letters.');
    expect(run.usage).toEqual({
      ...{ inputTokens: 1800, outputTokens: 80, cacheReadTokens: 1000, cacheWriteTokens: 600, reasoningTokens: 18 },
      costUsd: null,
    });
    expect(await spool.eventsOfType(session, 'reply')).toMatchObject([
      { reasoning: 'Both files, then.', text: 'Reading.', calls: [{ name: 'read' }, { name: 'read' }], usage },
      { reasoning: 'They are letters.', calls: [] },
    ]);
    expect(model.last.toolResults).toEqual([expect.stringContaining('alpha'), expect.stringContaining('beta')]);

    await spool.killAndRestart();
    await spool.ask(session, 'Sure?');
    expect(model.last.raw).toMatch(/Both files, then.*They are letters/);
    expect(model.last.images).toEqual([`data:image/png;base64,${png()}`]);
    expect(model.last.body.prompt_cache_key).toBe(wire === 'responses' ? session.id : undefined);
    expect(model.last.headers).not.toHaveProperty('session-id');
  });

  test('any output schema is shown to the model, and one that the provider can enforce is passed to it', async () => {
    const model = await fakeModel(() => say('{"n":1}'));
    const spool = await startSpool({ model, wire });
    const formatFor = async (output_schema: JsonObject) => {
      const session = await spool.createSession({ output_schema, model: 'fake/gpt-6.2-sol' });
      expect((await spool.ask(session, 'Count')).answer).toBe('{"n":1}');
      expect(model.last.instructions).toContain(JSON.stringify(output_schema));
      const { text, output_config, response_format } = model.last.body;
      return text?.format ?? output_config?.format ?? response_format?.json_schema;
    };

    expect(await formatFor(closed)).toMatchObject({ schema: closed, ...(wire !== 'messages' && { strict: true }) });
    for (const schema of [
      { ...closed, additionalProperties: true },
      { ...closed, required: [] },
      { ...closed, properties: { n: { type: 'integer', minimum: 0, 'x-unit': 'm' } } },
      { ...closed, properties: { n: { allOf: [{ type: 'integer' }] }, next: { $ref: '#' } } },
      { anyOf: [closed, { type: 'null' }] },
    ]) {
      expect((await formatFor(schema))?.strict).toBeFalsy();
    }
  });

  test('no reply, however odd, breaks the session, and one that is not whole runs no call', async () => {
    const model = await fakeModel([]);
    const spool = await startSpool({ model, wire, files: { ...files, 'empty.txt': '' } });
    const session = await spool.createSession();
    const outcomeOf = async (...steps: Parameters<typeof model.next>) => {
      model.next(...steps);
      const { error, answer } = await spool.ask(session, 'Go on');
      return error?.code ?? answer?.trim();
    };

    expect(await outcomeOf(callTools(reads, { stop: 'length', reasoning: 'Hm.', text: 'I' }))).toBe('output_limit');
    expect(await outcomeOf(callTools(reads, { stop: 'refused' }))).toBe('refused');
    expect(await spool.eventsOfType(session, 'tool_start')).toEqual([]);
    expect(await outcomeOf(say(' \n', { reasoning: 'Nothing to add.' }))).toBe('');
    expect(await outcomeOf(say(''))).toBe('');
    expect(await outcomeOf(callTool('read', { path: 'empty.txt' }, { text: '\n', reasoning: 'So.' }), say('1'))).toBe(
      '1',
    );
    expect(await outcomeOf(callTool('read', '{"path": "a.tx'), callTool('read', '[]'), say('2'))).toBe('2');
    expect(await outcomeOf(callTool('no such tool!', ''), say('half \ud83d'))).toMatch(/^half/);
    expect(await outcomeOf(say('3'))).toBe('3');
  });

  test('a switch of model leaves the old reasoning out, on the same wire or another', async () => {
    const model = await fakeModel([callTools(reads, { reasoning: 'Mine alone.' }), say('1'), say('2'), say('3')], {
      prefixBreaks: 2,
    });
    const spool = await startSpool({ files, config: onEveryWire(model) });
    const session = await spool.createSession({ model: `${wire}/first` });
    await spool.ask(session, 'Read');

    for (const next of [`${wire}/second`, wire === 'chat' ? 'messages/third' : 'chat/third']) {
      expect((await spool.ask(session, 'And?', { config: { model: next } })).status).toBe('done');
      expect(model.last.raw).toContain('alpha');
      expect(model.last.raw).not.toContain('Mine alone');
    }
  });
});

test('an image that a provider would refuse for its size is refused up front, and the session goes on', async () => {
  const spool = await startSpool({ model: await fakeModel([say('ok')]), wire: 'messages' });
  const session = await spool.createSession();

  for (const data of [png(8001), Buffer.concat([Buffer.from(png(), 'base64')], 8 * 2 ** 20).toString('base64')]) {
    const refusal = await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: [{ type: 'image', data }] });
    expect(refusal).toMatchObject({ code: 'too_large', hint: 'Scale it down.' });
  }
  expect((await spool.ask(session, 'Text, then')).answer).toBe('ok');
});

test('a cancel during the first of two calls leaves both with a result', async () => {
  const calls = ['sleep 600', 'true'].map((command) => ({ name: 'shell', arguments: { command } }));
  const model = await fakeModel(({ lastUserText }) => (lastUserText === 'Start' ? callTools(calls) : say('ok')));
  const spool = await startSpool({ config: { ...onEveryWire(model), permissions: 'full-access' } });

  for (const wire of wireNames) {
    const session = await spool.createSession({ model: `${wire}/m` });
    await spool.send(session, 'Start');
    await eventually(async () => expect(await spool.eventsOfType(session, 'tool_start')).toHaveLength(1));

    expect((await spool.ask(session, 'Never mind', { busy: 'interrupt' })).answer).toBe('ok');
    expect(model.last.toolResults).toEqual([expect.any(String), expect.stringContaining('not run')]);
  }
});

test('a long call id with punctuation is mapped the same way every time for a stricter provider', async () => {
  const call = { id: `functions.read:0|${'x'.repeat(40)}`, name: 'read', arguments: { path: 'a.txt' } };
  const model = await fakeModel([callTools([call]), say('1'), say('2'), say('3')], { prefixBreaks: 1 });
  const spool = await startSpool({ files, config: onEveryWire(model) });
  const session = await spool.createSession({ model: 'chat/lax' });
  await spool.ask(session, 'Read');
  expect(model.last.raw).toContain(call.id);

  await spool.ask(session, 'And?', { config: { model: 'messages/strict' } });
  await spool.killAndRestart();

  expect((await spool.ask(session, 'And?')).answer).toBe('3');
  expect(model.last.toolResults).toEqual([]);
  expect(model.last.raw).toContain('alpha');
});

test('half an emoji in a call, a clipped result, a message or an instruction is never sent', async () => {
  const calls = ['\ud83d', 'even', 'odd'].map((path) => ({ name: 'read', arguments: { path } }));
  const model = await fakeModel(({ afterTools }) => (afterTools ? say('ok') : callTools(calls)));
  const line = '😀'.repeat(9000);
  const spool = await startSpool({ config: onEveryWire(model), files: { even: line, odd: `x${line}` } });

  for (const wire of wireNames) {
    const session = await spool.createSession({ model: `${wire}/m`, developer_instructions: 'cut \ud83d' });
    expect((await spool.ask(session, 'half \ude00')).answer).toBe('ok');
  }
});

test('items that Spool does not know go back whole, and events that it does not know are skipped', async () => {
  const items = [
    { type: 'novelty', id: 'nv_1', payload: [1, { deep: null }] },
    {
      type: 'message',
      id: 'msg_1',
      role: 'assistant',
      phase: 'final_answer',
      content: [{ type: 'output_text', text: 'A' }],
    },
  ];
  const blocks = [
    { type: 'redacted_thinking', data: 'sealed' },
    { type: 'text', text: 'B', citations: null },
  ];
  const model = await fakeModel([
    events(
      { type: 'response.novelty.delta', delta: 'x' },
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
      { type: 'response.completed', response: { output: [] } },
    ),
    say('on'),
    events(
      { type: 'novelty' },
      ...blocks.map((content_block, index) => ({ type: 'content_block_start', index, content_block })),
      { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
      { type: 'message_stop' },
    ),
    say('on'),
  ]);
  const spool = await startSpool({ config: onEveryWire(model) });

  for (const [wire, answer, replayed] of [
    ['responses', 'A', items],
    ['messages', 'B', blocks],
  ] as const) {
    const session = await spool.createSession({ model: `${wire}/m` });
    expect((await spool.ask(session, 'Hi')).answer).toBe(answer);
    await spool.ask(session, 'Go on');
    expect(model.last.raw).toContain(JSON.stringify(replayed).slice(1, -1));
  }
});
