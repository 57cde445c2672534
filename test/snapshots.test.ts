import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { defaultDenyRead } from '../server/workspace/deny-read.ts';
import { withoutConversions } from '../server/workspace/snapshots/conversions.ts';
import { EMPTY_TREE, type SnapshotLimits, Snapshots, snapshotLimits } from '../server/workspace/snapshots/snapshots.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { addSubmodule, commit, git, initRepository, readTree, scratchRepository } from './support/git.ts';

function setUp(root: string, limits: Partial<SnapshotLimits> = {}, home = scratchFolder()) {
  const snapshots = new Snapshots(home, { ...snapshotLimits, ...limits });
  const source = { root, denyRead: defaultDenyRead };
  const take = async (owner?: string) => (await snapshots.take(source, owner)).tree;
  const pathsOf = async (tree: string) => (await snapshots.entries(tree)).map(({ path }) => path);
  return { home, snapshots, source, take, pathsOf, paths: async () => pathsOf(await take()) };
}

const filesIn = (folder: string) => readdirSync(folder, { recursive: true, encoding: 'utf8' });
const bytesIn = (folder: string) => filesIn(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

test('a snapshot holds tracked and unignored files, and never a secret or the state folder', async () => {
  const root = scratchRepository({ 'kept.log': 'tracked', 'key.pem': 'secret', '-a b/é\n.txt': 'odd' });
  writeFiles(root, { '.gitignore': '*.log\n', 'new.txt': 'new', 'other.log': 'ignored', '.env': 'secret' });
  writeFiles(root, { 'state/daemon.json': 'token' });
  const before = readTree(join(root, '.git'));
  const { snapshots, source, paths, pathsOf } = setUp(root, {}, join(root, 'state'));

  expect(await paths()).toEqual(['-a b/é\n.txt', '.gitignore', 'kept.log', 'new.txt']);
  expect(await pathsOf((await snapshots.takeCommit(source, 'HEAD')).tree)).toEqual(['-a b/é\n.txt', 'kept.log']);
  expect(await snapshots.sizes([git(root, 'rev-parse', 'HEAD:key.pem')])).toEqual(new Map());
  expect(readTree(join(root, '.git'))).toEqual(before);

  writeFiles(root, { '.gitignore': '*.log\nnew.txt\n' });
  expect(await paths()).not.toContain('new.txt');
});

test('it sees into submodules and into a nested repository with no commit', async () => {
  const root = scratchRepository({ 'a.txt': 'a' });
  addSubmodule(root, 'lib', { 'lib.txt': 'one' });
  const { snapshots, source, take, paths } = setUp(root);
  expect((await snapshots.takeCommit(source, 'main')).tree).toBe(await take());
  expect((await snapshots.takeStaged(source)).tree).toBe(await take());

  writeFiles(root, { 'nested/n.txt': 'n' });
  initRepository(join(root, 'nested'));
  expect(await paths()).toEqual(['.gitmodules', 'a.txt', 'lib/lib.txt', 'nested/n.txt']);

  const before = await take();
  writeFiles(root, { 'lib/lib.txt': 'two', 'lib/new.txt': 'new' });
  rmSync(join(root, 'nested'), { recursive: true });
  expect(await snapshots.diff(before, await take())).toMatchObject([
    { path: 'lib/lib.txt', status: 'modified' },
    { path: 'lib/new.txt', status: 'added' },
    { path: 'nested/n.txt', status: 'deleted' },
  ]);
});

test('the same files give the same tree anywhere, with or without a repository', async () => {
  const root = scratchRepository({ 'a.txt': 'a\r\n', 'src/b.txt': 'b', '.gitignore': 'out\n' });
  const copy = scratchFolder({ 'out/x': 'ignored' });
  cpSync(root, copy, { recursive: true, filter: (path) => !path.endsWith('.git') });
  expect(await setUp(copy).take()).toBe(git(root, 'rev-parse', 'HEAD^{tree}'));
  expect(await setUp(root).take()).toBe(git(root, 'rev-parse', 'HEAD^{tree}'));
  expect(await setUp(scratchFolder()).take()).toBe(EMPTY_TREE);
});

test('a same-size edit within the same second is seen, even with its time put back', async () => {
  const root = scratchFolder();
  const { take } = setUp(root);
  const trees = new Set<string>();
  for (const content of ['1', '2', '3', '4']) {
    writeFileSync(join(root, 'a'), content);
    utimesSync(join(root, 'a'), 1000, 1000);
    trees.add(await take());
  }
  expect(trees.size).toBe(4);
});

test('a tracked path may vanish, return, or turn into a folder or a link', async () => {
  const root = scratchRepository({ a: 'a', 'dir/b': 'b' });
  const { take, paths } = setUp(root);
  const first = await take();
  rmSync(join(root, 'a'));
  expect(await paths()).toEqual(['dir/b']);
  writeFiles(root, { a: 'a' });
  expect(await take()).toBe(first);

  for (const path of ['a', 'dir']) rmSync(join(root, path), { recursive: true });
  writeFiles(root, { 'a/inner': 'inner' });
  symlinkSync(scratchFolder({ b: 'outside' }), join(root, 'dir'));
  expect(await paths()).toEqual(['a/inner', 'dir']);
});

test("none of a repository's programs or conversions runs", async () => {
  const root = scratchRepository({ 'a.txt': 'one\r\n$Id$\r\n' });
  const marker = join(scratchFolder(), 'ran');
  const program = join(scratchFolder({ run: `#!/bin/sh\ntouch '${marker}'\n` }), 'run');
  chmodSync(program, 0o755);
  writeFiles(root, { '.gitattributes': '* text eol=lf ident filter=x diff=x\n' });
  for (const key of ['core.fsmonitor', 'diff.external', 'diff.x.textconv', 'filter.x.clean', 'filter.x.smudge']) {
    git(root, 'config', key, program);
  }
  cpSync(program, join(root, '.git/hooks/post-index-change'));
  const { snapshots, source, take } = setUp(root);
  const out = scratchFolder();

  await snapshots.takeStaged(source);
  await snapshots.patches((await snapshots.takeCommit(source, 'HEAD')).tree, await take());
  await snapshots.writeOut(await snapshots.entries(await take()), out);

  expect(readFileSync(join(out, 'a.txt'), 'utf8')).toBe('one\r\n$Id$\r\n');
  expect(existsSync(marker)).toBe(false);
});

test('a file that the checkout converted is no change from its commit, until it is edited', async () => {
  const root = scratchRepository();
  git(root, 'config', 'filter.lfs.clean', 'sed s/content/pointer/');
  writeFiles(root, { 'a.bat': 'a\r\n', 'b.bat': 'b\r\n', 'c.bin': 'content', 'd.bin': 'content' });
  for (const path of ['c.bin', 'd.bin']) utimesSync(join(root, path), 1000, 1000);
  const head = commit(root, { '.gitattributes': '*.bat text eol=crlf\n*.bin filter=lfs\n' });
  const marker = join(scratchFolder(), 'ran');
  git(root, 'config', 'filter.lfs.clean', `touch '${marker}'`);
  writeFiles(root, { 'b.bat': 'edited\r\n', 'd.bin': 'edited' });
  const { snapshots, source, take } = setUp(root);

  const changes = await snapshots.diff((await snapshots.takeCommit(source, head)).tree, await take());

  expect(changes).toHaveLength(4);
  expect(await withoutConversions(root, head, changes)).toMatchObject([{ path: 'b.bat' }, { path: 'd.bin' }]);
  expect(existsSync(marker)).toBe(false);
});

test('limits say what they left out, and leave no temporary pack', async () => {
  const root = scratchFolder({ small: 'x', medium: 'x'.repeat(60), large: 'x'.repeat(90), huge: 'x'.repeat(200) });
  const { home, snapshots, source, paths } = setUp(root, { fileBytes: 100, totalBytes: 120 });
  expect((await snapshots.take(source)).leftOut).toMatchObject([
    { path: 'huge', reason: 'file_size' },
    { path: 'large', reason: 'total_size' },
  ]);
  writeFiles(root, { huge: 'shrunk' });
  expect(await paths()).toEqual(['huge', 'medium', 'small']);
  expect(filesIn(home).filter((name) => name.includes('tmp'))).toEqual([]);

  const hurried = await setUp(root, { milliseconds: 0 }).snapshots.take(source);
  expect(hurried.leftOut.map(({ reason }) => reason)).toEqual(['time', 'time', 'time', 'time']);
});

test('calls at once agree, and what a killed daemon left does no harm', async () => {
  const root = scratchFolder({ a: 'a' });
  const { home, take } = setUp(root);
  expect(new Set(await Promise.all([take(), take(), take(), take()])).size).toBe(1);

  const indexes = join(home, 'snapshots/indexes');
  const index = readdirSync(indexes).find((name) => !name.includes('.')) ?? '';
  writeFiles(indexes, { [`${index}.lock`]: '', [index]: 'torn', '../objects/pack/tmp_pack_1': 'half' });
  writeFiles(root, { b: 'b' });
  const restarted = setUp(root, {}, home);
  expect(await restarted.paths()).toEqual(['a', 'b']);
  expect(filesIn(home).filter((name) => /tmp|lock/.test(name))).toEqual([]);

  rmSync(join(home, 'snapshots'), { recursive: true });
  expect(await restarted.snapshots.sizes([await restarted.take()])).toHaveProperty('size', 1);
});

test('patches are by path, and a tree can be written out whole or in part', async () => {
  const root = scratchRepository({ link: 'file\n', 'z "q".txt': 'diff --git a b\n', 'run.sh': '' });
  const { snapshots, take } = setUp(root);
  const before = await take();
  rmSync(join(root, 'link'));
  symlinkSync('run.sh', join(root, 'link'));
  chmodSync(join(root, 'run.sh'), 0o755);
  commit(root, { 'z "q".txt': 'new\n' });
  const after = await take();

  const patches = await snapshots.patches(before, after);
  expect(patches.get('link')).toMatch(/-file\n.*\+run\.sh/s);
  expect(patches.get('run.sh')).toContain('new mode 100755');
  expect(patches.get('z "q".txt')).toContain('-diff --git a b\n+new\n');
  expect([...(await snapshots.patches(before, after, { paths: ['run.sh'] })).keys()]).toEqual(['run.sh']);

  const [whole, part] = [scratchFolder(), scratchFolder()];
  const entries = await snapshots.entries(after);
  await snapshots.writeOut(entries, whole);
  await snapshots.writeOut(
    entries.filter(({ path }) => path === 'run.sh'),
    part,
  );
  expect(readTree(whole)).toEqual(readTree(root));
  expect(readdirSync(part)).toEqual(['run.sh']);
});

test('collection gives back the disk of what nobody keeps, and spares the rest', async () => {
  const root = scratchFolder({ big: randomBytes(1_000_000) });
  mkdirSync(join(root, 'empty'));
  const { home, snapshots, take } = setUp(root);
  const released = await take('review:1');
  writeFiles(root, { big: 'kept' });
  const kept = await take('review:2');
  writeFiles(root, { big: 'latest' });
  const full = bytesIn(home);

  await snapshots.release('review:1');
  const [latest] = await Promise.all([take(), snapshots.collect(), take()]);

  expect(full - bytesIn(home)).toBeGreaterThan(900_000);
  expect(await snapshots.owners()).toEqual(['review:2']);
  expect((await snapshots.patches(kept, latest)).get('big')).toContain('+latest');
  await expect(snapshots.diff(released, kept)).rejects.toThrow(/missing or damaged/);

  await snapshots.release('review:2');
  await snapshots.collect({ idleMs: 0 });
  expect(filesIn(join(home, 'snapshots/objects'))).toEqual(['pack']);
  expect(String(await snapshots.blob(`${await take()}:big`))).toBe('latest');
});
