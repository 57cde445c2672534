import { expect, test } from 'vitest';
import type { JsonObject } from '../server/contract/common.ts';
import type { Settings } from '../server/contract/settings.ts';
import { wires } from '../server/providers/wires.ts';
import { events, fakeModel, type Json, onEveryWire, say, wireNames } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

/** The built-in providers and one for each wire, all served by the fake. */
async function setUp() {
  const model = await fakeModel([]);
  const builtIn = ['openai', 'anthropic', 'openrouter'].map((name) => [name, { base_url: model.url }]);
  const providers = { ...onEveryWire(model).providers, ...Object.fromEntries(builtIn) };
  return { model, spool: await startSpool({ config: { providers } }) };
}

const all = { verbosity: 'low', service_tier: 'auto', temperature: 0.5, max_output_tokens: 9000 };
const adaptive = { type: 'adaptive', display: 'summarized' };
const marker = { type: 'ephemeral' };

const SETTINGS: [model: string, given: JsonObject, sent: JsonObject][] = [
  [
    'openai/gpt-6.2-sol',
    {},
    { reasoning: { effort: 'medium', summary: 'auto' }, include: ['reasoning.encrypted_content'] },
  ],
  ['openai/gpt-6.2-sol', all, { ...all, temperature: undefined, verbosity: undefined, text: { verbosity: 'low' } }],
  ['openai/gpt-6.2-sol', { effort: 'max', reasoning_summary: 'none' }, { reasoning: { effort: 'max' } }],
  [
    'openai/gpt-6.2-sol',
    { ...all, effort: 'none' },
    { reasoning: { effort: 'low', summary: 'auto' }, temperature: undefined },
  ],
  ['openai/gpt-6-luna', { ...all, effort: 'none' }, { temperature: 0.5 }],
  ['responses/local', { temperature: 0 }, { temperature: 0, reasoning: undefined }],
  ['responses/local', { reasoning_summary: 'detailed' }, { reasoning: { summary: 'detailed' } }],
  [
    'anthropic/claude-sonnet-5-6',
    {},
    { thinking: adaptive, output_config: { effort: 'medium' }, cache_control: marker },
  ],
  ['anthropic/claude-sonnet-5-6', all, { max_tokens: 9000, service_tier: 'auto', temperature: undefined }],
  ['anthropic/claude-sonnet-5-6', { effort: 'none' }, { thinking: undefined, output_config: { effort: 'low' } }],
  ['anthropic/claude-opus-5-6', { effort: 'minimal', reasoning_summary: 'none' }, { thinking: { type: 'adaptive' } }],
  ['anthropic/claude-haiku-4-5', all, { thinking: { type: 'enabled', budget_tokens: 6750 }, output_config: undefined }],
  ['anthropic/claude-haiku-4-5', { max_output_tokens: 1000 }, { thinking: undefined }],
  ['messages/local', {}, { max_tokens: 8192, thinking: undefined }],
  ['chat/local', {}, { stream_options: { include_usage: true }, max_tokens: undefined, reasoning_effort: undefined }],
  ['chat/local', all, { max_tokens: 9000, temperature: 0.5, verbosity: 'low', service_tier: 'auto' }],
  ['chat/gpt-6.2-sol', { ...all, effort: 'none' }, { reasoning_effort: 'low', max_completion_tokens: 9000 }],
  ['openrouter/anthropic/claude-sonnet-4.5', {}, { model: 'anthropic/claude-sonnet-4.5', cache_control: marker }],
];

test('each model is sent its settings in a form that it takes', async () => {
  const { model, spool } = await setUp();

  for (const [name, given, sent] of SETTINGS) {
    model.next(say('ok'));
    await spool.ask(await spool.createSession({ model: name, ...given }), 'Hi');
    const fields = Object.keys(sent).map((key) => [key, model.last.body[key]]);
    expect.soft(Object.fromEntries(fields), `${name} ${JSON.stringify(given)}`).toEqual(sent);
  }
});

test.each(wireNames)('%s is sent a tool whose schema has alternatives at its root in a form that it takes', (wire) => {
  const anyOf = ['id', 'url'].map((name) => ({ properties: { [name]: { type: 'string' } }, required: [name] }));
  const tool = { name: 'fetch', description: 'Fetches.', parameters: { anyOf }, mcp: { server: 'private' } };
  const config = { model: 'any/model', instructions: 'Help.' } as Settings;

  const [sent] = wires[wire].envelope({ config, tools: [tool], cacheKey: 'key' }).fields.tools as Json[];

  const { description, parameters, input_schema } = sent.function ?? sent;
  expect(parameters ?? input_schema).toEqual({
    type: 'object',
    properties: { id: { type: 'string' }, url: { type: 'string' } },
  });
  expect(description).toContain(JSON.stringify(anyOf));
  expect(JSON.stringify(sent)).not.toContain('private');
});

test('a step costs its list price, or what OpenRouter charged, and null when that is unknown', async () => {
  const { model, spool } = await setUp();
  const costOf = async (name: string, step: ReturnType<typeof say>) => {
    model.next(step);
    return (await spool.ask(await spool.createSession({ model: name, context_window: 900_000 }), 'Hi')).usage.costUsd;
  };
  const using = (inputTokens: number) =>
    say('ok', { usage: { inputTokens, cacheReadTokens: 50_000, cacheWriteTokens: 20_000, outputTokens: 10_000 } });
  const reporting = (usage?: JsonObject) =>
    events({ choices: [{ delta: { content: 'ok' }, finish_reason: 'stop' }], usage }, '[DONE]');

  // Fresh input, cache reads, cache writes, output.
  expect(await costOf('openai/gpt-6.2-sol', using(100_000))).toBeCloseTo(0.06 + 0.005 + 0.05 + 0.1, 9);
  expect(await costOf('openai/gpt-6.2-sol', using(300_000))).toBeCloseTo(2 * (0.46 + 0.005 + 0.05) + 0.15, 9);
  expect(await costOf('anthropic/claude-opus-5-6', using(300_000))).toBeCloseTo(0.92 + 0.01 + 0.1 + 0.2, 9);
  expect(await costOf('anthropic/claude-haiku-4-5', using(100_000))).toBeCloseTo(0.03 + 0.005 + 0.025 + 0.05, 9);
  expect(await costOf('openrouter/new/model', reporting({ prompt_tokens: 9, cost: 0.25 }))).toBe(0.25);
  expect(await costOf('chat/gpt-6.2-sol', reporting({ prompt_tokens: 9, cost: 0.25 }))).toBeNull();
  expect(await costOf('openrouter/anthropic/claude-sonnet-4.5', reporting())).toBeNull();
});
