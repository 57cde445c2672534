import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { callTool, fail, fakeModel, hang, type ModelRequest, say } from './support/fake-model.ts';
import { scratchFolder } from './support/files.ts';
import { gate } from './support/gate.ts';
import { listen } from './support/listen.ts';
import { agent, declaring, green, only, outcomes, settled, startVerifying } from './support/reviews.ts';
import { canMountDisk, SpoolOnSmallDisk } from './support/small-disk.ts';
import { eventually, isAlive, startSpool } from './support/spool.ts';

const echo = ({ lastUserText }: ModelRequest) => say(`re: ${lastUserText}`);
const LONG = 'Many words. '.repeat(50_000);

describe.runIf(canMountDisk)('a full disk', () => {
  test('refuses new work, pays for no reply that it cannot store, and goes on when there is room', async () => {
    const held = gate();
    const model = await fakeModel(async (request) => {
      await held;
      if (request.raw.includes('Check it.')) return green();
      if (request.afterTools || request.lastUserText !== 'long') return echo(request);
      return callTool('read', { path: 'notes/a.md' }, { text: LONG });
    });
    const files = { 'notes/a.md': 'a', 'spool.toml': declaring({ notes: { review: agent() } }) };
    const spool = await new SpoolOnSmallDisk({ model, files }).start();
    const session = await spool.createSession();
    const runs = [await spool.send(session, 'long'), await spool.send(session, 'next')];
    const verification = await startVerifying(spool);
    await model.received(2);

    // Small writes still fit, so a late one could land on top of the lost reply.
    spool.fill(300_000);
    held.open();
    // That nothing happens can only be seen by waiting. The queue looks for room every two seconds.
    await delay(2500);

    expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: 'refused' })).toMatchObject({
      status: 507,
      message: expect.stringContaining('disk that holds the state folder is full'),
    });
    expect(model.requests).toHaveLength(2);
    expect(await spool.eventsOfType(session, 'tool_result')).toEqual([]);

    spool.makeRoom();

    for (const run of runs) expect((await spool.wait(run)).status).toBe('done');
    expect(outcomes(await settled(spool, verification))).toEqual({ 'notes/review': 'GREEN executed' });
    expect(await spool.ask(session, 'after')).toMatchObject({ answer: 're: after', number: 3 });
    expect(await spool.eventsOfType(session, 'tool_result')).toHaveLength(1);
  });

  test('keeps a daemon from starting, which says so and makes way for the next', async () => {
    const model = await fakeModel([hang(), hang(), say('at last')]);
    const spool = await new SpoolOnSmallDisk({ model }).start();
    const run = await spool.send(await spool.createSession(), 'accepted');

    // After a crash daemon.json does not fit. After a stop it does, and the store's own files do not.
    for (const [stops, signal] of (['SIGKILL', 'SIGTERM'] as const).entries()) {
      await model.received(stops + 1);
      const { pid } = spool.daemon;
      process.kill(pid, signal);
      await eventually(() => expect(isAlive(pid)).toBe(false));
      spool.fill(stops * 12_288);
      await expect(spool.start().then(() => 'started')).rejects.toThrow('is full');
      spool.makeRoom();
      await spool.start();
    }

    expect((await spool.wait(run)).answer).toBe('at last');
  });
});

test.each([
  ['a write', 'blob_uses_by_hash'],
  ['the recovery at a start', 'processes'],
])('damage that %s meets is told to whoever waits, and stops new work', async (_, part) => {
  const model = await fakeModel([callTool('read', { path: 'long' })]);
  const spool = await startSpool({ model, files: { long: 'A line.\n'.repeat(1000) } });
  const session = await spool.createSession();
  await spool.kill('SIGTERM');
  const path = join(spool.home, 'spool.db');
  const db = new Database(path);
  const roots = db.prepare<[string], number>('SELECT rootpage FROM sqlite_schema WHERE ? IN (name, tbl_name)').pluck();
  const pages = roots.all(part);
  db.close();
  const bytes = readFileSync(path);
  for (const page of pages) bytes.fill('x', (page - 1) * 4096, page * 4096);
  writeFileSync(path, bytes);
  await spool.start();

  const damaged = { status: 503, message: expect.stringContaining('damaged'), hint: expect.stringContaining('backup') };
  expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs?wait=true`, { input: 'long' })).toMatchObject(
    damaged,
  );

  expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: 'more' })).toMatchObject(damaged);
  expect(await spool.api('GET /v1/sessions'), 'what is sound can be read').toMatchObject({
    items: [{ id: session.id }],
  });
});

test('a workspace that goes in the middle of work fails that work by name, and is not made again', async () => {
  const held = gate();
  const model = await fakeModel(async ({ raw, afterTools, lastUserText }) => {
    await held;
    if (raw.includes('Check it.')) return afterTools ? green() : callTool('read', { path: 'notes/a.md' });
    if (afterTools || lastUserText === 'after') return say('Done.');
    return lastUserText === 'write'
      ? callTool('write', { path: 'deep/new.txt', content: 'x' })
      : callTool('shell', { command: 'touch made' });
  });
  const files = { 'notes/a.md': 'a', 'spool.toml': declaring({ notes: { review: agent() } }) };
  const spool = await startSpool({ model, files, config: { permissions: 'full-access' } });
  const [writer, commander] = [await spool.createSession(), await spool.createSession()];
  const runs = [
    await spool.send(writer, 'write'),
    await spool.send(commander, 'shell'),
    await spool.send(writer, 'queued'),
  ];
  const verification = await startVerifying(spool);
  await model.received(3);

  const moved = join(spool.root, 'moved');
  renameSync(spool.workspace, moved);
  held.open();

  for (const run of runs) {
    const { error } = await spool.wait(run);
    expect(error, run.preview).toMatchObject({
      code: 'workspace_missing',
      hint: expect.stringContaining('session move'),
    });
  }
  expect(only(await settled(spool, verification)), 'a review reads its snapshot').toMatchObject({ status: 'GREEN' });
  expect(existsSync(spool.workspace)).toBe(false);
  expect(readdirSync(moved).sort()).toEqual(['notes', 'spool.toml']);

  rmSync(moved, { recursive: true });
  mkdirSync(spool.workspace);
  expect((await spool.ask(writer, 'after')).answer).toBe('Done.');
});

describe('a clock that jumps', () => {
  /** The daemon's clock is off by what the file says. */
  async function startWithClock(script: Parameters<typeof fakeModel>[0]) {
    const file = join(scratchFolder({ offset: '0' }), 'offset');
    const skew = `import { readFileSync } from 'node:fs'; const { now } = Date;
      Date.now = () => now() + Number(readFileSync(${JSON.stringify(file)}, 'utf8'));`;
    const model = await fakeModel(script);
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(skew)}` };
    const spool = await startSpool({ model, env, config: { budget: { timeout: '10m' } } });
    return { spool, model, setClock: (minutes: number) => writeFileSync(file, `${minutes * 60_000}`) };
  }
  const limited = (seconds: number) => fail(429, { error: { message: 'Slow down.' } }, { 'retry-after': `${seconds}` });

  test('set back, it prolongs no wait, with the daemon running or not', async () => {
    const { spool, setClock } = await startWithClock([limited(1), say('one'), limited(1), say('two')]);
    const session = await spool.createSession();
    const first = await spool.send(session, '1');
    await eventually(async () => expect((await spool.run(first)).status).toBe('waiting'));
    setClock(-30);
    await eventually(async () => expect((await spool.run(first)).answer).toBe('one'));

    const second = await spool.send(session, '2');
    await eventually(async () => expect((await spool.run(second)).status).toBe('waiting'));
    await spool.kill();
    setClock(-24 * 60);
    await spool.start();
    await eventually(async () => expect((await spool.run(second)).answer).toBe('two'));
  });

  test('after a sleep, a retry is due and a run has spent none of its time', async () => {
    const held = gate();
    const steps = [limited(1800), say('retried')];
    const { spool, model, setClock } = await startWithClock(async ({ lastUserText, afterTools }) => {
      if (lastUserText === 'retry') return steps.shift() ?? say('');
      return afterTools ? say('in time') : held.then(() => callTool('list', {}));
    });
    const underWay = await spool.send(await spool.createSession(), 'under way');
    await model.received(1);
    const retried = await spool.send(await spool.createSession(), 'retry');
    await eventually(async () => expect((await spool.run(retried)).status).toBe('waiting'));

    setClock(8 * 60);
    held.open();

    expect([(await spool.wait(underWay)).answer, (await spool.wait(retried)).answer]).toEqual(['in time', 'retried']);
  });
});

test.runIf(existsSync('/proc/self/fd'))(
  'clients that vanish or never read cancel nothing and leave nothing',
  async () => {
    const held = gate();
    const model = await fakeModel((request) =>
      held.then(() => (request.lastUserText === 'long' ? say(LONG.repeat(5)) : echo(request))),
    );
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    const { url, token, pid } = spool.daemon;
    const { host, port } = new URL(url);
    const open = async (route: string, body = '', length = body.length) => {
      const socket = connect(Number(port), '127.0.0.1').on('error', () => {});
      await once(socket, 'connect');
      const type =
        length > 0 ? `Content-Type: application/json\r\nContent-Length: ${length}` : 'Accept: text/event-stream';
      socket
        .pause()
        .write(`${route} HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${token}\r\n${type}\r\n\r\n${body}`);
      return socket;
    };
    const descriptors = () => readdirSync(`/proc/${pid}/fd`).length;
    const before = descriptors();
    const path = `/v1/sessions/${session.id}`;
    const run = await spool.send(session, 'long');
    const waits = [`GET ${path}/events`, 'GET /v1/events', `GET /v1/runs/${run.id}?wait=true`];
    const vanishing = await Promise.all([
      ...waits.flatMap((route) => Array.from({ length: 20 }, () => open(route))),
      open(`POST ${path}/runs?wait=true`, '{"input":"sent, and gone"}'),
      open(`POST ${path}/runs`, '{"input":"half"}', 100),
    ]);
    const deaf = await Promise.all(waits.map((route) => open(route)));
    await eventually(async () => expect(await spool.api(`GET ${path}/runs`)).toMatchObject({ items: [{}, {}] }));

    for (const socket of vanishing) socket.resetAndDestroy();
    held.open();
    await spool.wait(run);
    deaf.push(await open(`GET ${path}/export`));

    expect(await spool.ask(session, 'after')).toMatchObject({ answer: 're: after', number: 3 });
    expect((await spool.eventsOfType(session, 'run_end')).map(({ status }) => status)).toEqual([
      'done',
      'done',
      'done',
    ]);
    await eventually(() => expect(descriptors()).toBeLessThan(before + 15));
    await listen(spool, '/v1/events');
    await spool.kill('SIGTERM');
    expect(readFileSync(join(spool.home, 'logs/daemon.log'), 'utf8'), 'a stop waits for none of them').toContain(
      'stopped',
    );
    for (const socket of deaf) socket.destroy();
  },
);
