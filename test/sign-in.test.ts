import { readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeIssuer, newKeyPair } from './support/fake-issuer.ts';
import { callTool, events, type FakeOptions, fail, fakeModel, type Script, say } from './support/fake-model.ts';
import { gate } from './support/gate.ts';
import { eventually, startSpool } from './support/spool.ts';

const SIGN_IN = '/v1/auth/chatgpt/sign-in';

async function setUp(script: Script, options?: FakeOptions) {
  const issuer = await fakeIssuer();
  const model = await fakeModel(script, { ...options, plan: { isValid: (token) => issuer.accessTokens.has(token) } });
  const env = { CHATGPT_AUTH_URL: issuer.url, CHATGPT_BASE_URL: model.url };
  const spool = await startSpool({ env });
  const begin = async () => (await spool.api<{ url: string }>(`POST ${SIGN_IN}`, { env })).url;
  return {
    ...{ issuer, model, spool, begin },
    signIn: async () => fetch(issuer.consent(await begin())),
    stored: () => readFileSync(join(spool.home, 'auth.json'), 'utf8'),
    ask: async () => spool.ask(await spool.createSession(), 'Hi'),
  };
}

test('a sign-in is all that a conversation needs, and a sign-out revokes it', async () => {
  const script = [callTool('list', {}, { reasoning: 'So.' }), say('Empty.'), say('Still.')];
  const { issuer, model, spool, stored } = await setUp(script, { prefixBreaks: 1 });
  const login = async (...flags: string[]) => {
    const { output, result } = spool.spawnCli(['auth', 'login', 'chatgpt', ...flags]);
    const address = await eventually(() => /http:\S+(?=\n)/.exec(output.stderr)?.[0] ?? expect.fail('no address yet'));
    expect(await (await fetch(issuer.consent(address))).text()).toContain('signed in');
    return result;
  };
  expect((await spool.cli(['run', 'Hi', '--model', 'chatgpt/m'])).stderr).toContain('spool auth login chatgpt');

  expect(await login()).toMatchObject({ code: 0, stdout: expect.stringContaining('ada@example.com') });
  const settings = ['-c', 'temperature=1', '-c', 'max_output_tokens=99'];
  const run = JSON.parse((await spool.cli(['run', 'Look', '--json', ...settings])).stdout);
  expect(run).toMatchObject({ answer: 'Empty.', usage: { costUsd: null } });
  expect(model.last).toMatchObject({ model: 'gpt-6.2-sol', headers: { 'session-id': run.sessionId } });
  expect((await spool.cli(['session', 'send', 'last', 'Now?', '--model', 'chatgpt/other'])).stdout).toBe('Still.\n');
  expect((await spool.cli(['models'])).stdout).toMatch(/^MODEL.*\nchatgpt\/list-me .*\n$/);
  const { stdout: status } = await spool.cli(['auth']);
  expect(status).toMatch(/^chatgpt +signed in as ada@example.com/m);
  expect(statSync(join(spool.home, 'auth.json')).mode & 0o777).toBe(0o600);
  expect(status + readFileSync(join(spool.home, 'logs/daemon.log'))).not.toMatch(/(access|refresh)-1/);

  expect((await spool.cli(['auth', 'logout', 'chatgpt', '--json'])).stdout).toBe('{"removed":true,"revoked":true}\n');
  expect([stored(), issuer.refreshTokens.size]).toEqual(['{}\n', 0]);
  await login();
  await login('--new-account');
  const { ext_agent_host_id } = issuer.authorizations[0];
  expect(issuer.authorizations).toMatchObject(
    ['dynamic_agent_client', 'client-1', 'dynamic_agent_client'].map((client_id) => ({ client_id, ext_agent_host_id })),
  );
});

test('a callback or an id token that is not ours signs nobody in', async () => {
  const { issuer, spool, begin, signIn } = await setUp([]);
  const outcome = async () => (await spool.refusal(`GET ${SIGN_IN}`)).message;
  expect(await outcome()).toContain('none is under way');

  const declined = issuer.consent(await begin(), { error: 'access_denied' });
  expect((await fetch(new URL('?code=the-code&state=guessed', declined))).status).toBe(400);
  await fetch(declined);
  expect(await outcome()).toContain('access_denied');

  for (const [flaw, says] of [
    [{ key: newKeyPair().privateKey }, 'signature'],
    [{ claims: { nonce: 'replayed' } }, 'nonce'],
    [{ claims: { aud: 'another' } }, 'aud'],
    [{ claims: { iss: 'another' } }, 'iss'],
    [{ claims: { exp: 1 } }, 'exp'],
    [{ tokens: { scope: 'openid' } }, 'plan'],
  ] as const) {
    issuer.flaw = flaw;
    expect((await signIn()).status).toBe(400);
    expect(await outcome()).toContain(says);
  }
  expect((await spool.refusal('POST /v1/sessions', { workspace: spool.workspace })).code).toBe('no_model');
  expect((await spool.refusal('PUT /v1/auth/chatgpt', { key: 'sk-1' })).hint).toContain('sign in');
});

test('five runs that find the sign-in expired cause one refresh, which is stored before it is used', async () => {
  const { issuer, spool, signIn, stored, ask } = await setUp(() => say(/refresh-\d/.exec(stored())?.[0] ?? ''));
  issuer.flaw = { tokens: { expires_in: 1 } };
  await signIn();
  issuer.flaw = {};
  const held = gate();
  issuer.onRefresh = () => held.then(() => undefined);

  const cancelled = await spool.send(await spool.createSession(), 'First, and then cancelled');
  await eventually(() => expect(issuer.refreshes).toHaveLength(1));
  const runs = Promise.all(Array.from({ length: 5 }, ask));
  await eventually(async () => expect(await spool.api('GET /v1/daemon')).toMatchObject({ runs: { running: 6 } }));
  expect(await spool.api(`POST /v1/runs/${cancelled.id}/cancel`)).toMatchObject({ status: 'cancelled' });
  held.open();

  expect(await runs).toMatchObject(Array(5).fill({ answer: 'refresh-2' }));
  expect(issuer.refreshes).toHaveLength(1);

  // This time the token is refused before its end, and by a daemon that knows only the file.
  await spool.killAndRestart();
  issuer.accessTokens.clear();
  expect(await Promise.all(Array.from({ length: 5 }, ask))).toMatchObject(Array(5).fill({ answer: 'refresh-3' }));
  expect(issuer.refreshes).toHaveLength(2);
});

test('a refresh reaches the file that auth.json links to', async () => {
  const { issuer, spool, signIn, ask } = await setUp([say('Hello.')]);
  await signIn();
  const [link, own] = [join(spool.home, 'auth.json'), join(spool.root, 'auth.json')];
  renameSync(link, own);
  symlinkSync(own, link);
  issuer.accessTokens.clear();

  expect((await ask()).answer).toBe('Hello.');
  expect(readFileSync(own, 'utf8')).toContain('refresh-2');
});

test('an outage of the issuer is retried; an ended sign-in and a spent plan say so', async () => {
  const spent = { code: 'subscription_sharing_usage_limit_exceeded', message: 'Limit reached' };
  const script = [
    say('ok'),
    fail(429, { detail: spent }),
    events({ type: 'response.failed', response: { error: spent } }),
  ];
  const { issuer, signIn, ask } = await setUp(script);
  await signIn();

  issuer.accessTokens.clear();
  issuer.onRefresh = async () => (issuer.refreshes.length === 1 ? [503, {}] : undefined);
  expect((await ask()).answer).toBe('ok');

  const spentPlan = { error: { code: 'quota_exhausted', hint: expect.stringContaining('ChatGPT plan') } };
  expect([await ask(), await ask()]).toMatchObject([spentPlan, spentPlan]);

  issuer.accessTokens.clear();
  issuer.refreshTokens.clear();
  expect((await ask()).error).toEqual({
    code: 'bad_key',
    message: 'The ChatGPT sign-in has expired or was revoked.',
    hint: 'Run `spool auth login chatgpt`.',
  });
});

test('the token goes only to the origin that was signed in for', async () => {
  const { spool, signIn } = await setUp([]);
  await signIn();
  const env = { CHATGPT_BASE_URL: (await fakeModel([])).url };

  const { id } = await spool.createSession();

  expect((await spool.refusal(`POST /v1/sessions/${id}/runs`, { input: 'Hi', env })).code).toBe('no_key');
});
