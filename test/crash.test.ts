import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { callTools, fakeModel, hang, say } from './support/fake-model.ts';
import { eventually, startSpool } from './support/spool.ts';

const wires = ['responses', 'messages', 'chat'] as const;
const readBoth = () =>
  callTools(
    ['a', 'b'].map((path) => ({ name: 'read', arguments: { path } })),
    { reasoning: 'Both, then.' },
  );
const files = { a: 'first file', b: 'second file' };

test.each(wires)('after kill -9 the cut run and the waiting ones finish with no client, on %s', async (wire) => {
  const model = await fakeModel([readBoth(), hang('half'), say('one'), say('two'), say('three')]);
  const spool = await startSpool({ model, wire, files });
  const session = await spool.createSession();
  const runs = [await spool.send(session, '1'), await spool.send(session, '2'), await spool.send(session, '3')];
  await model.received(2);
  const { url, token } = spool.daemon;

  await spool.killAndRestart();
  await model.received(5);

  expect(model.requests[2]?.raw, 'the cut request is repeated byte for byte').toBe(model.requests[1]?.raw);
  expect((await Promise.all(runs.map((run) => spool.wait(run)))).map(({ answer }) => answer)).toEqual([
    'one',
    'two',
    'three',
  ]);
  const events = await spool.events(session);
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(events.filter(({ type }) => type === 'message')).toHaveLength(3);
  expect(spool.daemon).toMatchObject({ url, token });
});

test.each([
  ['the run goes on', 'running'],
  ['the run was being cancelled', 'cancelled'],
])('a crash between two tool calls leaves both with a result when %s', async (_, fate) => {
  const model = await fakeModel([readBoth(), hang(), say('fine')]);
  const spool = await startSpool({ model, files });
  const session = await spool.createSession();
  const run = await spool.send(session, 'read');
  await model.received(2);
  await spool.kill();
  // Reading is too quick to be caught in the act, so take the log back to that moment.
  const db = new Database(join(spool.home, 'spool.db'));
  db.exec(
    `DELETE FROM events WHERE type = 'tool_result'; UPDATE runs SET cancelling = ${Number(fate === 'cancelled')}`,
  );
  db.close();
  model.forgetLastRequest();
  await spool.start();

  if (fate === 'cancelled') {
    expect((await spool.wait(run)).status).toBe('cancelled');
    expect((await spool.ask(session, 'next')).answer).toBe('fine');
    expect(model.requests.at(-1)?.toolResults).toEqual([
      expect.stringContaining('cut off'),
      expect.stringContaining('cut off'),
    ]);
  } else {
    expect((await spool.wait(run)).answer).toBe('fine');
    expect(model.requests.at(-1)?.toolResults).toEqual([
      expect.stringContaining(files.a),
      expect.stringContaining(files.b),
    ]);
  }
});

test('a stop is prompt, counts as no crash, and the run carries on at the next start', async () => {
  const model = await fakeModel([...Array.from({ length: 5 }, () => hang()), say('at last')]);
  const spool = await startSpool({ model });
  const run = await spool.send(await spool.createSession(), 'hi');
  for (let stops = 1; stops <= 5; stops++) {
    await model.received(stops);
    await spool.kill('SIGTERM');
    await spool.start();
  }
  expect((await spool.wait(run)).answer).toBe('at last');
});

test('a run cut by three crashes is retried alone, and fails only if the daemon crashes then too', async () => {
  let crashes = 0;
  const model = await fakeModel(({ lastUserText }) => (crashes < 4 ? hang() : say(`re: ${lastUserText}`)));
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  const [culprit, bystander] = [
    await spool.send(session, 'culprit'),
    await spool.send(await spool.createSession(), 'bystander'),
  ];
  for (; crashes < 3; crashes++) {
    await model.received(2 * (crashes + 1));
    await spool.killAndRestart();
  }
  await model.received(7);
  expect([(await spool.run(culprit)).status, (await spool.run(bystander)).status]).toEqual(['running', 'waiting']);

  crashes++;
  await spool.killAndRestart();

  expect(await spool.wait(culprit)).toMatchObject({ status: 'failed', error: { code: 'crash_loop' } });
  expect((await spool.wait(bystander)).answer).toBe('re: bystander');
  expect((await spool.ask(session, 'again')).answer).toBe('re: again');
});

const canLimitFileSize = spawnSync('prlimit', ['--version']).status === 0;

test.runIf(canLimitFileSize)(
  'when writes fail, new work is refused, nothing accepted is lost, and it all goes on after',
  async () => {
    let isFull = false;
    const limitFileSize = (bytes: string) => spawnSync('prlimit', [`--pid=${spool.daemon.pid}`, `--fsize=${bytes}:`]);
    const model = await fakeModel(({ lastUserText }) => {
      if (!isFull) limitFileSize('1');
      isFull = true;
      return say(`re: ${lastUserText}`);
    });
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    const accepted = await spool.send(session, 'accepted');
    await model.received(1);
    await eventually(async () => {
      expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: 'refused' })).toMatchObject({
        status: 503,
      });
    });

    limitFileSize('unlimited');

    expect((await spool.wait(accepted)).answer).toBe('re: accepted');
    expect(await spool.ask(session, 'after')).toMatchObject({ answer: 're: after', number: 2 });
    expect((await spool.eventsOfType(session, 'message')).map(({ text }) => text)).toEqual(['accepted', 'after']);
    const log = join(spool.home, 'logs/daemon.log');
    await eventually(() => expect(readFileSync(log, 'utf8'), 'the log comes back').toContain(accepted.id));
  },
);
