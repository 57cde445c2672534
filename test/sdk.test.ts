import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { ApiClient, fetchTransport, followVerification } from '../clients/sdk/portable.ts';
import { callTool, fakeModel, hang, say } from './support/fake-model.ts';
import { agent, declaring, finding, red, startVerifying } from './support/reviews.ts';
import { eventually, program, startSpool, TestSpool } from './support/spool.ts';

const checkout = join(import.meta.dirname, '..');
const hasTools = ['bash', 'curl', 'jq'].every((name) => spawnSync(name, ['--version']).status === 0);

const examples = (language: string) =>
  [...readFileSync(join(checkout, 'docs/api.md'), 'utf8').matchAll(/^```(\w+)\n(.*?)^```$/gms)]
    .flatMap(([, tag, code]) => (tag === language ? code : []))
    .join('\n');

test("the manual's SDK example starts the daemon and gets its answer", async () => {
  const { env, workspace } = new TestSpool({
    model: await fakeModel([say('In retry.js.')]),
    files: { 'ask.mjs': examples('js') },
  });
  mkdirSync(join(workspace, 'node_modules'));
  symlinkSync(checkout, join(workspace, 'node_modules/spoold'));
  const { stdout } = await promisify(execFile)(process.execPath, ['ask.mjs'], { cwd: workspace, env });
  expect(stdout).toBe('In retry.js.\n');
});

test.skipIf(!hasTools)("the manual's curl examples do what it says, and send nothing to a proxy", async () => {
  const model = await fakeModel([
    say('In retry.js.'),
    say('Nothing does.'),
    callTool('shell', { command: 'date > date.txt', outside_sandbox: true }),
    say('Written.'),
    red(finding('notes/a.md')),
    say('Because of the tax.'),
  ]);
  const spool = new TestSpool({
    model,
    files: { 'spool.toml': declaring({ notes: { review: agent() } }), 'notes/a.md': 'a\n' },
  });
  const printed = join(spool.root, 'printed');
  const proxy = createServer((_, response) => response.writeHead(502).end()).listen(0, '127.0.0.1');
  onTestFinished(() => void proxy.close());
  await once(proxy, 'listening');

  const script = `exec >"$0"; spool() { "${process.execPath}" "${program}" "$@"; }\n${examples('sh')}`;
  const shell = spawn('bash', ['-euo', 'pipefail', '-c', script, printed], {
    cwd: spool.workspace,
    env: { ...spool.env, http_proxy: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}` },
    stdio: 'ignore',
  });
  expect([(await once(shell, 'exit'))[0], ...readFileSync(printed, 'utf8').split('\n').slice(0, 13)]).toEqual([
    ...[0, 'In retry.js.', 'Nothing does.', expect.stringContaining('sandbox'), 'date > date.txt', 'approved', 'done'],
    ...['added date.txt', 'removed date.txt', 'notes/a.md:1: P1 The total is wrong', 'Because of the tax.'],
    ...[expect.stringMatching(/^[\da-f-]{8,}$/), 'run_not_found', expect.stringMatching(/^\/v1\//)],
  ]);
});

test('over fetch, both streams carry on across a crash, and a repeated send makes one run', async () => {
  const model = await fakeModel([hang('Half'), say('Whole.'), say('Again.')]);
  const spool = await startSpool({ model });
  const client = new ApiClient(fetchTransport(spool.daemon));
  const session = await client.call('POST /v1/sessions', { body: { workspace: spool.workspace } });
  const over = new AbortController();
  onTestFinished(() => over.abort());
  function collect<Event>(stream: AsyncIterable<Event>): Event[] {
    const events: Event[] = [];
    (async () => {
      for await (const event of stream) events.push(event);
    })().catch((error) => expect(error).toBe(over.signal.reason));
    return events;
  }
  const [log, changes] = [collect(client.events(session.id, over)), collect(client.daemonEvents(over))];
  const states = () => changes.flatMap((event) => (event.type === 'connection' ? event.state : []));

  const first = await client.send(session.id, { input: 'One' }, 'key');
  await model.received(1);
  await spool.killAndRestart();
  await eventually(() => expect(states()).toEqual(['open', 'lost', 'open']));
  expect(await client.send(session.id, { input: 'One' }, 'key')).toMatchObject({ id: first.id });
  const second = await spool.wait(await client.send(session.id, { input: 'Two' }));
  const stored = await spool.events(session);
  await eventually(() => expect(log.filter((event) => 'seq' in event)).toEqual(stored));
  await eventually(() => expect(changes.at(-1)).toMatchObject({ run: { id: second.id, status: 'done' } }));
  await expect(client.call('GET /v1/runs/:id', { params: { id: 'none' } })).rejects.toMatchObject({
    code: 'run_not_found',
    status: 404,
  });
});

test('a verification that waits is reported as waiting, even while config.toml is broken', async () => {
  const model = await fakeModel([hang()]);
  const files = { 'spool.toml': declaring({ notes: { review: agent() } }), 'notes/a.md': 'a' };
  const spool = await startSpool({ model, files });
  const accepted = await startVerifying(spool);
  await model.received(1);
  await spool.kill();
  writeFileSync(join(spool.home, 'config.toml'), 'model = ');
  await spool.start();
  expect(await followVerification(new ApiClient(fetchTransport(spool.daemon)), accepted)).toMatchObject({
    status: 'WAITING',
  });
});
