import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fakeModel, hang } from './support/fake-model.ts';
import { scratchFolder } from './support/files.ts';
import { green } from './support/reviews.ts';
import { isAlive, type SetUp, TestSpool } from './support/spool.ts';

function setUpDemo(setUp?: SetUp) {
  const temp = scratchFolder();
  return { temp, spool: new TestSpool({ ...setUp, env: { TMPDIR: temp } }) };
}

test("the demo plays every scene, says that it is scripted, and leaves the user's daemon alone", async () => {
  const { spool, temp } = setUpDemo();
  const { url, token, pid } = (await spool.start()).daemon;

  const { code, stdout, stderr } = await spool.cli(['demo'], { env: { SPOOL_URL: url, SPOOL_TOKEN: token } });

  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('The model is a script');
  expect(stdout).toMatch(/RED +src\/promises[\s\S]*loses the event[\s\S]*incremental[\s\S]*reused[\s\S]*Nothing spent/);
  expect(stdout).toMatch(/It is retry\(\), at src\/retry\.js:\d+/);
  expect(stdout).toContain('in order of acceptance');
  expect(stdout.match(/does not repeat a permanent failure/g)).toHaveLength(1);
  const pids = [...stdout.matchAll(/(?:kill -9|pid) (\d+)/g)].map(([, id]) => Number(id));
  expect(pids.map(isAlive)).toEqual([false, false]);
  expect(readdirSync(temp)).toEqual([]);
  expect(isAlive(pid)).toBe(true);
  expect(await spool.api('GET /v1/sessions')).toMatchObject({ items: [] });
});

test('Ctrl-C ends the demo, its daemon and its folder', async () => {
  const model = await fakeModel([hang()]);
  const { spool, temp } = setUpDemo({ model });
  const { child, result } = spool.spawnCli(['demo', '--model', 'fake/model']);
  await model.received(1);
  const { pid } = JSON.parse(readFileSync(join(temp, readdirSync(temp)[0], 'state/daemon.json'), 'utf8'));

  child.kill('SIGINT');

  expect((await result).code).toBe(130);
  expect(isAlive(pid)).toBe(false);
  expect(readdirSync(temp)).toEqual([]);
});

test("with --model the demo uses the user's provider and stored key, and fails on a claim that does not hold", async () => {
  const model = await fakeModel([green()]);
  const { spool, temp } = setUpDemo({ model });
  expect((await spool.cli(['auth', 'login', 'fake'], { stdin: 'stored-key' })).code).toBe(0);

  const { code, stdout, stderr } = await spool.cli(['demo', '--model', 'fake/model']);

  expect(model.requests[0].headers.authorization).toBe('Bearer stored-key');
  expect(stdout).toMatch(/GREEN +src\/promises/);
  expect(stderr).toContain('could not confirm this: The review is RED');
  expect(code).toBe(2);
  expect(readdirSync(temp)).toEqual([]);
});
