import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Call, numbered, startAgent } from './support/agent.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { readTree } from './support/git.ts';

// Raise it for a longer search: UNDO_RUNS=500 npx vitest run test/undo-property.test.ts
const numRuns = Number(process.env.UNDO_RUNS ?? 8);
const options = { numRuns, seed: 5 };
const timeout = 30_000 + numRuns * 3000;

const shell = (command: string): Call[] => [['shell', { command: `(${command}) 2>/dev/null; true` }]];
const place = fc.constantFrom('a', 'b c', 'dir', 'dir/x', 'dir/deep/é', 'bin', 'new/y').map((path) => `'./${path}'`);

const anyChange = fc.oneof(
  fc
    .tuple(place, fc.nat(9))
    .map(([path, n]) => shell(`mkdir -p "$(dirname ${path})"; printf '${n}\\377\\0\\r\\n' >> ${path}`)),
  place.map((path) => shell(`rm -rf ${path}`)),
  place.map((path) => shell(`[ -f ${path} ] && chmod +x ${path}`)),
  place.map((path) => shell(`rm -rf ${path}; mkdir -p ${path}; echo inner > ${path}/inner`)),
  place.map((path) => shell(`rm -rf ${path}; ln -s nowhere ${path}`)),
  fc.tuple(place, place).map(([from, to]) => shell(`mv ${from} ${to}`)),
  fc.tuple(fc.constantFrom('text', 'ignored'), fc.string({ unit: 'grapheme' })).map(([path, content]): Call[] => [
    ['read', { path }],
    ['write', { path, content }],
  ]),
);

test('any series of changes, then undo, restores the tree byte for byte', { timeout }, async () => {
  const { spool, act, undo } = await startAgent();
  const property = fc.asyncProperty(fc.array(anyChange, { minLength: 2, maxLength: 6 }), async (changes) => {
    const root = scratchFolder({
      ...{ a: 'a\r\n', 'b c': '', 'dir/x': '\ufeffx', 'dir/deep/é': 'é', bin: Buffer.from([0, 255, 10]) },
      ...{ text: 'text\n', ignored: 'ignored\n', '.gitignore': '/ignored\n' },
    });
    const start = readTree(root);
    const session = await spool.createSession({}, { workspace: root });
    await act(session, changes.flat());
    const changed = readTree(root);

    await undo(session);
    expect(readTree(root)).toEqual(start);
    await undo(session, { redo: true });
    expect(readTree(root)).toEqual(changed);
  });
  await fc.assert(property, options);
});

const lineEdit = fc.record({
  by: fc.constantFrom('person', 'edit', 'shell'),
  path: fc.constantFrom('a', 'b'),
  line: fc.nat(14),
  inserts: fc.boolean(),
});

test("with a person's edits between the steps, undo loses none of them", { timeout }, async () => {
  const { spool, act } = await startAgent();
  const outcomes = new Set<number>();
  const edits = fc.uniqueArray(lineEdit, { minLength: 4, maxLength: 7, selector: ({ path, line }) => path + line });
  const property = fc.asyncProperty(edits, async (steps) => {
    const files = { a: numbered(15), b: numbered(15) };
    const [root, personAlone] = [scratchFolder(files), scratchFolder(files)];
    const session = await spool.createSession({}, { workspace: root });
    for (const { by, path, line, inserts } of steps) {
      const old = `line ${line}\n`;
      const edited = `${inserts ? old : ''}${by} at ${line}\n`;
      const editedIn = (folder: string) => readFileSync(join(folder, path), 'utf8').replace(old, edited);
      if (by === 'person') for (const folder of [root, personAlone]) writeFiles(folder, { [path]: editedIn(folder) });
      else if (by === 'shell') await act(session, shell(`printf '${editedIn(root)}' > ${path}`));
      else {
        await act(session, [
          ['read', { path }],
          ['edit', { path, old, new: edited }],
        ]);
      }
    }
    const before = readTree(root);

    const { status } = await spool.fetch(`POST /v1/sessions/${session.id}/undo`, { force: true });

    outcomes.add(status);
    expect([200, 409]).toContain(status);
    expect(readTree(root)).toEqual(status === 200 ? readTree(personAlone) : before);
  });
  await fc.assert(property, options);
  expect(outcomes).toContain(200);
});
