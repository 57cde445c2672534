import {
  appendFileSync,
  chmodSync,
  cpSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { split } from '../server/reviews/split.ts';
import { fakeModel } from './support/fake-model.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { addSubmodule, initRepository, readTree } from './support/git.ts';
import { agent, declaring, only, verify } from './support/reviews.ts';
import { startSpool } from './support/spool.ts';

type Edit = (at: (path: string) => string, step: number) => void;

const edits: Record<string, Edit> = {
  content: (at, step) => appendFileSync(at('notes/a.md'), `${step}`),
  'same size and time': (at) => {
    const { atime, mtime } = statSync(at('notes/flag'));
    writeFileSync(at('notes/flag'), readFileSync(at('notes/flag'), 'utf8') === '0' ? '1' : '0');
    utimesSync(at('notes/flag'), atime, mtime);
  },
  rename: (at, step) => {
    const [name = ''] = Object.keys(readTree(at('notes/moving')));
    renameSync(at(`notes/moving/${name}`), at(`notes/moving/${step}`));
  },
  mode: (at) => chmodSync(at('notes/a.md'), statSync(at('notes/a.md')).mode & 0o100 ? 0o644 : 0o755),
  'new file': (at) => writeFileSync(at('notes/é new'), ''),
  deletion: (at) => rmSync(at('notes/é new'), { force: true }),
  'link target': (at, step) => {
    rmSync(at('notes/link'), { force: true });
    symlinkSync(`target${step % 2}`, at('notes/link'));
  },
  submodule: (at, step) => writeFileSync(at('notes/vendor/lib.js'), `${step % 3}`),
  touch: (at, step) => utimesSync(at('notes/a.md'), step, step),
  elsewhere: (at, step) => writeFileSync(at('notes.txt'), `${step}`),
};

test('two trees have the same key exactly when a reviewer would see the same in both', async () => {
  const files = {
    'notes/a.md': '',
    'notes/flag': '0',
    'notes/moving/x': '',
    'spool.toml': declaring({ notes: { review: agent() } }),
  };
  const spool = await startSpool({ model: await fakeModel([]) });
  initRepository(spool.workspace, files);
  addSubmodule(spool.workspace, 'notes/vendor', { 'lib.js': '' });
  const keyIn = async (workspace: string) => only(await verify(spool, { workspace, dryRun: true })).key;
  const pairs = new Map<string, string>();
  const names = Object.keys(edits);

  for (const [step, name] of [...names, ...fc.sample(fc.constantFrom(...names), { seed: 4, numRuns: 40 })].entries()) {
    edits[name]?.((path) => join(spool.workspace, path), step);
    const [seen, key] = [JSON.stringify(readTree(join(spool.workspace, 'notes'))), await keyIn(spool.workspace)];
    expect([pairs.get(seen) ?? key, pairs.get(key) ?? seen], `after ${name}`).toEqual([key, seen]);
    pairs.set(seen, key).set(key, seen);
  }

  const copy = scratchFolder();
  cpSync(spool.workspace, copy, { recursive: true, verbatimSymlinks: true });
  const key = await keyIn(spool.workspace);
  expect(await keyIn(copy)).toBe(key);
  writeFiles(copy, { 'spool.toml': declaring({ notes: { review: agent('Other criteria.') } }) });
  expect(await keyIn(copy)).not.toBe(key);
});

test('a split loses no line, keeps to its limit, and leaves other parts alone when one file shrinks or grows', () => {
  const path = fc
    .array(fc.constantFrom('a', 'b', 'c'), { maxLength: 3 })
    .chain((folders) => fc.nat(20).map((n) => [...folders, `${n}.txt`].join('/')));
  const diffs = fc.uniqueArray(fc.record({ path, lines: fc.integer({ min: 1, max: 60 }) }), {
    selector: ({ path }) => path,
    minLength: 1,
    maxLength: 40,
  });
  const textOf = (path: string, lines: number) =>
    Array.from({ length: lines }, (_, line) => `+${path}:${line}\n`).join('');
  fc.assert(
    fc.property(diffs, (files) => {
      const pieces = files.map(({ path, lines }) => ({ path, text: textOf(path, lines) }));
      const texts = (all: typeof pieces) => split(all, 500).map((part) => part.pieces.map(({ text }) => text).join(''));
      const parts = texts(pieces);
      expect(parts.join('').split('\n').sort()).toEqual(
        pieces
          .map(({ text }) => text)
          .join('')
          .split('\n')
          .sort(),
      );
      expect(parts.filter(({ length }) => length > 500)).toEqual([]);

      const grown = pieces[0]?.path ?? '';
      const after = texts(
        pieces.map((piece) => (piece.path === grown ? { ...piece, text: `${piece.text}+more\n` } : piece)),
      );
      expect(after).toEqual(expect.arrayContaining(parts.filter((part) => !part.includes(`+${grown}:`))));
    }),
    { seed: 4, numRuns: 100 },
  );
});
