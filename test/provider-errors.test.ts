import { expect, test } from 'vitest';
import { diagnose } from '../server/providers/diagnosis.ts';
import { events, fail, fakeModel, type Json, onEveryWire, type Step, say, wireNames } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

const openAi = (code: string | null, message: string, type = 'invalid_request_error') => ({
  error: { message, type, code },
});
const anthropic = (type: string, message: string, more = {}) => ({ type: 'error', error: { type, message, ...more } });
const invalid = (message: string) => anthropic('invalid_request_error', message);
const document = (text: string) => say('', { deliver: (response) => response.end(text) });
const spendLimit = { details: { error_code: 'enforced_spend_limit_reached' } };

const FINAL: [Step, code: string, says: RegExp][] = [
  [fail(401, openAi('invalid_api_key', 'Incorrect key: sk-secret')), 'bad_key', /key: \[hidden\].*auth login.*KEY/],
  [fail(400, [{ error: { code: 400, message: 'API key not valid.' } }]), 'bad_key', /API key not valid/],
  [fail(404, openAi('model_not_found', 'No such thing')), 'unknown_model', /spool models/],
  [fail(404, anthropic('not_found_error', 'model: claude-9')), 'unknown_model', /claude-9/],
  [fail(404, { error: 'model "qwen" not found, try pulling it first' }), 'unknown_model', /pulling/],
  [fail(429, openAi(null, 'You exceeded your quota.', 'insufficient_quota')), 'quota_exhausted', /your quota.*credit/],
  [fail(429, anthropic('rate_limit_error', 'Spent.', spendLimit)), 'quota_exhausted', /Spent/],
  [fail(400, invalid('Your credit balance is too low.')), 'quota_exhausted', /too low/],
  [events(anthropic('billing_error', 'Payment is due.')), 'quota_exhausted', /due/],
  [fail(402, { error: { code: 402, message: 'Insufficient credits' } }), 'quota_exhausted', /Insufficient/],
  [fail(400, openAi('unsupported_value', 'No such verbosity')), 'request_rejected', /verbosity/],
  [fail(503, {}, { 'x-should-retry': 'false' }), 'request_rejected', /503/],
  [fail(404, 'Not Found'), 'request_rejected', /base_url/],
  [events(openAi('invalid_prompt', 'Flagged.')), 'request_rejected', /Flagged/],
  [document('<!doctype html><p>Log in</p>'), 'request_rejected', /event stream.*base_url/],
  [document('error: {"code":401,"message":"Who?"}\n\n'), 'bad_key', /Who/],
];

const PASSING: [Step, code: string][] = [
  ...[408, 409, 500, 529].map((status): [Step, string] => [fail(status, '<html>'), 'provider_unavailable']),
  [fail(400, {}, { 'x-should-retry': 'true' }), 'provider_unavailable'],
  [events(anthropic('overloaded_error', 'Overloaded')), 'provider_unavailable'],
  [events(openAi('server_error', 'Oops', 'server_error')), 'provider_unavailable'],
  [document(''), 'provider_unavailable'],
  [
    fail(429, openAi(null, 'Input token count a minute exceeded'), { 'retry-after': new Date(0).toUTCString() }),
    'rate_limited',
  ],
  [events({ type: 'error', code: 'rate_limit_exceeded', message: 'Slow down' }), 'rate_limited'],
];

test('what another attempt cannot mend fails at once, and says what to do', async () => {
  const model = await fakeModel([]);
  const spool = await startSpool({ config: onEveryWire(model, { api_key_env: 'KEY' }), env: { KEY: 'sk-secret' } });

  for (const wire of wireNames) {
    for (const [step, code, says] of FINAL) {
      model.next(step);
      const { error } = await spool.ask(await spool.createSession({ model: `${wire}/m` }), 'Hi');
      expect(`${error?.message} ${error?.hint}`, wire).toMatch(says);
      expect(error?.code, `${wire} ${says}`).toBe(code);
    }
  }
  expect(model.requests).toHaveLength(wireNames.length * FINAL.length);
});

test('what may pass is left to Spool to retry, and never retried by an SDK', async () => {
  const model = await fakeModel([]);
  const spool = await startSpool({ config: onEveryWire(model, { max_retries: 0 }) });

  for (const wire of wireNames) {
    for (const [index, [step, code]] of PASSING.entries()) {
      model.next(step);
      const { error } = await spool.ask(await spool.createSession({ model: `${wire}/m` }), 'Hi');
      expect(error?.code, `${wire} ${index}`).toBe(code);
    }
  }
  expect(model.requests).toHaveLength(wireNames.length * PASSING.length);
});

test.each<[number | undefined, Json, number | undefined]>([
  [400, { error: { type: 'exceed_context_size_error', message: 'try increasing it', n_ctx: 4096 } }, 4096],
  [500, { error: { message: 'Context size has been exceeded.' } }, undefined],
  [400, invalid('request (9000 tokens) exceeds the available context size (2048 tokens)'), 2048],
  [400, { message: "This model's maximum context length is 32768 tokens. However, you requested 40000" }, 32_768],
  [400, { message: 'The prompt (length 9000) is longer than the maximum model length of 8192.' }, 8192],
  [400, { message: "The input (9000 tokens) is longer than the model's context length (8192 tokens)." }, 8192],
  [400, { error: 'The model is loaded with context length of only 4096 tokens' }, 4096],
  [400, invalid('prompt is too long: 210000 tokens > 200000 maximum'), 200_000],
  [400, invalid('input length and `max_tokens` exceed context limit: 190000 + 64000 > 200000'), 200_000],
  [
    400,
    [openAi(null, 'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).')],
    1_048_576,
  ],
  [undefined, openAi('context_length_exceeded', 'Your input exceeds the context window.'), undefined],
  [413, 'Request Entity Too Large', undefined],
])('an overflow is known, with the window that it states: %s %j', (status, body, contextWindow) => {
  expect(diagnose({ status, body })).toMatchObject({ code: 'context_overflow', contextWindow });
});

test.each<[number | undefined, Json, string | undefined]>([
  [400, invalid('messages.0.content.1.image.source.base64: image exceeds 10 MB maximum'), 'image'],
  [undefined, { error: { code: 'image_too_large', message: 'Too large.' } }, 'image'],
  [500, { error: { message: 'image input is not supported - hint: you may need to provide the mmproj' } }, 'image'],
  [404, { error: { code: 404, message: 'No endpoints found that support image input' } }, 'image'],
  [400, openAi('invalid_encrypted_content', 'It could not be verified.'), 'reasoning'],
  [404, openAi(null, "Item with id 'rs_0a1b' not found."), 'reasoning'],
  [400, openAi(null, 'Duplicate item found with id msg_1.'), 'reasoning'],
  [400, invalid('messages.1.content.0: Invalid `signature` in `thinking` block'), 'reasoning'],
  [400, [openAi(null, 'Function call is missing a thought_signature.')], 'reasoning'],
  [400, openAi('unsupported_value', "'reasoning.effort' does not support 'none'."), undefined],
  [400, invalid('thinking.type.enabled is not supported'), undefined],
  [400, openAi(null, 'qwen-image does not support tools'), undefined],
])('a rejection names the part of the history that it is about: %s %j', (status, body, rejected) => {
  expect(diagnose({ status, body })).toMatchObject({ code: 'request_rejected', rejected });
});
