import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { writeFiles } from './support/files.ts';
import { type Call, failure, setUpTools } from './support/tools.ts';

const edit = (path: string, old: string, replacement: string, more = {}): Call => [
  'edit',
  { path, old, new: replacement, ...more },
];

test('an edit keeps every other byte, line endings, BOM, mode and links', async () => {
  const latin1 = Buffer.from('caf\xe9 one\n', 'latin1');
  const { spool, openSession, content, path } = await setUpTools({
    files: {
      'windows.txt': '\ufeffone\r\ntwo\r\nthree',
      'mixed.txt': 'a\nb\r\nc\nd\n',
      'dollars.js': 'x = 1',
      'bin/run.sh': 'echo one\n',
      'latin1.txt': latin1,
      'replace me.txt': '\ufeffold\r\n',
    },
  });
  chmodSync(path('bin/run.sh'), 0o750);
  symlinkSync('bin/run.sh', path('run'));
  const session = await openSession();
  const results = await session.results([
    ['read', { path: 'replace me.txt' }],
    edit('windows.txt', 'one\ntwo', '1\n2\n2½'),
    edit('mixed.txt', 'b', 'b1\nb2'),
    edit('dollars.js', '1', "$& $$ $' $`"),
    edit('run', 'one', 'two'),
    ['write', { path: 'replace me.txt', content: 'new\ntext\n' }],
    ['write', { path: '-deep/é/new.txt', content: 'a\r\nb\n' }],
    edit('latin1.txt', 'one', 'two'),
  ]);
  expect(results.filter((result) => typeof result !== 'string')).toEqual([failure(/latin1.txt is not UTF-8/)]);
  expect(content('windows.txt')).toBe('\ufeff1\r\n2\r\n2½\r\nthree');
  expect(content('mixed.txt')).toBe('a\nb1\r\nb2\r\nc\nd\n');
  expect(content('dollars.js')).toBe("x = $& $$ $' $`");
  expect(content('bin/run.sh')).toBe('echo two\n');
  expect(statSync(path('bin/run.sh')).mode & 0o777).toBe(0o750);
  expect(lstatSync(path('run')).isSymbolicLink()).toBe(true);
  expect(readdirSync(path('bin'))).toEqual(['run.sh']);
  expect(content('replace me.txt')).toBe('\ufeffnew\r\ntext\r\n');
  expect(content('-deep/é/new.txt')).toBe('a\r\nb\n');
  expect(readFileSync(path('latin1.txt'))).toEqual(latin1);
  const edits = (await spool.eventsOfType(session, 'tool_result')).map((result) => result.edit);
  expect(edits).toContainEqual({ path: 'bin/run.sh', patch: expect.stringContaining('-echo one\n+echo two') });
});

test('whatever stands before and after the match is untouched', async () => {
  const text = fc
    .array(fc.constantFrom('a', 'é', '😀', ' ', '\n', '\r\n', '\r', '\t', '\ufeff'))
    .map((parts) => parts.join(''));
  const samples = fc.sample(fc.tuple(text, fc.constantFrom('\n', '\r\n'), text), { seed: 5, numRuns: 15 });
  const files = Object.fromEntries(samples.map(([before, end, after], name) => [name, `${before}<1${end}2>${after}`]));
  const { openSession, content } = await setUpTools({ files });
  await (await openSession()).results(samples.map((_, name) => edit(String(name), '<1\n2>', 'X')));
  expect(samples.map((_, name) => content(String(name)))).toEqual(
    samples.map(([before, , after]) => `${before}X${after}`),
  );
});

test('an absent or ambiguous match changes nothing and shows what is near', async () => {
  const code = 'function total(items) {\n\treturn sum(items);\n}\nlet a = 0;\nlet b = 0;\naaa\n';
  const { openSession, content } = await setUpTools({
    files: { 'a.js': code, 'b.js': 'x\r\ny\r\nx\r\n', 'src/c': '' },
  });
  expect(
    await (await openSession()).results([
      edit('a.js', '  return sum(item);', ''),
      edit('a.js', ' = 0', ''),
      edit('a.js', 'aa', ''),
      edit('a.js', 'nothing like it at all', ''),
      edit('a.js', '', 'x'),
      edit('missing.js', 'a', 'b'),
      ['write', { path: 'src', content: '' }],
      ['write', { path: 'a.js/below', content: '' }],
      ['write', { path: 'docs/', content: '' }],
      edit('b.js', 'x\n', 'z\nz\n', { all: true }),
    ]),
  ).toEqual([
    failure(/closest:\n.*\n2\t\treturn sum\(items\);/),
    failure(/2 times.*\n4\tlet a = 0;.*\n5\tlet b = 0;/s),
    failure(/2 times/),
    failure(/Nothing in it is close/),
    failure(/must not be empty/),
    failure(/does not exist. Use write/),
    failure(/is a folder/),
    failure(/cannot be made/),
    failure(/must name a file/),
    'Edited b.js in 2 places.',
  ]);
  expect(content('a.js')).toBe(code);
  expect(content('b.js')).toBe('z\r\nz\r\ny\r\nz\r\nz\r\n');
});

test('a file that changed since the model read it is not overwritten, by a person or another session', async () => {
  const { spool, openSession, content } = await setUpTools({ files: { 'a.txt': 'one\n' } });
  const [first, second] = [await openSession(), await openSession()];
  const write = { path: 'a.txt', content: 'mine\n' };
  expect(await first.call('write', write)).toEqual(failure(/have not read it/));

  await first.call('read', { path: 'a.txt' });
  writeFiles(spool.workspace, { 'a.txt': 'two\n' });
  await spool.killAndRestart();
  expect(await first.results([['write', write], edit('a.txt', 'two', '2')])).toEqual([
    failure(/changed since you read it/),
    failure(/changed since you read it/),
  ]);
  expect(content('a.txt')).toBe('two\n');

  await Promise.all([first, second].map((session) => session.call('read', { path: './a.txt' })));
  const results = await Promise.all(
    [first, second].map((session) => session.call('write', { ...write, content: session.id })),
  );
  expect(results).toEqual(expect.arrayContaining(['Replaced a.txt.', failure(/changed since/)]));
  const winner = typeof results[0] === 'string' ? first : second;
  expect(content('a.txt')).toBe(winner.id);
  expect(await winner.call('write', write)).toBe('Replaced a.txt.');
});

test('file tools obey the permissions', async () => {
  const { spool, openSession, path, content } = await setUpTools({ files: { '.git/config': '', '.env': 'A=1' } });
  const write = (target: string, more = {}): Call => ['write', { path: target, content: '# x\n', ...more }];
  symlinkSync('../made-by-link', path('dangling'));
  symlinkSync('spool.dismissed.toml', path('innocent'));
  const session = await openSession();
  expect(
    await session.results(
      ['../out', 'dangling', 'spool.toml', 'innocent', '.git/config', '.git/hooks/pre-commit', '.env'].map((name) =>
        write(name),
      ),
    ),
  ).toEqual([
    ...Array(2).fill(failure(/outside the workspace/)),
    ...Array(2).fill(failure(/Spool's settings/)),
    ...Array(3).fill(failure(/off limits/)),
  ]);
  expect(readdirSync(spool.root).sort()).toEqual(['project', 'state']);
  expect(readdirSync(spool.workspace).sort()).toEqual(['.env', '.git', 'dangling', 'innocent']);

  const asking = { outside_sandbox: true };
  expect((await session.callAndAnswer(write('../out', asking), 'deny')).result).toEqual(failure(/./));
  expect(existsSync(join(spool.root, 'out'))).toBe(false);
  const { approval } = await session.callAndAnswer(write('spool.toml', asking), 'once');
  expect(approval).toMatchObject({ kind: 'write', subject: 'spool.toml' });
  expect(content('spool.toml')).toBe('# x\n');

  const reader = await openSession({ permissions: 'read-only' });
  expect(await reader.results([write('a'), write('a', asking)])).toEqual([failure(/./), failure(/./)]);
  expect(existsSync(path('a'))).toBe(false);

  const free = await openSession({ permissions: 'full-access' });
  expect(await free.results([write('../out'), write('../state/config.toml')])).toEqual([
    expect.stringMatching(/^Created/),
    failure(/off limits/),
  ]);
});
