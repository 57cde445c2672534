import { readFileSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Fix } from '../server/contract/reviews.ts';
import { callTool, fakeModel, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { addSubmodule, commit, git, initRepository } from './support/git.ts';
import {
  agent,
  answer,
  declaring,
  findBugs,
  finding,
  green,
  numbered,
  only,
  outcomes,
  red,
  review,
  verify,
} from './support/reviews.ts';
import { startSpool } from './support/spool.ts';

test('a review covers the branch, uncommitted and untracked work, and is free the second time', async () => {
  const model = await fakeModel(findBugs);
  const spool = await startSpool({ model, files: { 'first.txt': 'no commit yet\n' } });
  const { workspace } = spool;
  const shown = async (more = {}) => {
    await review(spool, more);
    return model.requests.at(-1)?.lastUserText.match(/(?<=^diff --git a\/)\S+/gm);
  };
  initRepository(workspace);
  expect(await shown()).toEqual(['first.txt']);
  commit(workspace, { 'gone.txt': 'old\n', '.npmrc': 'as it was' });
  expect(await review(spool)).toMatchObject({ status: 'GREEN', checks: [], warnings: [] });

  git(workspace, 'checkout', '-b', 'feature');
  commit(workspace, { 'committed.txt': 'one\nBUG\n' });
  git(workspace, 'checkout', 'main');
  commit(workspace, { 'later-on-main.txt': '' });
  git(workspace, 'checkout', 'feature');
  writeFiles(workspace, { 'staged.txt': 's\n', 'untracked.txt': 'u\n', '.env': 'hush-hush' });
  git(workspace, 'add', 'staged.txt');
  rmSync(join(workspace, 'gone.txt'));

  expect(await shown()).toEqual(['committed.txt', 'gone.txt', 'staged.txt', 'untracked.txt']);
  const again = await review(spool);
  expect(only(again)).toMatchObject({
    status: 'RED',
    source: 'reused',
    findings: [{ path: 'committed.txt', line: 2 }],
  });
  expect(again.warnings).toEqual(['Untracked and hidden by `deny_read`, so no part of the change: .env.']);
  expect(await shown({ staged: true })).toEqual(['staged.txt']);
  expect(await shown({ commit: 'feature' })).toEqual(['committed.txt']);
  expect(await shown({ commit: 'main' })).toEqual(['later-on-main.txt']);
  expect(await shown({ base: 'HEAD' })).toEqual(['gone.txt', 'staged.txt', 'untracked.txt']);
  expect(await spool.refusal('POST /v1/reviews', { workspace, base: '--all' })).toMatchObject({ status: 400 });
});

test('a change larger than the window is shown whole or named as unreviewed, and a fix re-reviews only its part', async () => {
  const model = await fakeModel(findBugs, { contextWindow: 12_000 });
  const spool = await startSpool({ model, config: { context_window: 12_000 } });
  initRepository(spool.workspace, {});
  const files = Object.fromEntries(
    Array.from({ length: 30 }, (_, n) => [`src/${n % 3}/file ${n}.txt`, numbered(40, `f${n}`)]),
  );
  Object.assign(files, { 'long.txt': numbered(1000, 'long'), 'src/1/bug.txt': 'BUG\n' });
  writeFiles(spool.workspace, files);

  const first = await review(spool);
  expect(first).toMatchObject({ status: 'RED', counts: { RED: 1 } });
  const seen = model.requests.map(({ lastUserText }) => lastUserText).join('');
  expect(Object.values(files).flatMap((text) => text.split('\n').filter((line) => !seen.includes(line)))).toEqual([]);

  writeFiles(spool.workspace, { 'src/1/bug.txt': 'mended\n' });
  expect((await review(spool)).status).toBe('GREEN');
  expect(model.requests).toHaveLength(first.checks.length + 1);

  writeFiles(spool.workspace, { 'generated.txt': numbered(30_000), 'video.bin': '' });
  truncateSync(join(spool.workspace, 'video.bin'), 40 * 1024 ** 2);
  const incomplete = await review(spool);
  expect(incomplete.status).toBe('INCOMPLETE');
  expect(outcomes(incomplete)).toMatchObject({
    'review/generated.txt': 'UNREVIEWED',
    'review/video.bin': 'UNREVIEWED',
  });
});

test("a part's verdict carries over until something that its reviewer read changes", async () => {
  const model = await fakeModel(({ afterTools }) => (afterTools ? green() : callTool('grep', { pattern: 'total' })));
  const spool = await startSpool({ model });
  initRepository(spool.workspace, { 'caller.js': 'total()\n', 'other.js': '' });
  writeFiles(spool.workspace, { 'sum.js': 'export const total = 1;\n' });
  const afterCommitting = async (path: string, text: string) => {
    writeFiles(spool.workspace, { [path]: text });
    git(spool.workspace, 'commit', '-m', 'Change', path);
    return only(await review(spool));
  };
  const first = only(await review(spool));
  expect(model.requests[1]?.toolResults[0]).toContain('caller.js:1:total()');

  expect(await afterCommitting('other.js', 'unrelated\n')).toMatchObject({
    source: 'reused',
    sessionId: first.sessionId,
  });
  expect(await afterCommitting('other.js', 'total(2)\n')).toMatchObject({ source: 'executed' });
});

test('a verdict that a forced review replaced never carries over', async () => {
  const model = await fakeModel([
    green(),
    callTool('read', { path: 'caller.js' }),
    red(finding('sum.js')),
    red(finding('sum.js')),
  ]);
  const spool = await startSpool({ model });
  initRepository(spool.workspace, { 'caller.js': 'total()\n' });
  writeFiles(spool.workspace, { 'sum.js': 'export const total = 1;\n' });
  await review(spool);
  await review(spool, { force: true });

  writeFiles(spool.workspace, { 'caller.js': 'total(2)\n' });
  git(spool.workspace, 'commit', '-m', 'Change', 'caller.js');

  expect(only(await review(spool))).toMatchObject({ status: 'RED', source: 'executed' });
});

test('findings are printed as text, SARIF and GitHub annotations, and stay text in each', async () => {
  const path = 'notes/é, 100%.md';
  const title = 'Bad\n::error::forged \u001b[2J | <b>';
  const model = await fakeModel([
    answer({ verdict: 'RED', findings: [finding(path, 2, { title, detail: 'One\nTwo' })] }),
  ]);
  const spool = await startSpool({
    model,
    files: { [path]: 'a\nb\n', 'spool.toml': declaring({ notes: { review: agent() } }) },
  });
  const summary = join(spool.root, 'summary.md');

  const text = await spool.cli(['verify']);
  expect(text).toMatchObject({ code: 1, stdout: expect.stringContaining(`${path}:2 P1 Bad ::error::forged ␛[2J`) });
  const github = await spool.cli(['verify', '--format', 'github'], { env: { GITHUB_STEP_SUMMARY: summary } });
  expect(github.stdout.match(/^::.*?,title=/gm)).toEqual(['::error file=notes/é%2C 100%25.md,line=2,title=']);
  expect(readFileSync(summary, 'utf8')).toMatch(/## Spool: RED[\s\S]*\\\| \\<b\\>[\s\S]*Reuse saved/);
  const sarif = JSON.parse((await spool.cli(['verify', '--format', 'sarif'])).stdout);
  const physicalLocation = { artifactLocation: { uri: 'notes/%C3%A9%2C%20100%25.md' }, region: { startLine: 2 } };
  expect(sarif).toMatchObject({
    version: '2.1.0',
    runs: [{ results: [{ ruleId: 'notes/review', level: 'error', locations: [{ physicalLocation }] }] }],
  });
});

test('fix starts a session on the findings, and verifies again when it ends', async () => {
  const model = await fakeModel((request) => {
    if (!request.tools.includes('edit')) return findBugs(request);
    if (!request.afterTools) return callTool('read', { path: 'notes/a.md' });
    return request.toolResults[0]?.includes('1\tBUG')
      ? callTool('edit', { path: 'notes/a.md', old: 'BUG', new: 'fine' })
      : say('Done.');
  });
  const spool = await startSpool({
    model,
    files: { 'notes/a.md': 'BUG\n', 'spool.toml': declaring({ notes: { review: agent() } }) },
  });
  expect(await spool.refusal('POST /v1/fixes', { workspace: spool.workspace })).toMatchObject({ status: 404 });
  const { findings } = only(await verify(spool));

  const { code, stdout } = await spool.cli(['fix', '--json']);

  expect(model.requests[1]?.lastUserText).toContain('notes/a.md:1 The total is wrong');
  const fix: Fix = JSON.parse(stdout);
  expect(fix).toMatchObject({
    run: { answer: 'Done.' },
    findings: [findings[0]?.id],
    verifications: [{ status: 'GREEN' }],
  });
  expect(code).toBe(0);
});

test('a branch is measured from the nearer copy of the default branch, and that branch from its remote', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  const workspace = join(spool.root, 'clone');
  git(spool.root, 'clone', '--quiet', initRepository(spool.workspace, { 'pushed.txt': '' }), workspace);
  const parts = async () => Object.keys(outcomes(await review(spool, { workspace, dryRun: true })));

  commit(workspace, { 'unpushed.txt': '' });
  expect(await parts()).toEqual(['review/unpushed.txt']);
  git(workspace, 'checkout', '-b', 'feature');
  commit(workspace, { 'feature.txt': '' });
  expect(await parts()).toEqual(['review/feature.txt']);

  const shallow = join(spool.root, 'shallow');
  git(spool.root, 'init', '--quiet', '--initial-branch=unborn', shallow);
  git(shallow, 'fetch', '--quiet', '--depth=1', `file://${workspace}`, 'feature');
  git(shallow, 'checkout', '--quiet', 'FETCH_HEAD');
  expect((await spool.refusal('POST /v1/reviews', { workspace: shallow })).message).toContain('shallow');
});

test('a folder that is no repository is not sent to the model, and a search passes over what a reviewer was sent', async () => {
  const model = await fakeModel(() => green());
  const spool = await startSpool({ model, files: { 'diary.txt': 'albatross\n' } });
  expect(await spool.refusal('POST /v1/reviews', { workspace: spool.workspace })).toMatchObject({
    code: 'not_a_repository',
  });
  expect(model.requests).toEqual([]);

  initRepository(spool.workspace);
  await spool.ask({ id: only(await review(spool)).sessionId ?? '' }, 'And the albatross?');
  expect((await spool.api('GET /v1/search?q=albatross')).items).toMatchObject([{ snippet: 'And the albatross?' }]);
});

test('a binary file is never GREEN unless a person signs it off or leaves it out', async () => {
  const model = await fakeModel(() => green());
  const spool = await startSpool({ model, files: { 'logo.png': '\0image', 'a.js': 'fine\n' } });
  initRepository(spool.workspace);
  const waiting = await spool.cli(['review']);
  expect([waiting.code, waiting.stdout]).toEqual([3, expect.stringContaining('logo.png (binary)')]);
  expect(await spool.cli(['review', '--exclude', '*.png'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Left out by --exclude: logo.png'),
  });

  expect((await spool.cli(['signoff', 'unseen/signoff', 'green'])).code).toBe(0);
  writeFiles(spool.workspace, { 'a.js': 'edited\n', '.DS_Store': '\0view' });
  expect(outcomes(await review(spool))).toEqual({ 'review/a.js': 'GREEN executed', 'unseen/signoff': 'GREEN reused' });
  git(spool.workspace, 'add', '.DS_Store');
  expect((await review(spool)).status).toBe('WAITING');
  git(spool.workspace, 'rm', '--cached', '.DS_Store');
  writeFiles(spool.workspace, { 'b.js': '/* \0 */ BUG\n' });
  expect((await review(spool)).status).toBe('WAITING');
});

test('a change that deny_read hides waits for a person, whoever wrote the rule', async () => {
  const model = await fakeModel(findBugs);
  const spool = await startSpool({ model });
  const { workspace } = spool;
  initRepository(workspace, { '.npmrc': 'one', 'old.pem': '', 'kept.pem': '', 'pay.js': '' });
  addSubmodule(workspace, 'vendor', { 'lib.key': '' });
  commit(workspace, { 'other.txt': '' });
  git(workspace, 'checkout', '-b', 'feature');
  const unseen = async (more = {}) => (await review(spool, more)).checks.find(({ kind }) => kind === 'human');
  utimesSync(join(workspace, 'kept.pem'), 1, 1);
  writeFiles(workspace, { '.env.example': 'PORT=1\n' });
  expect(outcomes(await review(spool))).toEqual({ 'review/.env.example': 'GREEN executed' });

  rmSync(join(workspace, 'old.pem'));
  writeFiles(workspace, { 'spool.toml': 'deny_read = ["*.js"]\n', 'pay.js': 'BUG\n', 'new.js': '', '.npmrc': 'two' });
  writeFiles(workspace, { 'vendor/lib.key': 'edited' });
  expect((await unseen())?.notes.slice(1).sort()).toEqual(
    ['.npmrc', 'new.js', 'old.pem', 'pay.js', 'vendor/lib.key'].map((path) => `${path} (hidden by deny_read)`),
  );
  expect(model.requests.map(({ raw }) => raw).join()).not.toContain('BUG');

  writeFiles(workspace, { 'vendor/lib.key': '' });
  await spool.api(`POST /v1/checks/${(await unseen())?.id}/signoff`, { verdict: 'GREEN' });
  git(workspace, 'add', '--all');
  expect(await unseen({ staged: true })).toMatchObject({ status: 'GREEN' });
  git(workspace, 'commit', '-m', 'Change');
  expect(await unseen({ commit: 'HEAD' })).toMatchObject({ status: 'GREEN' });
  writeFiles(workspace, { '.npmrc': 'six' });
  expect(await unseen()).toMatchObject({ status: 'WAITING' });
  writeFiles(workspace, { '.npmrc': 'seven' });
  expect((await spool.cli(['signoff', 'unseen/signoff', 'green'])).stderr).toContain('have changed since');

  writeFiles(workspace, { '.git/index': 'damaged' });
  expect((await spool.refusal('POST /v1/reviews', { workspace })).message).toContain('index');
});
