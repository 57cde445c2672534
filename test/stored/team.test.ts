import { expect, test } from 'vitest';
import type { TeamStatus } from '../../server/contract/team.ts';
import { fakeModel } from '../support/fake-model.ts';
import { scratchFolder } from '../support/files.ts';
import { only, outcomes, review, verify } from '../support/reviews.ts';
import { eventually, startSpool } from '../support/spool.ts';
import { callStore, TestTeam, verdictOn } from '../support/team.ts';
import { files, makeChange, teamTokenOf } from './project.ts';
import { read, releases, restore } from './restore.ts';

const SCHEMA = `
  SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default, collation_name) AS part
    FROM information_schema.columns WHERE table_schema = 'public'
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'
  UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'public'::regnamespace
  UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace
  ORDER BY part`;

test.each(releases)('the team database of %s opens whole, and its tokens and verdicts hold', async (release) => {
  const team = await TestTeam.create();
  await team.tokens('list');
  const newSchema = await team.query(SCHEMA);
  await team.query(`DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${read(release, 'team.sql')}`);
  const { url } = await team.serve();
  expect(await team.query(SCHEMA)).toEqual(newSchema);

  expect((await team.tokens('list')).items).toMatchObject([
    { name: 'ada', scopes: ['read', 'publish', 'human'], records: 4, revokedAt: null },
    { name: 'ci', scopes: ['read', 'publish'], records: 2, revokedAt: null },
    { name: 'gate', scopes: ['read'], records: 0, revokedAt: null },
    { name: 'gone', records: 1, revokedAt: expect.any(String) },
  ]);
  const lookUp = (name: string) =>
    callStore(`${url}/v1/lookup`, teamTokenOf(name), { keys: [verdictOn('left behind').key] });
  const publish = (name: string) => callStore(`${url}/v1/records`, teamTokenOf(name), { records: [verdictOn('new')] });
  expect(await lookUp('gone')).toMatchObject({ status: 401 });
  expect(await lookUp('gate')).toMatchObject({ records: [{ publisher: 'gone' }] });
  expect(await publish('gate')).toMatchObject({ added: 0 });
  expect(await publish('ada')).toMatchObject({ added: 1 });

  // Its model has no reply to give.
  const newcomer = await startSpool({ model: await fakeModel([]), files });
  const change = scratchFolder();
  makeChange(change, 'Changed since.');
  for (const workspace of [newcomer.workspace, change]) {
    await newcomer.api('POST /v1/team/login', { workspace, url, token: teamTokenOf('gate') });
  }
  expect(outcomes(await verify(newcomer, { reuseOnly: true }))).toEqual({
    'good/review': 'GREEN team',
    'good/look': 'GREEN team',
    'bad/review': 'RED team',
  });
  expect(only(await review(newcomer, { workspace: change }))).toMatchObject({ status: 'GREEN', source: 'team' });

  // The state folder of that release is still logged in, and delivers its outbox unasked.
  const { spool, start, other } = await restore(release, url);
  await start();
  const status = () => spool.api<TeamStatus>('POST /v1/team/status', { workspace: other });
  expect(await status()).toMatchObject({ source: 'login', holder: { name: 'ci' } });
  await eventually(async () => expect(await status()).toMatchObject({ waiting: 0, refused: [], kept: 4 }));
  expect((await team.tokens('list')).items[1]).toMatchObject({ name: 'ci', records: 4 });
});
