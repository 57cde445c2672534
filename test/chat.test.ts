import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { callTool, fakeModel, hang, say } from './support/fake-model.ts';
import { gate } from './support/gate.ts';
import { eventually, program, startSpool, type TestSpool } from './support/spool.ts';

const hasTmux = spawnSync('tmux', ['-V']).status === 0;
const touchOutside = callTool('shell', { command: 'touch made', outside_sandbox: true });

/** `spool chat` in a real terminal, on a tmux server of the test's own. */
function openChat(spool: TestSpool, ...args: string[]) {
  const env = { ...spool.env, TMUX_TMPDIR: '/tmp', LANG: 'C.UTF-8' };
  const server = ['-u', '-L', `spool-${crypto.randomUUID()}`, '-f', '/dev/null'];
  const tmux = (...words: string[]) => execFileSync('tmux', [...server, ...words], { env, encoding: 'utf8' });
  const command = ['sh', '-c', '"$@"; echo "exit $?"; cat', 'sh', process.execPath, program, 'chat', ...args];
  tmux('new-session', '-d', '-x', '70', '-y', '20', '-c', spool.workspace, ...command);
  onTestFinished(() => void tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p', '-J', '-S', '-').replace(/ +$/gm, '').trimEnd();
  return {
    screen,
    shows: (text: string | RegExp) => eventually(() => expect(screen()).toMatch(text)),
    keys: (...keys: string[]) => tmux('send-keys', ...keys),
    paste: (text: string) => tmux('set-buffer', text, ';', 'paste-buffer', '-p'),
  };
}

test.skipIf(!hasTmux)('a person pastes, edits, types while the agent works, approves, cancels and leaves', async () => {
  const [steered, typed] = [gate(), gate()];
  const steps = [
    () => steered.then(() => callTool('list', { path: '.' })),
    () => typed.then(() => touchOutside),
    () => say('Made it.'),
    () => hang('A long thought'),
    () => hang(),
  ];
  const model = await fakeModel(() => steps.shift()?.() ?? say('Unexpected.'));
  const spool = await startSpool({ model });
  const { screen, shows, keys, paste } = openChat(spool);
  await shows(/fake\/model.*›$/s);

  paste('first\n\tsecond é');
  keys('Home', 'Read: ', 'End', 'M-Enter', 'third', 'Enter');
  await model.received(1);
  expect(model.last.lastUserText).toBe('Read: first\n\tsecond é\nthird');
  keys('Be brief', 'Enter');
  await shows('next: Be brief');
  steered.open();
  await model.received(2);
  expect(model.last.lastUserText).toBe('Be brief');

  // What was begun before the question is a message, whatever it says.
  keys('yes');
  await shows(/› yes$/);
  typed.open();
  await shows(/touch made\n\n\[y\].*deny: yes$/);
  keys('Enter');
  await shows('next: yes');
  expect(existsSync(join(spool.workspace, 'made'))).toBe(false);
  keys('y', 'Enter');
  await shows(/Made it\..*tokens.*\n\n›$/s);
  expect(existsSync(join(spool.workspace, 'made'))).toBe(true);

  keys('Up', 'Up', 'Up', 'Enter', 'draft');
  await shows(/A long thought\n.*› draft$/s);
  expect(model.last.lastUserText).toBe('Be brief');
  keys('C-c', 'C-c');
  await shows(/Cancelled\n\n›$/);
  expect(screen().match(/A long thought|Made it|›/g)).toEqual(['Made it', 'A long thought', '›']);

  keys('Go on', 'Enter');
  await model.received(5);
  keys('C-d');
  await shows(/The run goes on.*exit 0/s);
  expect(await spool.api('GET /v1/runs?open=true')).toMatchObject({ items: [{ status: 'running' }] });
  await openChat(spool, 'last').shows(/Made it.*Go on.*Ctrl-C cancels\n›$/s);
});

test('piped lines are taken in turn, with slash commands, until one needs a person', async () => {
  const model = await fakeModel(
    [
      callTool('edit', { path: 'a.txt', old: 'one', new: 'two' }),
      say('Edited.'),
      say('Switched.'),
      say('A summary.'),
      touchOutside,
    ],
    { prefixBreaks: 2 },
  );
  const spool = await startSpool({ model, files: { 'a.txt': 'one\n' } });
  const lines = [
    '/etc/hosts is not it; edit a.txt',
    '/diff',
    '/undo',
    '/model fake/other',
    'Hello',
    '/compact',
    '/help',
    'Touch',
    'y',
  ];
  const { code, stdout, stderr } = await spool.cli(['chat'], { stdin: lines.join('\r\n') });
  expect(stdout).toMatch(/Edited\..*-one\n\+two.*Undid.*Switched\..*compaction.*\/undo \[RUN\]/s);
  expect(readFileSync(join(spool.workspace, 'a.txt'), 'utf8')).toBe('one\n');
  expect(model.last.model).toBe('other');
  expect([code, stderr]).toEqual([3, expect.stringContaining('spool approve')]);
  expect(existsSync(join(spool.workspace, 'made'))).toBe(false);

  expect(await spool.cli(['chat', 'last'], { stdin: '/modle\n' })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('/help'),
  });
  await spool.cli(['chat'], { stdin: '' });
  expect((await spool.api('GET /v1/sessions')).items, 'a chat with no message leaves no session').toHaveLength(1);
});
