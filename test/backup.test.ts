import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Backup } from '../server/contract/backup.ts';
import { fakeModel, hang, say } from './support/fake-model.ts';
import { agent, declaring, green, only, verify } from './support/reviews.ts';
import { startSpool } from './support/spool.ts';

test('a backup restores sessions, search and verdicts, and does no unfinished work again', async () => {
  const model = await fakeModel([green(), say('kept'), hang(), say('restored')]);
  const files = { 'notes/a.md': 'a', 'spool.toml': declaring({ notes: { review: agent() } }) };
  const spool = await startSpool({ model, files });
  await verify(spool);
  const session = await spool.createSession();
  await spool.ask(session, 'remember the albatross');
  const unfinished = [await spool.send(session, 'running'), await spool.send(session, 'queued')];
  await model.received(3);

  const result = await spool.cli(['backup', '--', "-l'été 1.db"]);

  const file = join(spool.workspace, "-l'été 1.db");
  expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/does not hold.*keys.*Snapshots.*restore/s) });
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(await Promise.all(unfinished.map((run) => spool.run(run)))).toMatchObject([
    { status: 'running' },
    { status: 'queued' },
  ]);

  await spool.kill();
  for (const name of readdirSync(spool.home).filter((each) => /^(spool\.db|snapshots)/.test(each)))
    rmSync(join(spool.home, name), { recursive: true });
  copyFileSync(file, join(spool.home, 'spool.db'));
  await spool.start();

  for (const run of unfinished) expect((await spool.wait(run)).status).toBe('cancelled');
  expect((await spool.ask(session, 'go on')).answer).toBe('restored');
  expect(await spool.api('GET /v1/search?q=albatross')).toMatchObject({ items: [{ sessionId: session.id }] });
  expect(only(await verify(spool))).toMatchObject({ status: 'GREEN', source: 'reused' });
});

test('a backup replaces nothing, and one that fails leaves nothing', async () => {
  const spool = await startSpool({ files: { taken: 'mine' } });
  const at = (name: string) => join(spool.workspace, name);
  symlinkSync(at('nowhere'), at('link'));

  for (const file of [at('taken'), at('link'), spool.workspace, join(spool.home, 'spool.db')])
    expect(await spool.refusal('POST /v1/backup', { file })).toMatchObject({ status: 409, code: 'conflict' });
  for (const file of [at('gone/a.db'), at('taken/a.db')])
    expect((await spool.refusal('POST /v1/backup', { file })).message).toContain('There is no folder');
  expect(await spool.refusal('POST /v1/backup', { file: 'relative.db' })).toMatchObject({ status: 400 });
  const twins = await Promise.allSettled([1, 2].map(() => spool.api<Backup>('POST /v1/backup', { file: at('a.db') })));

  expect(twins.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  expect(readdirSync(spool.workspace).sort()).toEqual(['a.db', 'link', 'taken']);
  expect([readFileSync(at('taken'), 'utf8'), existsSync(at('nowhere'))]).toEqual(['mine', false]);
});
