import { expect, test } from 'vitest';
import { callTool, fakeModel, hang, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { startSpool, TestSpool } from './support/spool.ts';

test('a command that is nearly right is told what was meant', async () => {
  const spool = new TestSpool();
  for (const [command, advice] of [
    [['send', 'last', 'hi'], 'Did you mean `spool session send`?'],
    [['status'], 'or `spool daemon status`?'],
    [['reveiw'], 'Did you mean review?'],
    [['Where is it?'], 'put `spool run` before it'],
    [['run', '- an item'], 'Put `--` before'],
    [['session'], 'send <session> <text>'],
  ] as const) {
    expect(await spool.cli([...command])).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(advice) });
  }
});

test('`wait last` and `cancel last` mean the latest run of the last session', async () => {
  const model = await fakeModel([say('one'), say('two'), hang()]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  for (const input of ['1', '2']) await spool.send(session, input);
  expect(await spool.cli(['wait', 'last'])).toMatchObject({ code: 0, stdout: 'two\n' });

  const { id } = await spool.send(session, '3');
  expect((await spool.cli(['cancel', 'last'])).stdout).toBe(`Cancelled run ${id}.\n`);
});

test('invisible characters are spelled out in what a person approves or trusts', async () => {
  const model = await fakeModel([callTool('shell', { command: 'echo a\u202eb', outside_sandbox: true })]);
  const spool = await startSpool({ model });
  const spelled = 'a\\u{202e}b';

  expect((await spool.cli(['run', 'hi'])).stderr).toContain(spelled);
  expect((await spool.cli(['approvals'])).stdout).toContain(spelled);
  writeFiles(spool.workspace, { 'spool.toml': 'worktree.setup = ["a\u202eb"]' });
  expect((await spool.cli(['trust', '--dry-run'])).stdout).toContain(spelled);
});
