import { once } from 'node:events';
import { cpSync, existsSync, symlinkSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fakeModel, hang, say } from './support/fake-model.ts';
import { scratchFolder } from './support/files.ts';
import { isAlive, program, startSpool, TestSpool } from './support/spool.ts';

/** The built program, installed as another version. */
function installed(version: string): string {
  const root = join(program, '../..');
  const folder = scratchFolder({ 'package.json': JSON.stringify({ version }) });
  cpSync(join(root, 'dist'), join(folder, 'dist'), { recursive: true });
  for (const name of ['node_modules', 'migrations']) symlinkSync(join(root, name), join(folder, name));
  return join(folder, 'dist/spool.js');
}

/** Something that is not the daemon, on a loopback port. */
async function stranger(port = 0) {
  const heard: IncomingHttpHeaders[] = [];
  const server = createServer((request, response) => {
    heard.push(request.headers);
    response.end('{"status":"ok","version":"0.1.0","pid":1}');
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { heard, port: (server.address() as AddressInfo).port };
}

test('twenty commands at once start one daemon, and all succeed', async () => {
  const spool = new TestSpool({ model: await fakeModel((request) => say(request.lastUserText)) });

  const commands = Array.from({ length: 20 }, (_, n) => (n % 2 ? ['run', `n${n}`] : ['daemon', 'start']));
  const results = await Promise.all(commands.map((command) => spool.cli([...command, '--json'])));

  expect(results.map(({ code, stdout }) => ({ code, ...JSON.parse(stdout) }))).toMatchObject(
    commands.map(([name, text]) => (name === 'run' ? { code: 0, answer: text } : { code: 0, pid: spool.daemon.pid })),
  );
});

test('start, restart and stop say what they did, and a second daemon is refused', async () => {
  const spool = new TestSpool();
  const daemon = async (name: string) => {
    const { code, stdout } = await spool.cli(['daemon', name, '--json']);
    return { code, ...JSON.parse(stdout) };
  };
  expect(await daemon('status')).toMatchObject({ code: 2, error: { code: 'daemon_not_running' } });
  expect(await daemon('stop')).toEqual({ code: 0, stopped: false, pid: null });
  expect(await daemon('logs')).toEqual({ code: 0, items: [] });
  expect(existsSync(spool.home)).toBe(false);

  const first = await daemon('start');
  expect(await daemon('status')).toEqual({ ...first, code: 0, url: spool.daemon.url, home: spool.home });
  expect(await daemon('run')).toMatchObject({ code: 2, error: { code: 'daemon_already_running' } });
  const second = await daemon('restart');
  expect([isAlive(first.pid), isAlive(second.pid)]).toEqual([false, true]);
  expect(await daemon('stop')).toEqual({ code: 0, stopped: true, pid: second.pid });
  expect(isAlive(second.pid)).toBe(false);
  expect((await daemon('logs')).items).not.toEqual([]);
});

test('a newer command replaces only an idle daemon, and an older one uses it', async () => {
  const [older, newer] = [installed('0.9.0'), installed('0.10.0')];
  const model = await fakeModel([hang('busy')]);
  const spool = new TestSpool({ model });
  const run = (await spool.cli(['run', 'work', '--detach'], { program: older })).stdout.trim();
  await model.received(1);

  expect(await spool.cli(['cancel', run], { program: newer })).toMatchObject({ code: 0, stderr: '' });
  expect(spool.daemon.version).toBe('0.9.0');

  const replacing = await spool.cli(['session', 'list'], { program: newer });
  expect(replacing).toMatchObject({ code: 0, stderr: expect.stringMatching(/Replaced.*0\.9\.0.*0\.10\.0/) });
  const { pid } = spool.daemon;

  expect(await spool.cli(['session', 'list'], { program: older })).toMatchObject({ code: 0, stderr: '' });
  expect(spool.daemon).toMatchObject({ pid, version: '0.10.0' });
});

test('a daemon that SPOOL_URL names is used, but never replaced or started', async () => {
  const elsewhere = await startSpool();
  const { url, token, pid } = elsewhere.daemon;
  const spool = new TestSpool({ env: { SPOOL_URL: url, SPOOL_TOKEN: token } });

  expect((await spool.cli(['queue'], { program: installed('99.0.0') })).code).toBe(0);
  expect(isAlive(pid)).toBe(true);
  expect((await spool.cli(['queue', '--json'], { env: { SPOOL_TOKEN: 'wrong' } })).stdout).toContain('"unauthorized"');

  await elsewhere.kill();
  expect(await spool.cli(['queue'])).toMatchObject({ code: 2, stderr: expect.stringContaining('SPOOL_URL') });
  expect(existsSync(spool.home)).toBe(false);
});

test("whatever takes a dead daemon's port does not get its token", async () => {
  const spool = await startSpool();
  await spool.kill();
  const { heard } = await stranger(Number(new URL(spool.daemon.url).port));

  expect((await spool.cli(['queue'])).code).toBe(0);
  expect(heard.length).toBeGreaterThan(0);
  expect(JSON.stringify(heard)).not.toContain(spool.daemon.token);
});

test('a daemon that cannot start has its reason shown, by `doctor` too', async () => {
  const { port } = await stranger();
  const spool = new TestSpool({ config: { daemon: { port } } });
  const namesPort = expect.stringContaining(String(port));

  expect(await spool.cli(['queue'])).toMatchObject({ code: 2, stderr: namesPort });
  const { code, stdout } = await spool.cli(['doctor', '--json']);
  expect({ code, ...JSON.parse(stdout) }).toMatchObject({ code: 1, checks: [{ status: 'FAIL', message: namesPort }] });
});
