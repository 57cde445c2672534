import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTools, fakeModel, hang, say } from './support/fake-model.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { eventually, program, startSpool, TestSpool } from './support/spool.ts';

const readsThenAnswers = () => [callTools([{ name: 'read', arguments: { path: 'a.md' } }]), say('It is a haiku.')];
const files = { 'a.md': '```\nold pond\n```\n' };

test("with --json, each command prints the API's own object", async () => {
  const model = await fakeModel([...readsThenAnswers(), hang('never')]);
  const spool = await startSpool({ model, files });
  const json = async (...command: string[]) => JSON.parse((await spool.cli([...command, '--json'])).stdout);
  const run = await json('run', 'What is in a.md?');
  const session = `/v1/sessions/${run.sessionId}`;
  const open = await json('session', 'send', run.id, 'More?', '--detach');
  await model.received(3);

  const commands: [string[], string][] = [
    [['wait', run.id], `GET /v1/runs/${run.id}`],
    [['queue'], 'GET /v1/runs?open=true'],
    [['cancel', open.id], `GET /v1/runs/${open.id}`],
    [['session', 'list'], 'GET /v1/sessions'],
    [['session', 'search', 'haiku'], 'GET /v1/search?q=haiku'],
    [['session', 'show', 'last', '--summary'], `GET ${session}/summary`],
    [['session', 'export', run.sessionId.slice(0, 6)], `GET ${session}/export`],
    [['session', 'move', 'last', scratchFolder()], `GET ${session}`],
  ];
  for (const [command, route] of commands) expect(await json(...command), route).toEqual(await spool.api(route));
  expect(await json('auth')).toEqual(await spool.api('POST /v1/auth', { env: spool.env }));
  expect(await json('models', 'fake')).toEqual(await spool.api('POST /v1/models', { provider: 'fake' }));

  const { reference } = await spool.api<{ reference: string }>(`GET ${session}`);
  expect(await json('session', 'show', reference)).toEqual({
    session: await spool.api(`GET ${session}`),
    events: await spool.events({ id: run.sessionId }),
  });
  expect(await json('session', 'rm', run.sessionId)).toEqual({ removed: run.sessionId });
  expect(await json('--version')).toEqual({
    version: JSON.parse(readFileSync(join(program, '../../package.json'), 'utf8')).version,
  });
});

test('show, watch and export tell who said and did what', async () => {
  const model = await fakeModel([...readsThenAnswers(), say('By Bashō.')]);
  const spool = await startSpool({ model, files, config: { instructions: 'Be brief.' } });
  await spool.cli(['run', 'What is in a.md?']);

  expect((await spool.cli(['session', 'show', 'last', '--summary'])).stdout).toMatch(
    /Model +fake\/model\nReference .*Be brief\..*You.*What is in a\.md\?.*Assistant.*read a\.md.*old pond.*It is a haiku\..*Steps +2.*read +1 +0/s,
  );
  expect((await spool.cli(['session', 'export', 'last'])).stdout).toMatch(
    /^# What is in a\.md\?.*## You.*\n````\n.*old pond.*\n````\n.*It is a haiku\.\n$/s,
  );

  const watching = spool.spawnCli(['session', 'watch', 'last']);
  await eventually(() => expect(watching.output.stdout).toContain('It is a haiku.'));
  await spool.cli(['session', 'send', 'last', 'Whose?']);
  await eventually(() => expect(watching.output.stdout).toMatch(/Whose\?.*By Bashō\.\n/s));
  watching.child.kill('SIGINT');
  const { code, stdout } = await watching.result;
  expect([code, stdout.match(/Bashō/g)?.length]).toEqual([130, 1]);

  const unread = spool.spawnCli(['session', 'show', 'last']);
  unread.child.stdout.destroy();
  expect(await unread.result, 'a reader that leaves is no error').toMatchObject({ code: 0, stderr: '' });
});

test('bad input gets one message with the next step, exit 2, and leaves nothing behind', async () => {
  const model = await fakeModel([]);
  const spool = await startSpool({ model });
  writeFiles(spool.workspace, { 'notes.txt': 'neither an image nor JSON' });
  // With more sessions than there are hex digits, two must begin alike.
  const sessions = await Promise.all(Array.from({ length: 17 }, () => spool.createSession()));
  const shared = sessions.map(({ id }) => id.charAt(0)).find((digit, at, all) => all.indexOf(digit) < at) ?? '';

  const cases: [code: string, command: string[], stdin?: string][] = [
    ['workspace_missing', ['-C', 'gone', 'run', 'hi']],
    ['workspace_missing', ['session', 'move', sessions[0].id, 'gone']],
    ['invalid_request', ['run', ' \n']],
    ['invalid_request', ['run', '-'], ''],
    ['invalid_request', ['run']],
    ['invalid_request', ['run', 'not', 'quoted']],
    ['invalid_request', ['rnu']],
    ['invalid_request', ['run', 'hi', '-c', 'effort']],
    ['invalid_request', ['run', 'hi', '-c', 'deny_read=["a"']],
    ['invalid_request', ['run', 'hi', '--image', 'gone.png']],
    ['invalid_request', ['run', 'hi', '--output-schema', 'notes.txt']],
    ['invalid_request', ['session', 'send', 'last', 'hi', '--busy', 'later']],
    ['invalid_request', ['session', 'show', '']],
    ['invalid_request', ['auth', 'login', 'fake', 'sk-in-argv']],
    ['invalid_config', ['run', 'hi', '-c', 'efort=low']],
    ['invalid_image', ['run', 'hi', '--image', 'notes.txt']],
    ['too_large', ['run', '-'], 'x'.repeat(5 * 2 ** 20)],
    ['too_large', ['run', '-'], 'x'.repeat(40 * 2 ** 20)],
    ['session_not_found', ['session', 'send', 'nonesuch', 'hi']],
    ['ambiguous_session', ['session', 'show', shared]],
    ['run_not_found', ['wait', 'nonesuch']],
  ];
  for (const [code, command, stdin] of cases) {
    const [forScript, forPerson] = await Promise.all([
      spool.cli([...command, '--json'], { stdin }),
      spool.cli(command, { stdin }),
    ]);
    const { error } = JSON.parse(forScript.stdout);
    const text = expect.stringMatching(/\w/);
    expect.soft([forScript.code, error], command.join(' ')).toEqual([2, { code, message: text, hint: text }]);
    expect.soft(forPerson).toEqual({ code: 2, stdout: '', stderr: `error: ${error.message}\nhint: ${error.hint}\n` });
  }
  expect((await spool.api<{ items: unknown[] }>('GET /v1/sessions')).items).toHaveLength(sessions.length);
  expect(model.requests).toEqual([]);
});

test('with no model set up, the error says how to get one', async () => {
  const { code, stderr } = await new TestSpool().cli(['run', 'hi']);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(/^error: .*\nhint: .*API_KEY/) });
});
