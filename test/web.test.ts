import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { UsageDay } from '../server/contract/web.ts';
import { fakeModel, say } from './support/fake-model.ts';
import { agent, declaring, green, verify } from './support/reviews.ts';
import { startSpool } from './support/spool.ts';

const as = (token: string) => ({ authorization: `Bearer ${token}` });

test('a link logs in once, and its token outlives a restart but not a move to another port', async () => {
  const spool = await startSpool();
  const { url } = JSON.parse((await spool.cli(['open', '--json'])).stdout);
  expect(url.split('#')[0]).toBe(`${spool.daemon.url}/`);
  expect(url).not.toContain(spool.daemon.token);
  const code = new URLSearchParams(url.split('?')[1]).get('login') ?? '';
  const status = async (token: string) => (await spool.fetch('GET /v1/sessions', undefined, as(token))).status;
  expect(await status(code)).toBe(401);

  const { token } = await spool.api<{ token: string }>('POST /v1/web/login', { code }, as(''));
  expect(await spool.refusal('POST /v1/web/login', { code }, as(''))).toMatchObject({
    status: 401,
    hint: expect.stringContaining('spool open'),
  });
  expect(token).not.toContain(spool.daemon.token);
  expect(await status(`9${token}`), 'with a later expiry').toBe(401);
  expect(await status(`${token}x`)).toBe(401);
  expect(await spool.api('POST /v1/web/proof', { id: token.split('.')[0], challenge: 'c' }, as(''))).toEqual({
    proof: createHash('sha256').update(`c.${token}`).digest('hex'),
  });

  await spool.killAndRestart();
  expect(await status(token)).toBe(200);

  const before = spool.daemon;
  await spool.kill();
  writeFileSync(join(spool.home, 'daemon.json'), JSON.stringify({ ...before, url: 'http://127.0.0.1:0' }));
  await spool.start();
  expect([await status(before.token), await status(token)]).toEqual([200, 401]);
});

test('logging out revokes that token for good and ends its streams, and no other', async () => {
  const spool = await startSpool();
  const logIn = async () => {
    const { url } = await spool.api<{ url: string }>('POST /v1/web/links');
    return (await spool.api<{ token: string }>('POST /v1/web/login', { code: url.split('login=')[1] })).token;
  };
  const [leaving, staying] = [await logIn(), await logIn()];
  const statuses = () =>
    Promise.all(
      [leaving, staying].map(async (token) => (await spool.fetch('GET /v1/runs', undefined, as(token))).status),
    );
  const stream = await spool.fetch('GET /v1/events', undefined, as(leaving));

  expect(await spool.api('POST /v1/web/logout', undefined, as(leaving))).toEqual({ revoked: true });
  expect(await spool.api('POST /v1/web/logout')).toEqual({ revoked: false });
  await expect(stream.text()).rejects.toThrow();
  expect(await statuses()).toEqual([401, 200]);
  await spool.killAndRestart();
  expect(await statuses()).toEqual([401, 200]);
});

test('the page is served without a token, under a strict policy, with no cookie and no other file', async () => {
  const spool = await startSpool();
  for (const path of ['/', '/page.js', '/page.css', '/icon.svg']) {
    const { status, headers } = await spool.fetch(`GET ${path}`, undefined, as(''));
    expect(status, path).toBe(200);
    expect(headers.get('content-security-policy')).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    expect(headers.get('content-security-policy')).not.toMatch(/unsafe|http|\*/);
    expect(headers.get('set-cookie')).toBeNull();
  }
  expect((await spool.fetch('GET /..%2Fdaemon.js')).status).toBe(404);
  expect((await spool.fetch('GET /', undefined, { origin: 'http://127.0.0.1:1' })).status).toBe(403);
});

test("a day's usage counts each step once, keeps a removed session's, and has what reuse saved", async () => {
  const usage = { inputTokens: 1000, cacheReadTokens: 600, outputTokens: 50 };
  const spool = await startSpool({
    model: await fakeModel([say('one', { usage }), green({ usage })]),
    files: { 'notes/a.md': 'a\n', 'spool.toml': declaring({ notes: { review: agent() } }) },
  });
  const session = await spool.createSession();
  await spool.ask(session, 'hello');
  await spool.api(`POST /v1/sessions/${session.id}/fork`, {});
  await spool.api(`DELETE /v1/sessions/${session.id}`);
  for (const dryRun of [false, false, false, true]) await verify(spool, { dryRun });

  const { items } = await spool.api<{ items: UsageDay[] }>('GET /v1/usage?days=3');
  const sum = (value: (day: UsageDay) => number) => items.reduce((total, day) => total + value(day), 0);
  expect(items.map(({ day }) => day)).toEqual([...new Set(items.map(({ day }) => day))].sort());
  expect([items.length, items[0]?.steps]).toEqual([3, 0]);
  expect([sum((day) => day.steps), sum((day) => day.unpricedSteps)]).toEqual([2, 2]);
  expect([sum((day) => day.usage.inputTokens), sum((day) => day.usage.cacheReadTokens)]).toEqual([2000, 1200]);
  expect([sum((day) => day.saved.inputTokens), sum((day) => day.saved.outputTokens)]).toEqual([2000, 100]);
});
