import { once } from 'node:events';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { teamLimits } from '../server/contract/team-store.ts';
import { eventually, TestSpool } from './support/spool.ts';
import { callStore, TestTeam, verdictOn } from './support/team.ts';

test('replicas that start together serve the same immutable records, under the name of the token', async () => {
  const team = await TestTeam.create();
  const [one, two, token] = await Promise.all([team.serve(), team.serve(), team.token('Zoë')]);
  const title = `'); DROP TABLE records; -- \0 \ud800 "é" \\ 😀`;
  const findings = [{ id: 'f1', priority: 'P1' as const, path: 'a b/é.ts', line: 3, title, detail: '' }];
  const red = verdictOn('a', { verdict: 'RED', findings });
  const green = verdictOn('a');

  const claimed = { ...red, publisher: 'the boss', prompt: 'PRIVATE' };
  const first = await callStore(`${one.url}/v1/records`, token, { records: [claimed] });
  const again = await callStore(`${two.url}/v1/records`, token, { records: [{ ...red, verdict: 'GREEN' }, green] });

  expect([first, again]).toMatchObject([
    { added: 1, refused: [] },
    { added: 1, refused: [] },
  ]);
  const { records } = await callStore(`${two.url}/v1/lookup`, token, { keys: [red.key, verdictOn('b').key] });
  expect(records).toEqual([red, green].map((verdict) => ({ ...verdict, publisher: 'Zoë' })));
  await expect(team.query("UPDATE records SET record = '{}'")).rejects.toThrow('never edited');
  const dump = await team.dump();
  expect(dump).toContain(red.id);
  expect(dump).not.toContain('PRIVATE');
  expect(dump).not.toContain(token);
});

test('a token does only what its scopes allow, until it is revoked; a purge removes only its records', async () => {
  const team = await TestTeam.create();
  const [{ url }, ci, ada] = await Promise.all([
    team.serve(),
    team.token('ci', 'publish'),
    team.token('ada', 'read,human'),
  ]);
  const records = [verdictOn('a'), verdictOn('b', { kind: 'human' })];
  const lookUp = (token: string) => callStore(`${url}/v1/lookup`, token, { keys: records.map(({ key }) => key) });

  expect((await callStore(`${url}/v1/records`, ci, { records })).refused).toEqual([
    { id: records[1]?.id, reason: 'The token lacks the scope human.' },
  ]);
  expect((await callStore(`${url}/v1/records`, ada, { records })).refused).toEqual([
    { id: records[0]?.id, reason: 'The token lacks the scope publish.' },
  ]);
  expect(await lookUp(ci)).toMatchObject({ status: 403 });
  expect(await lookUp(`${ada}x`)).toMatchObject({ status: 401 });

  expect(await team.tokens('revoke', 'ci')).toMatchObject({ purged: 0 });
  expect(await callStore(`${url}/v1/records`, ci, { records })).toMatchObject({ status: 401 });
  expect((await lookUp(ada)).records).toHaveLength(2);
  expect(await team.tokens('revoke', 'ci', '--purge')).toMatchObject({ purged: 1 });
  expect((await lookUp(ada)).records).toMatchObject([{ publisher: 'ada' }]);

  const [list, unknown, badScope] = await Promise.all([
    team.tokens('list'),
    team.tokens('revoke', 'nobody'),
    team.tokens('create', 'eve', '--scopes', 'admin'),
  ]);
  expect(list.items).toHaveLength(2);
  expect(list.items).toContainEqual(expect.objectContaining({ name: 'ada', records: 1, revokedAt: null }));
  expect(unknown.error.code).toBe('not_found');
  expect(badScope.error.message).toMatch(/scopes.*"read"/);
});

test('bodies and rates are limited, and a replica outlives its database', async () => {
  const team = await TestTeam.create();
  const [{ url }, ada, bob] = await Promise.all([
    team.serve('--rate-limit', '3'),
    team.token('ada'),
    team.token('bob'),
  ]);
  const huge = verdictOn('a', { result: { text: 'x'.repeat(teamLimits.recordBytes) } });
  const malformed = { ...verdictOn('b'), verdict: 'ERROR' };

  expect(await callStore(`${url}/v1/records`, ada, { records: [huge, malformed, verdictOn('c')] })).toMatchObject({
    added: 1,
    refused: [{ reason: expect.stringContaining('over') }, { reason: expect.stringContaining('verdict') }],
  });
  expect(await callStore(`${url}/v1/lookup`, ada, { keys: ['x'] })).toMatchObject({ status: 400 });
  const tooMany = Array(teamLimits.keysPerLookup + 1).fill(huge.key);
  expect(await callStore(`${url}/v1/lookup`, ada, { keys: tooMany })).toMatchObject({ status: 400 });
  // It is refused on its headers, before any of it is sent.
  const headers = { authorization: `Bearer ${ada}`, 'content-type': 'application/json' };
  const oversized = request(`${url}/v1/lookup`, { method: 'POST', headers });
  oversized.setHeader('content-length', teamLimits.bodyBytes + 1).flushHeaders();
  expect((await once(oversized, 'response'))[0].statusCode).toBe(413);
  oversized.on('error', () => {}).destroy();
  expect(await callStore(`${url}/v1/lookup`, ada, { keys: [] })).toMatchObject({ status: 429 });
  expect(await callStore(`${url}/v1/lookup`, bob, { keys: [] })).toMatchObject({ status: 200 });

  await team.database.stop();
  const whileDown = await fetch(`${url}/v1/health`);
  await team.database.start();
  expect(whileDown.status).toBe(503);
  await eventually(async () => expect((await fetch(`${url}/v1/health`)).status).toBe(200));

  await team.query("INSERT INTO migrations VALUES ('999-future.sql')");
  expect((await team.tokens('list')).error.message).toContain('newer Spool');
});

test('a store with no DATABASE_URL says what to set', async () => {
  const { code, stderr } = await new TestSpool().cli(['team', 'serve']);
  expect(code).toBe(2);
  expect(stderr).toMatch(/DATABASE_URL is not set.*postgres:\/\//s);
});
