import { describe, expect, test } from 'vitest';
import type { WireName } from '../server/contract/settings.ts';
import { callTool, type FakeModel, fakeModel, hang, type Json, say, wireNames } from './support/fake-model.ts';
import { png } from './support/png.ts';
import { startSpool } from './support/spool.ts';

// Every other test leans on the fake's strictness. These spoil a real request in one way each, and see it refused.

type Spoil = (body: Json, history: Json[]) => unknown;

const PATHS = { responses: 'responses', messages: 'messages', chat: 'chat/completions' };

const set =
  (fields: Json): Spoil =>
  (body) =>
    Object.assign(body, fields);
const replacing =
  (text: string, by: string): Spoil =>
  (body) =>
    Object.assign(body, JSON.parse(JSON.stringify(body).replaceAll(text, by)));
const adding =
  (...items: Json[]): Spoil =>
  (_, history) =>
    history.push(...items);
const removing =
  (at: number): Spoil =>
  (_, history) =>
    history.splice(at, 1);

const object = (properties: Json, required = Object.keys(properties)) => ({
  ...{ type: 'object', properties, required },
  additionalProperties: false,
});
const many = (count: number, schema: Json) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`p${n}`, schema]));
const nested = (depth: number): Json => (depth > 0 ? object({ inner: nested(depth - 1) }) : { type: 'null' });
const strictFormat = (schema: Json) =>
  set({ text: { format: { type: 'json_schema', name: 'x', schema, strict: true } } });
const outputFormat = (schema: Json) => set({ output_config: { format: { type: 'json_schema', schema } } });
const user = (...content: Json[]) => ({ role: 'user', content });
const image = (data: string, media_type = 'image/png') => ({
  type: 'image',
  source: { type: 'base64', media_type, data },
});
const marked = { type: 'text', text: 'x', cache_control: { type: 'ephemeral' } };

const ON_ANY_WIRE: [RegExp, Spoil][] = [
  [/unknown field/, set({ colour: 'red' })],
  [/surrogate/, replacing('Thanks', '\\ud83d')],
  [/names repeat/, ({ tools }) => tools.push(tools[0])],
  [/bad tool name/, replacing('"name":"grep"', '"name":"g.rep"')],
  [/too long/, replacing('the-call', 'c'.repeat(65))],
  [/root of a schema/, replacing('"type":"object"', '"type":"object","anyOf":[]')],
];

// A history is: the question, the reply with reasoning and a call, its result, the answer, and thanks.
const SPOILT: Record<WireName, [RegExp, Spoil][]> = {
  responses: [
    [/temperature/, set({ temperature: 1 })],
    [/top_p/, set({ top_p: 1 })],
    [/lacks/, set({ model: 'gpt-6.2-sol', reasoning: { effort: 'none' } })],
    [/below 16/, set({ max_output_tokens: 15 })],
    [/prompt_cache_key/, set({ prompt_cache_key: 'k'.repeat(65) })],
    [/strict schema/, replacing(',"strict":false', '')],
    [/must be an object/, strictFormat({ type: 'array' })],
    [/not required/, strictFormat(object({ a: {} }, []))],
    [/open object/, strictFormat({ type: 'object' })],
    [/allOf, not or if/, strictFormat(object({ a: { not: {} } }))],
    [/10 levels/, strictFormat(nested(10))],
    [/pair up/, removing(3)],
    [/pair up/, removing(4)],
    [/invalid_encrypted/, replacing('"encrypted_content":"', '"encrypted_content":"x')],
    [/invalid_encrypted/, (_, history) => delete history[2].encrypted_content],
    [/invalid_encrypted/, replacing('Question', 'Edited')],
    [/following item/, (_, history) => history.splice(3, 3)],
    [/input_text/, replacing('output_text', 'input_text')],
    [/duplicate/, (_, history) => history.push(history[5])],
    [/foreign/, replacing('"msg_', '"toolu_')],
  ],
  messages: [
    ...['temperature', 'top_p', 'top_k'].map((name): [RegExp, Spoil] => [/unknown field/, set({ [name]: 1 })]),
    [/last message/, removing(4)],
    [/different conversation/, replacing('Question', 'Edited')],
    [/different conversation/, replacing('Thought', 'Edited')],
    [/adaptive/, set({ thinking: { type: 'disabled' } })],
    [/tool_choice/, set({ tool_choice: { type: 'any' } })],
    [/over 4 cache/, adding(user(marked, marked, marked))],
    [/marker on thinking/, replacing('"type":"thinking"', '"type":"thinking","cache_control":{}')],
    [/misplaced/, adding({ role: 'system', content: 'x' }, user(marked))],
    [/not JPEG/, adding(user(image(png(), 'image/bmp')))],
    [/10 MB/, adding(user(image(png().padEnd(11 * 2 ** 20, 'A'))))],
    [/8000 pixels/, adding(user(image(png(8001))))],
    [/2000 pixels/, adding(user(...Array(21).fill(image(png(2001)))))],
    [/too large/, replacing('Thanks', 'x'.repeat(32 * 2 ** 20))],
    [/recursive/, outputFormat(object({ a: { $ref: '#' } }))],
    ...['minimum', 'maxLength', 'maxItems', 'minItems', 'x-unit'].map((keyword): [RegExp, Spoil] => [
      new RegExp(keyword),
      outputFormat(object({ a: { [keyword]: 2 } })),
    ]),
    [/open object/, outputFormat({ type: 'object' })],
    [/24 optional/, outputFormat(object(many(25, {}), []))],
    [/16 union/, outputFormat(object(many(17, { type: ['string', 'null'] })))],
    [
      /20 strict/,
      set({ tools: Object.keys(many(21, {})).map((name) => ({ name, strict: true, input_schema: object({}) })) }),
    ],
    [/without its tool_result/, (_, history) => history[2].content.unshift(marked)],
    [/orphan/, removing(1)],
    [/bad tool_use id/, replacing('the-call', 'the.call')],
    [/ids repeat/, (_, history) => history.push(history[1], history[2])],
    [/blank/, replacing('Thanks', ' ')],
    [/empty/, adding(user())],
    [/input must be/, replacing('"input":{}', '"input":[]')],
  ],
  chat: [
    [/pair up/, removing(2)],
    [/pair up/, removing(3)],
    [/come first/, replacing('"role":"system"', '"role":"developer"')],
    [/come first/, adding({ role: 'system', content: 'x' })],
    [/empty assistant/, adding({ role: 'assistant', content: null })],
    [/must not be empty/, set({ tools: [] })],
    [/bad arguments/, replacing('"arguments":"{}"', '"arguments":"{"')],
    [/in a row/, adding({ role: 'user', content: 'x' })],
    [/show an image/, adding({ role: 'assistant', content: [{ type: 'image_url', image_url: { url: '' } }] })],
    [/reasoning_content/, set({ model: 'deepseek-v4' })],
    [/thought_signature/, set({ model: 'gemini-3' })],
  ],
};

async function post(model: FakeModel, wire: WireName, body: string, headers: Json = { 'anthropic-version': '1' }) {
  return (await fetch(`${model.url}/${PATHS[wire]}`, { method: 'POST', body, headers })).text();
}

describe.each(wireNames)('on %s', (wire) => {
  test('the fake refuses what the real service refuses, and sees a prefix that has changed', async () => {
    const model = await fakeModel([callTool('list', {}, { reasoning: 'Thought' }), say('Answer'), say('Welcome')]);
    const spool = await startSpool({ model, wire });
    const session = await spool.createSession({ effort: 'low' });
    await spool.ask(session, 'Question');
    await spool.ask(session, 'Thanks');
    const { raw } = model.last;
    expect([model.complaints, model.breaks]).toEqual([[], []]);

    for (const [complaint, spoil] of [...ON_ANY_WIRE, ...SPOILT[wire]]) {
      const body = JSON.parse(raw.replaceAll(/call_r\d+_0/g, 'the-call'));
      spoil(body, body.input ?? body.messages);
      expect.soft(await post(model, wire, JSON.stringify(body))).toMatch(complaint);
    }
    if (wire === 'messages') expect(await post(model, wire, raw, {})).toContain('anthropic-version');
    expect(model.complaints.splice(0)).not.toEqual([]);

    // The same JSON, in other bytes.
    model.breaks.length = 0;
    for (const body of [raw, raw.replace('"stream":true', '"stream": true')]) {
      model.forgetLastRequest();
      model.next(say('Welcome'));
      await post(model, wire, body);
    }
    expect(model.breaks.splice(0)).toEqual([model.requests.length - 1]);
  });
});

test('the fake sees a request that got no reply come back changed', async () => {
  const model = await fakeModel([hang(), say('ok')]);
  const spool = await startSpool({ model });
  await spool.send(await spool.createSession(), 'Question');
  await model.received(1);

  await post(model, 'responses', model.last.raw.replace('Question', 'Edited'));

  expect(model.breaks.splice(0)).toEqual([1]);
});
