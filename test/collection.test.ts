import { randomBytes } from 'node:crypto';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { DoctorCheck } from '../server/contract/daemon.ts';
import type { Check, Pruned } from '../server/contract/reviews.ts';
import { fakeModel, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { agent, declaring, green, only, verify } from './support/reviews.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';

const files = { 'notes/a.md': '', 'spool.toml': declaring({ notes: { review: agent() } }) };

async function reviewNewText(spool: TestSpool): Promise<Check> {
  writeFiles(spool.workspace, { 'notes/a.md': randomBytes(50_000).toString('hex') });
  return only(await verify(spool));
}

const bytesIn = (folder: string): number =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => statSync(join(folder, name), { throwIfNoEntry: false }))
    .reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);

test('saved reviews go oldest first down to the target, but never one that a person wrote in, nor a verdict', async () => {
  const model = await fakeModel(({ lastUserText }) => (lastUserText === 'Why?' ? say('Because.') : green()));
  const spool = await startSpool({ model, files });
  const checks = [];
  for (let count = 0; count < 5; count++) checks.push(await reviewNewText(spool));
  const [questioned, ...others] = checks as [Check, Check, ...Check[]];
  await spool.ask(questioned, 'Why?');
  const saved = async () =>
    (await spool.api<{ checks: DoctorCheck[] }>('GET /v1/doctor')).checks.find(({ name }) => name === 'sessions');
  expect((await saved())?.details).toEqual({
    sessions: 4,
    bytes: expect.toSatisfy((bytes: number) => bytes > 400_000),
  });

  spool.configure({ sessions: { max_bytes: 300_000, target_bytes: 150_000 } });
  const removedSessions = others.slice(0, 3).map(({ sessionId }) => sessionId);
  expect(await spool.api<Pruned>('POST /v1/prune', { dryRun: true })).toMatchObject({ removedSessions, dryRun: true });
  const [snapshots, all] = [bytesIn(join(spool.home, 'snapshots')), bytesIn(spool.home)];
  expect(JSON.parse((await spool.cli(['prune', '--json'])).stdout)).toMatchObject({ removedSessions, dryRun: false });

  expect(bytesIn(join(spool.home, 'snapshots'))).toBeLessThan(snapshots - 120_000);
  expect(bytesIn(spool.home)).toBeLessThan(all - 400_000);
  for (const name of [others[0].id, others[0].sessionId, others[0].runId]) {
    expect((await spool.refusal(`GET /v1/sessions/${name}`)).message).toContain('was removed by the session GC');
  }
  expect(await spool.api(`GET /v1/checks/${others[0].id}`)).toMatchObject({ status: 'GREEN' });
  expect(await spool.ask(questioned, 'Why?')).toMatchObject({ status: 'done', filesChanged: true });

  await reviewNewText(spool);
  await reviewNewText(spool);
  expect((await saved())?.details).toMatchObject({ sessions: 1 });
});

test('with save_reviews = false only the verdict is kept, and limits that cannot work are refused', async () => {
  const model = await fakeModel([green()]);
  const spool = await startSpool({ model, files, config: { sessions: { save_reviews: false } } });

  const check = await reviewNewText(spool);

  expect((await spool.refusal(`GET /v1/sessions/${check.id}`)).message).toContain('was not saved');
  expect(await spool.api('GET /v1/sessions')).toMatchObject({ items: [] });
  expect(only(await verify(spool))).toMatchObject({ status: 'GREEN', source: 'reused', usage: check.usage });
  spool.configure({ sessions: { max_bytes: 100, target_bytes: 100 } });
  const refusal = await spool.refusal('POST /v1/verifications', { workspace: spool.workspace, force: true });
  expect(refusal.message).toContain('sessions.target_bytes');
  const { checks } = await spool.api<{ checks: DoctorCheck[] }>('GET /v1/doctor');
  expect(checks.find(({ name }) => name === 'limits')?.status).toBe('FAIL');
});

test('old verification records go by themselves, and their checks still lead to their conversations', async () => {
  const spool = await startSpool({ model: await fakeModel([green()]), files });
  const check = only(await verify(spool));

  for (let round = 0; round < 10; round++) await Promise.all(Array.from({ length: 10 }, () => verify(spool)));

  await eventually(async () => expect((await spool.api('GET /v1/verifications')).items).toHaveLength(50));
  expect(await spool.refusal(`GET /v1/checks/${check.id}`)).toMatchObject({ status: 404 });
  expect(await spool.api(`GET /v1/sessions/${check.id}`)).toMatchObject({ id: check.sessionId });
});
