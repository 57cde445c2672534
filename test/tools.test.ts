import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from './support/files.ts';
import type { SetUp } from './support/spool.ts';
import { type Call, failure, setUpTools, textOf } from './support/tools.ts';

type Case = [...Call, expected: unknown];

async function setUpReading(setUp: SetUp) {
  const { spool, openSession } = await setUpTools(setUp);
  const results = async (calls: Call[], workspace?: string) => (await openSession(undefined, workspace)).results(calls);

  async function expectResults(cases: Case[], workspace?: string) {
    const got = await results(
      cases.map(([name, input]) => [name, input]),
      workspace,
    );
    for (const [index, [name, input, expected]] of cases.entries()) {
      expect.soft(got[index], `${name} ${JSON.stringify(input)}`).toEqual(expected);
    }
  }

  /** Follows the offsets that a tool names until it names none. */
  async function allPages(name: string, input: object): Promise<string[][]> {
    const pages: string[][] = [];
    for (let offset = 1; offset; ) {
      const text = textOf((await results([[name, { ...input, offset }]]))[0]);
      expect(Buffer.byteLength(text)).toBeLessThan(50_500);
      offset = Number(/offset=(\d+) for the rest\.\]$/.exec(text)?.[1]);
      pages.push(text.split('\n').slice(0, offset ? -1 : undefined));
    }
    return pages;
  }

  const link = (name: string, target: string) => symlinkSync(target, join(spool.workspace, name));
  return { spool, results, expectResults, allPages, link };
}

const noMatch = expect.stringMatching(/^No (files match|matches)\./);
const offLimits = failure(/off limits/);
const outside = failure(/outside the workspace/);
const numbers = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

test('files are read, listed and found as people really save and name them', async () => {
  const { spool, expectResults, link } = await setUpReading({
    files: {
      'src/a.ts': 'one\ntwo\nthree\nfour',
      'src/(admin)/[id].ts': 'Two\n',
      'src/windows.txt': '\ufeffcafé\r\n\r\nend\r\n',
      'odd/-': 'dash\n',
      'odd/empty': '',
      'odd/photo.png': Buffer.from('two\0\x01\x02'),
      '--files/x': 'flag\n',
    },
  });
  link('alias', 'src');
  await expectResults([
    ['read', { path: 'src/a.ts', offset: null, limit: null }, '1\tone\n2\ttwo\n3\tthree\n4\tfour'],
    ['read', { path: 'src/a.ts', offset: 2, limit: 1 }, expect.stringMatching(/^2\ttwo\n\[.*offset=3/)],
    ['read', { path: join(spool.workspace, 'src/a.ts'), offset: 4 }, '4\tfour'],
    ['read', { path: 'odd/../alias/a.ts', offset: 4 }, '4\tfour'],
    ['read', { path: 'src/windows.txt' }, '1\tcafé\n2\t\n3\tend'],
    ['read', { path: 'odd/empty' }, 'odd/empty is empty.'],
    ['read', { path: 'odd/photo.png' }, failure(/binary file of 6 bytes/)],
    ['list', { path: null }, '--files/\nalias/\nodd/\nsrc/'],
    ['list', { path: 'src' }, '(admin)/\na.ts\nwindows.txt'],
    ['glob', { pattern: '*.ts' }, 'src/(admin)/[id].ts\nsrc/a.ts'],
    ['glob', { pattern: 'src/(admin)/[id].ts' }, 'src/(admin)/[id].ts'],
    ['glob', { pattern: './*.{ts,txt}', path: 'src' }, 'src/a.ts\nsrc/windows.txt'],
    ['glob', { pattern: join(spool.workspace, 'src/*.ts') }, 'src/a.ts'],
    ['grep', { pattern: 'two' }, 'src/a.ts:2:two'],
    ['grep', { pattern: 'two', ignore_case: true, files_only: true }, 'src/(admin)/[id].ts\nsrc/a.ts'],
    ['grep', { pattern: 'two', context: 1 }, 'src/a.ts-1-one\nsrc/a.ts:2:two\nsrc/a.ts-3-three'],
    ['grep', { pattern: '^café$' }, 'src/windows.txt:1:café'],
    ['grep', { pattern: 'e', path: 'src', glob: '!*.ts' }, 'src/windows.txt:3:end'],
    ['grep', { pattern: 'dash', path: 'odd/-' }, 'odd/-:1:dash'],
    ['grep', { pattern: 'flag', path: '--files' }, '--files/x:1:flag'],
    ['grep', { pattern: '--version' }, noMatch],
  ]);
});

test('a bad call goes back to the model with what to do next', async () => {
  const { spool, expectResults } = await setUpReading({ files: { 'src/a.ts': 'one\n' } });
  execFileSync('mkfifo', [join(spool.workspace, 'pipe')]);
  await expectResults([
    ['fetch', {}, failure(/no tool "fetch".*read, list, glob, grep/)],
    ['read', '{"path": "src', failure(/not valid JSON/)],
    ['read', {}, failure(/path: .*expected string/)],
    ['read', { path: 'src/a.ts', lines: 3 }, failure(/"lines".*it takes path, offset/)],
    ['read', { path: 'a\0b' }, failure(/NUL/)],
    ['read', { path: 'src/b.ts' }, failure(/^src\/b\.ts does not exist.*glob/)],
    ['read', { path: 'src' }, failure(/Use list/)],
    ['read', { path: 'src/a.ts', offset: 2 }, failure(/ends at line 1/)],
    ['read', { path: 'pipe' }, failure(/Only regular files/)],
    ['grep', { pattern: 'x', path: 'pipe' }, failure(/Only regular files/)],
    ['list', { path: 'src/a.ts' }, failure(/Use read/)],
    ['grep', { pattern: '(' }, failure(/unclosed group/)],
  ]);
});

test('no path or link leads out of the workspace', async () => {
  const { spool, expectResults, link } = await setUpReading({ files: { 'inside.txt': 'plain\n' } });
  writeFiles(spool.root, { 'project-other/notes.txt': 'private\n' });
  link('file-link', '../project-other/notes.txt');
  link('folder-link', '../project-other');
  link('loop', 'loop');
  await expectResults([
    ['read', { path: '../project-other/notes.txt' }, outside],
    ['read', { path: join(spool.root, 'project-other/notes.txt') }, outside],
    ['read', { path: 'file-link' }, outside],
    ['read', { path: 'folder-link/notes.txt' }, outside],
    ['read', { path: 'folder-link/missing.txt' }, outside],
    ['read', { path: 'loop' }, failure(/^loop cannot be opened/)],
    ['list', { path: '..' }, outside],
    ['list', {}, 'inside.txt'],
    ['glob', { pattern: '**' }, 'inside.txt'],
    ['glob', { pattern: '../**' }, failure(/must not hold "\.\."/)],
    ['grep', { pattern: 'private' }, noMatch],
    ['grep', { pattern: 'private', path: 'folder-link' }, outside],
  ]);
});

test('by default no tool sees env files, keys, .git or the state folder', async () => {
  const denied = ['.env', 'app/.env.production', 'app/prod.env', 'app/TLS.PEM', '.ssh/config', '.npmrc', '.git/config'];
  const files = Object.fromEntries([...denied, '.env.example'].map((name) => [name, 'TOKEN=1\n']));
  const { spool, expectResults, link } = await setUpReading({ files });
  link('innocent.txt', '.env');
  await expectResults([
    ...[...denied, 'innocent.txt', '.ENV', '.env.missing'].map((path): Case => ['read', { path }, offLimits]),
    ['list', {}, '.env.example\napp/'],
    ['list', { path: '.ssh' }, offLimits],
    ['glob', { pattern: '**' }, '.env.example'],
    ['glob', { pattern: '.env' }, noMatch],
    ['grep', { pattern: 'TOKEN' }, '.env.example:1:TOKEN=1'],
    ['grep', { pattern: 'TOKEN', glob: '.env' }, noMatch],
    ['grep', { pattern: 'TOKEN', path: 'innocent.txt' }, offLimits],
  ]);
  await expectResults(
    [
      ['read', { path: 'state/daemon.json' }, offLimits],
      ['list', {}, 'project/'],
      ['grep', { pattern: 'base_url' }, noMatch],
    ],
    spool.root,
  );
});

test('deny_read patterns mean what they do in a .gitignore', async () => {
  const denied = [
    'secrets/a',
    'x/secrets/deep/b',
    'x/a.db',
    'x/cache/c',
    'top.txt',
    'x/y/z.txt',
    'x/re\u0301sume\u0301',
  ];
  const visible = ['cache', 'secrets.md', 'w/x/y/z.txt', 'x/top.txt'];
  const { expectResults } = await setUpReading({
    config: { deny_read: ['secrets', '*.db', 'cache/', '/top.txt', 'x/y/*.txt', 'résumé', '!secrets'] },
    files: Object.fromEntries([...denied, ...visible].map((name) => [name, 'text\n'])),
  });
  await expectResults([
    ...denied.map((path): Case => ['read', { path }, offLimits]),
    ['list', { path: 'x' }, 'top.txt\ny/'],
    ['glob', { pattern: '*' }, visible.join('\n')],
    ['grep', { pattern: 'text', files_only: true }, visible.join('\n')],
  ]);
});

test("searches follow the workspace's .gitignore and no rules from outside, in a repository or not", async () => {
  const files = { '.gitignore': 'built/\r\n*.log\r\n', 'built/a.js': 'x', 'src/a.log': 'x', 'src/.a.js': 'x' };
  const { spool, expectResults } = await setUpReading({ files });
  writeFiles(spool.root, { '.gitignore': '*\n', '.config/git/ignore': '*\n' });
  const cases: Case[] = [
    ['glob', { pattern: '**/*' }, '.gitignore\nsrc/.a.js'],
    ['glob', { pattern: '*', path: 'src' }, 'src/.a.js'],
    ['grep', { pattern: 'x', glob: '*' }, 'src/.a.js:1:x'],
    ['grep', { pattern: 'x', path: 'built' }, 'built/a.js:1:x'],
  ];
  await expectResults(cases);
  mkdirSync(join(spool.workspace, '.git'));
  await expectResults(cases);
});

test('output is bounded, and the offsets that it names lead to all of the rest', async () => {
  const names = numbers(600).map((number) => String(number).padStart(3, '0'));
  const lines = numbers(3000).map((number) => `${number}${'é'.repeat(number % 40)}`);
  const files = {
    ...Object.fromEntries(names.map((name) => [`many/${name}`, 'hit\n'])),
    'long.txt': lines.join('\r\n'),
  };
  const { allPages } = await setUpReading({ files });
  const cases: [...Call, string[]][] = [
    ['read', { path: 'long.txt' }, lines.map((line, index) => `${index + 1}\t${line}`)],
    ['list', { path: 'many' }, names],
    ['glob', { pattern: 'many/*' }, names.map((name) => `many/${name}`)],
    ['grep', { pattern: 'hit' }, names.map((name) => `many/${name}:1:hit`)],
  ];
  for (const [name, input, whole] of cases) {
    const pages = await allPages(name, input as object);
    expect(pages.length, name).toBeGreaterThan(1);
    expect(pages.flat(), name).toEqual(whole);
  }
});

test('a line is never cut in the middle of an emoji, and can be read to its end', async () => {
  const { expectResults } = await setUpReading({
    files: { odd: `a${'😀'.repeat(1500)}\nnext`, huge: `a${'😀'.repeat(1_000_000)}z` },
  });
  await expectResults([
    [
      'read',
      { path: 'odd' },
      `1\ta${'😀'.repeat(999)} [Line cut. Read on with offset=1, limit=1, column=2000.]\n2\tnext`,
    ],
    ['read', { path: 'odd', column: 2000 }, `1\t${'😀'.repeat(501)}\n2\t`],
    ['read', { path: 'huge', column: 2_000_000 }, '1\t😀z'],
    ['grep', { pattern: '^a', path: 'huge' }, expect.stringMatching(/^huge:1:a😀{1,400} \[.*\]$/u)],
  ]);
});

test('a glob for what is in the folders of a folder leaves out its own files', async () => {
  const { expectResults } = await setUpReading({ files: { 'src/a.ts': '', 'src/deep/b.ts': '' } });
  await expectResults([['glob', { pattern: 'src/*/**' }, 'src/deep/b.ts']]);
});

test('no glob, from a model or a project, takes long to fail', async () => {
  const explosive = [`${'*a'.repeat(300)}*b?`, `${'{a,a,}'.repeat(100)}b?`, '+(a|aa|*a)b?', `${'**/'.repeat(200)}b?`];
  const { expectResults } = await setUpReading({
    config: { deny_read: explosive },
    files: { [`${'a/'.repeat(40)}${'a'.repeat(250)}`]: '' },
  });
  await expectResults([
    ...explosive.map((pattern): Case => ['glob', { pattern }, noMatch]),
    ['glob', { pattern: '*(*(a))' }, failure(/none within another/)],
    ['glob', { pattern: '?'.repeat(1001) }, failure(/longer than 1000/)],
  ]);
});
