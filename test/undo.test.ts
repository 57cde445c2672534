import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { numbered, startAgent } from './support/agent.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { addSubmodule, git, initRepository, readTree } from './support/git.ts';
import { eventually } from './support/spool.ts';

test('diff shows what edits and commands did, undo reverts it, and a second undo takes that back', async () => {
  const { spool, root, act, model } = await startAgent();
  initRepository(root, { 'a.txt': 'one\r\n', 'private.txt': 'p\n', 'run.sh': 'x\n', '.gitignore': 'local*\n' });
  addSubmodule(root, 'lib', { 'lib.txt': '-- lib\n' });
  writeFiles(root, { 'local.cfg': 'mine\n' });
  chmodSync(join(root, 'private.txt'), 0o600);
  mkdirSync(join(root, 'empty'));
  const [start, gitFolder] = [readTree(root), readTree(join(root, '.git'))];
  const session = await spool.createSession();

  await act(session, [
    ['read', { path: 'a.txt' }],
    ['edit', { path: 'a.txt', old: 'one', new: 'two' }],
    ['read', { path: 'local.cfg' }],
    ['edit', { path: 'local.cfg', old: 'mine', new: 'theirs' }],
    ['edit', { path: 'lib/lib.txt', old: '-- lib', new: '++ lib' }],
    ['write', { path: 'new dir/-é.txt', content: '\u001b[2Jnew\n' }],
    ['shell', { command: 'rm private.txt; chmod +x run.sh; echo more | tee -a lib/lib.txt local.cfg empty/made' }],
  ]);
  const changed = readTree(root);

  const shown = await spool.cli(['session', 'diff', 'last']);
  expect(shown.stdout).toContain('-one\r\n+two\r\n');
  expect(shown.stdout).toContain('+++ b/lib/lib.txt');
  expect(shown.stdout).not.toContain('\u001b');
  expect((await spool.cli(['session', 'show', 'last'])).stdout).toContain('edit lib/lib.txt · +1 -1');
  expect(await spool.api(`GET /v1/sessions/${session.id}/diff/file?path=local.cfg`)).toMatchObject({
    before: 'mine\n',
    after: 'theirs\nmore\n',
  });
  expect((await spool.cli(['session', 'undo', 'last', '--dry-run'])).stdout).toContain('would undo');
  expect(readTree(root)).toEqual(changed);

  const undone = await spool.cli(['session', 'undo', 'last', '--force']);
  expect(undone.stdout).toMatch(/restored +a\.txt\n.*removed +new dir\/-é\.txt\nrecreated private\.txt/s);
  expect(undone.stderr).toContain('files that git ignores');
  expect(readTree(root)).toEqual(start);
  expect([existsSync(join(root, 'new dir')), existsSync(join(root, 'empty'))]).toEqual([false, true]);
  expect(await spool.api(`GET /v1/sessions/${session.id}/diff`)).toMatchObject({ files: [], canRedo: true });
  await act(session, []);
  expect(model.requests.at(-1)?.notes.find(({ topic }) => topic === 'undo')?.text).toContain('lib/lib.txt');

  expect((await spool.cli(['session', 'undo', 'last'])).stdout).toContain('Took back');
  expect(readTree(root)).toEqual(changed);
  expect(readTree(join(root, '.git'))).toEqual(gitFolder);
});

test("a person's edits stay out of the diff and survive undo; a conflict changes nothing", async () => {
  const { spool, root, act, diff, undo } = await startAgent({ a: numbered(20), b: 'b\n' });
  const swap = (path: string, from: string, to: string) =>
    writeFiles(root, { [path]: readFileSync(join(root, path), 'utf8').replace(from, to) });
  const session = await spool.createSession();
  await act(session, [['shell', { command: 'echo agent >> a; echo agent > b; echo new > c' }]]);
  swap('a', 'line 3', 'person 3');
  await act(session, [['shell', { command: 'echo again >> a' }]]);
  swap('b', 'agent', 'person');

  expect((await diff(session)).files[0]).toMatchObject({ path: 'a', additions: 2, deletions: 0 });
  expect((await diff(session, '2')).files).toMatchObject([{ path: 'a', additions: 1 }]);

  const before = readTree(root);
  expect(await spool.refusal(`POST /v1/sessions/${session.id}/undo`, {})).toMatchObject({
    status: 409,
    details: { paths: ['b'] },
  });
  expect(readTree(root)).toEqual(before);

  expect((await undo(session, { run: '2' })).files).toEqual([{ path: 'a', action: 'restored' }]);
  expect((await spool.cli(['session', 'undo', 'last', '--skip', 'b', '--force'])).stdout).toMatch(
    /merged +a\nremoved +c\n/,
  );
  expect(readFileSync(join(root, 'a'), 'utf8')).toBe(numbered(20).replace('line 3', 'person 3'));
  expect(readFileSync(join(root, 'b'), 'utf8')).toBe('person\n');
});

test('a change to the ignore rules makes undo neither delete nor invent a file', async () => {
  const files = { '.gitignore': 'data\n*.log\n', 'data/db': 'precious', 'logs/a.log': 'log', notes: 'notes' };
  const { spool, root, act, diff, undo } = await startAgent(files);
  const start = readTree(root);
  const session = await spool.createSession();
  await act(session, [['shell', { command: 'echo notes > .gitignore; echo more >> data/db; echo x > logs/new' }]]);

  expect((await diff(session)).files.map(({ path }) => path)).toEqual(['.gitignore', 'logs/new']);
  await undo(session);
  expect(readTree(root)).toEqual({ ...start, 'data/db': expect.stringContaining('preciousmore') });
});

test('a file that is too large is named, and never taken for deleted or new', async () => {
  const { spool, root, act, undo } = await startAgent({ grows: 'small', shrinks: Buffer.alloc(33 * 1024 ** 2) });
  const session = await spool.createSession();
  await act(session, [['shell', { command: 'cp shrinks grows; echo tiny > shrinks' }]]);

  const { files, notices } = await undo(session);

  expect(files).toEqual([]);
  expect(notices.join()).toMatch(/Not covered.*grows, shrinks/);
  expect(readdirSync(root)).toEqual(['grows', 'shrinks']);
});

test('undo never writes through a link that has taken the place of a folder', async () => {
  const { spool, root, act } = await startAgent({ 'dir/a': 'a' });
  const session = await spool.createSession();
  await act(session, [['shell', { command: 'rm -r dir' }]]);
  const outside = scratchFolder();
  symlinkSync(outside, join(root, 'dir'));

  expect(await spool.refusal(`POST /v1/sessions/${session.id}/undo`, {})).toMatchObject({ code: 'undo_conflict' });
  expect(readdirSync(outside)).toEqual([]);
});

test.each(['missing', 'damaged'])('with its snapshot %s, undo fails and changes nothing', async (harm) => {
  const { spool, root, act } = await startAgent({ a: 'a', b: 'b' });
  const session = await spool.createSession();
  await act(session, [['shell', { command: 'echo x > a; rm b; echo new > c' }]]);
  const before = readTree(root);
  const blob = git(root, 'hash-object', join(scratchFolder({ b: 'b' }), 'b'));
  const object = join('snapshots/objects', blob.slice(0, 2), blob.slice(2));
  rmSync(join(spool.home, object));
  if (harm === 'damaged') writeFiles(spool.home, { [object]: 'garbage' });

  const { code, stderr } = await spool.cli(['session', 'undo', 'last']);

  expect({ code, stderr }).toMatchObject({ code: 2, stderr: expect.stringContaining('missing or damaged') });
  expect(readTree(root)).toEqual(before);
});

test("undo refuses while a run writes there, and leaves that run's changes to it", async () => {
  const { spool, root, act, start, diff, undo } = await startAgent({ '.gitignore': '*.flag\n' });
  const [slow, quick] = [await spool.createSession(), await spool.createSession()];
  const command = 'echo slow > slow; touch began.flag; until [ -e go.flag ]; do sleep 0.02; done';
  const run = await start(slow, [['shell', { command }]]);
  await eventually(() => expect(existsSync(join(root, 'began.flag'))).toBe(true));
  await act(quick, [['write', { path: 'quick', content: 'quick' }]]);

  const refusal = await spool.refusal(`POST /v1/sessions/${quick.id}/undo`, {});
  expect(refusal).toMatchObject({ code: 'session_busy', hint: expect.stringContaining(run.id) });
  writeFiles(root, { 'go.flag': '' });
  await spool.wait(run);

  expect((await diff(slow)).files).toMatchObject([{ path: 'slow' }]);
  expect((await undo(quick)).files).toEqual([{ path: 'quick', action: 'removed' }]);
});

test("a sub-agent's changes count as those of its parent's run", async () => {
  const { spool, root, act, prompt, diff, undo } = await startAgent();
  const session = await spool.createSession();
  await act(session, [['agent', { task: prompt([['write', { path: 'child', content: 'child' }]]) }]]);
  await act(session, [['write', { path: 'parent', content: 'parent' }]]);

  expect((await diff(session)).files).toMatchObject([{ path: 'child' }, { path: 'parent' }]);
  await undo(session, { run: '1' });
  expect(readdirSync(root)).toEqual(['parent']);
  expect(await spool.refusal(`GET /v1/sessions/${session.id}/diff?run=3`)).toMatchObject({ code: 'run_not_found' });
});

test('what a command did before kill -9 can be undone', async () => {
  const { spool, root, start, undo } = await startAgent({ log: 'first\n' });
  const session = await spool.createSession();
  const run = await start(session, [['shell', { command: 'echo second >> log; sleep 600' }]]);
  await eventually(() => expect(readFileSync(join(root, 'log'), 'utf8')).toContain('second'));

  await spool.killAndRestart();
  await spool.wait(run);

  expect((await undo(session)).notices.join()).toContain('may be yours: log.');
  expect(readFileSync(join(root, 'log'), 'utf8')).toBe('first\n');
});

test('a run that only reads takes no snapshot, and snapshots go with their session or after 30 days', async () => {
  const { spool, act, diff } = await startAgent({ a: 'a' });
  const kept = join(spool.home, 'snapshots/kept');
  const [old, removed] = [await spool.createSession(), await spool.createSession()];
  await act(old, [['read', { path: 'a' }]]);
  expect(existsSync(kept)).toBe(false);
  await act(old, [['write', { path: 'old', content: 'old' }]]);
  await act(removed, [['write', { path: 'removed', content: 'removed' }]]);

  await spool.api(`DELETE /v1/sessions/${removed.id}`);
  await eventually(() => expect(readdirSync(kept)).toHaveLength(1));

  await spool.kill();
  new Database(join(spool.home, 'spool.db')).exec('UPDATE changes SET at = at - 31 * 86400000').close();
  await spool.start();
  await eventually(() =>
    expect(readdirSync(join(spool.home, 'snapshots/objects'), { recursive: true })).toEqual(['pack']),
  );
  expect(await diff(old)).toMatchObject({ files: [], notices: [expect.stringContaining('30 days')] });
  expect(await spool.refusal(`POST /v1/sessions/${old.id}/undo`, {})).toMatchObject({ code: 'snapshot_missing' });
});
