import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTools, fail, fakeModel, hang, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { eventually, startSpool, TestSpool } from './support/spool.ts';

const echo = () => fakeModel((request) => say(`re: ${request.lastUserText}`));

test.each(['OPENAI', 'ANTHROPIC'])('a key for %s is all that a conversation needs', async (vendor) => {
  const model = await fakeModel([
    callTools([{ name: 'grep', arguments: { pattern: 'retry' } }]),
    say('In src/retry.ts.'),
    say('Nothing does.'),
  ]);
  const spool = new TestSpool({
    env: { [`${vendor}_API_KEY`]: 'sk-test', [`${vendor}_BASE_URL`]: model.url },
    files: { 'src/retry.ts': 'export function retryWithJitter() {}\n' },
  });

  expect(await spool.cli(['run', 'Where is the retry logic in this repo?'])).toEqual({
    code: 0,
    stdout: 'In src/retry.ts.\n',
    stderr: '',
  });
  expect(await spool.cli(['session', 'send', 'last', 'And what tests it?'])).toEqual({
    code: 0,
    stdout: 'Nothing does.\n',
    stderr: '',
  });
  expect(JSON.stringify(model.requests[2])).toMatch(/retryWithJitter.*In src\/retry\.ts.*And what tests it/);
});

test('50 sends to one session from many processes are answered one at a time, in order', async () => {
  const model = await echo();
  const spool = await startSpool({ model });
  const session = await spool.createSession();

  const runs = await Promise.all(
    Array.from({ length: 50 }, async (_, n) => {
      const { code, stdout } = await spool.cli(['session', 'send', session.id, `message ${n}`, '--json']);
      expect({ code, answer: JSON.parse(stdout).answer }).toEqual({ code: 0, answer: `re: message ${n}` });
      return JSON.parse(stdout);
    }),
  );

  const inOrderOfAcceptance = runs.toSorted((a, b) => a.number - b.number).map((run) => run.answer);
  expect(model.requests.map((request) => `re: ${request.lastUserText}`)).toEqual(inOrderOfAcceptance);
  expect(model.maxInFlight).toBe(1);
});

test('a waiting command outlives a crash, lends its key again and prints the answer once', async () => {
  const model = await fakeModel([hang('The answer'), say('The answer, whole.')]);
  const spool = await startSpool({ model, provider: { api_key_env: 'FAKE_KEY' } });
  const waiting = spool.spawnCli(['run', 'question'], { env: { FAKE_KEY: 'sk-only-here' } });
  await model.received(1);

  // Held still, so that the next daemon is not its own and cannot inherit the key.
  waiting.child.kill('SIGSTOP');
  await spool.killAndRestart();
  const [run] = (await spool.api<{ items: { id: string }[] }>('GET /v1/runs')).items;
  const keyless = await spool.cli(['wait', run.id]);
  expect(keyless).toMatchObject({ code: 3, stdout: '', stderr: expect.stringContaining(`spool wait ${run.id}`) });
  waiting.child.kill('SIGCONT');

  expect(await waiting.result).toMatchObject({ code: 0, stdout: 'The answer, whole.\n' });
  expect(model.requests).toHaveLength(2);
});

test('a waiting command starts a crashed daemon again, but not one that was stopped', async () => {
  const model = await fakeModel([hang('one'), fail(503, {}, { 'retry-after-ms': '1' }), hang('two'), say('three')]);
  const spool = await startSpool({ model });
  const waiting = spool.spawnCli(['run', 'question']);
  await model.received(1);

  await spool.kill();
  await model.received(3);
  // Only an open stream can tell it of a stop, and the notice of the retry shows that it has one.
  await eventually(() => expect(waiting.output.stderr).toContain('Trying again'));
  await spool.cli(['daemon', 'stop']);
  await eventually(() => expect(waiting.output.stderr).toContain('Waiting for it to return'));
  expect((await spool.cli(['daemon', 'status'])).code).toBe(2);

  await spool.cli(['daemon', 'start']);
  expect(await waiting.result).toMatchObject({ code: 0, stdout: 'three\n' });
});

test('Ctrl-C cancels the run, and a closed terminal leaves it running', async () => {
  const model = await fakeModel([hang('one'), hang('two')]);
  const spool = new TestSpool({ model });

  const interrupted = spool.spawnCli(['run', 'first']);
  await model.received(1);
  interrupted.child.kill('SIGINT');
  expect(await interrupted.result).toMatchObject({ code: 130, stdout: '', stderr: expect.stringMatching(/Cancelled/) });

  const closed = spool.spawnCli(['run', 'second']);
  await model.received(2);
  closed.child.kill('SIGHUP');
  await closed.result;
  expect(await spool.api('GET /v1/runs')).toMatchObject({ items: [{ status: 'running' }, { status: 'cancelled' }] });
});

test('a steered message ends with the run that took it in', async () => {
  const model = await fakeModel([fail(500, {}, { 'retry-after': '2' }), ...Array(2).fill(say('both'))]);
  const spool = await startSpool({ model });
  const first = spool.spawnCli(['run', 'first']);
  await model.received(1);

  const steered = await spool.cli(['session', 'send', 'last', 'also this', '--busy', 'steer']);

  expect(steered).toMatchObject({ code: 0, stdout: 'both\n' });
  expect(await first.result).toMatchObject({ code: 0, stderr: expect.stringContaining('Trying again') });
});

test('a failed run exits 2 with the cause, and --json gives the run', async () => {
  const model = await fakeModel(() => fail(401, { error: { message: 'Incorrect API key' } }));
  const spool = await startSpool({ model });

  const forPerson = await spool.cli(['run', 'question']);
  expect(forPerson).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/^error: .*\nhint: .+\n$/) });
  const forScript = await spool.cli(['run', 'question', '--json']);
  expect([forScript.code, JSON.parse(forScript.stdout).status]).toEqual([2, 'failed']);
});

test('flags, files and stdin reach the session as written', async () => {
  const model = await fakeModel(() => say('{"ok":true}'), { prefixBreaks: 1 });
  const spool = await startSpool({ model });
  const schema = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] };
  const dot = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
  writeFiles(spool.workspace, {
    'schema.json': `\ufeff${JSON.stringify(schema)}\r\n`,
    'dot.png': Buffer.from(dot, 'base64'),
  });
  const settings = ['effort=low', 'budget.max_steps=7', 'budget.timeout=5m', 'developer_instructions=Say "a=b"'];

  const { stdout } = await spool.cli(
    [
      ...['run', '-', '--json', '--model', 'fake/other', '--permissions', 'read-only', '-C', spool.workspace],
      ...['--image', 'dot.png', '--output-schema', 'schema.json', ...settings.flatMap((pair) => ['-c', pair])],
    ],
    { stdin: '\ufeffcafé?', cwd: spool.root },
  );

  const { sessionId } = JSON.parse(stdout);
  expect(await spool.eventsOfType({ id: sessionId }, 'message')).toMatchObject([
    { text: 'café?', images: [{ mediaType: 'image/png' }] },
  ]);
  await spool.cli(['session', 'send', 'last', 'again', '-c', 'effort=high']);
  expect((await spool.api(`GET /v1/sessions/${sessionId}/pin`)).config).toMatchObject({
    model: 'fake/other',
    permissions: 'read-only',
    effort: 'high',
    budget: { max_steps: 7, timeout: '5m' },
    developer_instructions: 'Say "a=b"',
    output_schema: schema,
  });
});

test('text from a model, a file or a person cannot send escape codes', async () => {
  const codes = '\x1b]0;title\x07\x1b[2J\x9b31m\rover';
  const model = await fakeModel([
    callTools([
      { name: 'read', arguments: { path: 'codes.txt' } },
      { name: 'read', arguments: { path: codes } },
    ]),
    say(`marker ${codes}`),
    fail(400, { error: { message: `marker ${codes}` } }),
  ]);
  const spool = await startSpool({ model, files: { 'codes.txt': codes } });

  for (const command of [
    ['run', `marker ${codes}`],
    ['session', 'send', 'last', 'again'],
    ['session', 'list'],
    ['session', 'search', 'marker'],
    ['session', 'show', 'last', '--summary'],
    ['session', 'show', 'last', '--json'],
    ['session', 'export', 'last'],
    ['session', 'rm', 'last'],
  ]) {
    const { stdout, stderr } = await spool.cli(command);
    expect(stdout + stderr, command.join(' ')).toContain('marker');
    expect(stdout + stderr, command.join(' ')).not.toMatch(/(?![\n\t])\p{Cc}/u);
  }
});

test('a proxy is not used for loopback', async () => {
  const proxy = await echo();
  const model = await echo();
  const { origin } = new URL(proxy.url);
  const spool = new TestSpool({ model, env: { HTTP_PROXY: origin, http_proxy: origin, NODE_USE_ENV_PROXY: '1' } });

  expect(await spool.cli(['run', 'hello'])).toMatchObject({ code: 0, stdout: 're: hello\n' });
  expect([model.requests.length, proxy.requests.length]).toEqual([1, 0]);
});

test('a key that is piped to `auth login` is used, and is never shown', async () => {
  const model = await echo();
  const spool = await startSpool({ model, provider: { api_key_env: 'FAKE_KEY' } });
  expect((await spool.cli(['run', 'hello'])).code).toBe(2);

  const login = await spool.cli(['auth', 'login', 'fake'], { stdin: 'sk-stored\r\n' });
  const status = await spool.cli(['auth']);
  expect(status.stdout).toMatch(/^fake +stored/m);
  expect(await spool.cli(['run', 'hello'])).toMatchObject({ code: 0 });
  const log = readFileSync(join(spool.home, 'logs/daemon.log'), 'utf8');
  expect(JSON.stringify([login, status, log, await spool.cli(['doctor'])])).not.toContain('sk-stored');

  expect((await spool.cli(['auth', 'logout', 'fake', '--json'])).stdout).toBe('{"removed":true}\n');
  expect((await spool.cli(['run', 'hello'])).code).toBe(2);
  expect((await spool.api<{ items: unknown[] }>('GET /v1/sessions')).items, 'refused runs leave none').toHaveLength(1);
});
