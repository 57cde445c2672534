import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Fix } from '../server/contract/reviews.ts';
import { fakeModel, say } from './support/fake-model.ts';
import { type Files, writeFiles } from './support/files.ts';
import { addSubmodule, commit, git, initRepository } from './support/git.ts';
import {
  agent,
  declaring,
  findBugs,
  node,
  only,
  outcomes,
  settled,
  startVerifying,
  verify,
} from './support/reviews.ts';
import { eventually, startSpool } from './support/spool.ts';
import { hasSandbox } from './support/tools.ts';

const folders = (...names: string[]) => Object.fromEntries(names.map((name) => [`${name}/a.txt`, name]));

test('a check waits for what it depends on, is BLOCKED for free, and a cycle blocks nothing', async () => {
  const model = await fakeModel(findBugs);
  const toml = declaring({
    plain: {},
    spec: { review: agent() },
    code: { review: agent('Against {spec} and {plain}.') },
    docs: { review: agent('Against {code}.') },
    linted: { review: agent(), lint: node('process.exit(1)') },
    hen: { review: agent('With {egg}.') },
    egg: { review: agent('With {hen}.'), lint: node('process.exit(1)') },
  });
  const files = {
    ...folders('plain', 'code', 'docs', 'linted', 'hen', 'egg'),
    'spec/a.txt': 'BUG',
    'spool.toml': toml,
  };
  const spool = await startSpool({ model, files });

  const all = await verify(spool);
  expect(outcomes(all)).toEqual({
    ...{ 'spec/review': 'RED executed', 'code/review': 'BLOCKED', 'docs/review': 'BLOCKED' },
    ...{ 'linted/lint': 'RED executed', 'linted/review': 'BLOCKED' },
    ...{ 'hen/review': 'GREEN executed', 'egg/lint': 'RED executed', 'egg/review': 'BLOCKED' },
  });
  expect(all.checks.find((check) => check.eval === 'code/review')?.blockedBy).toEqual(['spec/review']);
  expect(model.requests).toHaveLength(2);

  writeFiles(spool.workspace, { 'spec/a.txt': 'fine' });
  expect(Object.entries(outcomes(await verify(spool, { select: ['docs/review'] })))).toEqual(
    ['spec', 'code', 'docs'].map((name) => [`${name}/review`, 'GREEN executed']),
  );
});

test("a command needs trust, runs in the live tree with the caller's environment, and only its GREEN is reused", async () => {
  const script = `console.log(process.cwd(), process.argv[2], process.env.COLOUR, process.env.MY_TOKEN);
    process.exit(require('fs').existsSync('ignored') ? 0 : 7)`;
  const lint = { kind: 'command', command: ['node', 'check.cjs', '{notes}'], inputs: [] };
  const files = { ...folders('notes'), 'check.cjs': script, '.gitignore': 'ignored' };
  const spool = await startSpool({ files: { ...files, 'spool.toml': declaring({ notes: { lint, all: node('') } }) } });
  expect(await spool.cli(['verify'])).toMatchObject({ code: 3, stderr: expect.stringContaining('spool trust') });

  const failed = await spool.cli(['verify', '--trust'], { env: { COLOUR: 'blue', MY_TOKEN: 'hush' } });
  expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining(`${spool.workspace} notes blue undefined`) });
  writeFiles(spool.workspace, { ignored: '' });
  expect(outcomes(await verify(spool))).toEqual({ 'notes/lint': 'GREEN executed', 'notes/all': 'GREEN executed' });
  writeFiles(spool.workspace, { 'elsewhere.txt': '' });
  expect(outcomes(await verify(spool))).toEqual({ 'notes/lint': 'GREEN reused', 'notes/all': 'GREEN executed' });
  writeFiles(spool.workspace, { 'check.cjs': '' });
  expect(outcomes(await verify(spool, { select: ['notes/lint'] }))).toEqual({ 'notes/lint': 'GREEN executed' });
});

test("a command's trust and key cover the files that it names, behind a placeholder, a link or .gitignore", async () => {
  const lint = { kind: 'command', command: ['node', '{tool}', 'link', 'built'], inputs: [] };
  const toml = (tool: string) => `${declaring({ notes: { lint } })}\n[artifacts.tool]\npath = "${tool}"`;
  const files = { ...folders('notes'), 'a.js': '', 'b.js': '', target: '', built: '', '.gitignore': 'built' };
  const spool = await startSpool({ files: { ...files, 'spool.toml': toml('./a.js') } });
  symlinkSync('target', join(spool.workspace, 'link'));
  const sourceAfter = async (changes: Files) => {
    writeFiles(spool.workspace, changes);
    return only(await verify(spool, { trust: false })).source;
  };
  expect((await spool.cli(['trust'])).code).toBe(0);

  expect(await sourceAfter({})).toBe('executed');
  expect(await sourceAfter({ 'b.js': '// unrelated' })).toBe('reused');
  expect(await sourceAfter({ target: 'edited' })).toBe('executed');
  expect(await sourceAfter({ built: 'again' })).toBe('executed');
  await expect(sourceAfter({ 'spool.toml': toml('b.js') })).rejects.toThrow('needs_trust');
});

test('a GREEN falls when a person changes an ignored or hidden file that its command can read', async () => {
  const builds = node("require('fs').appendFileSync('built/log', '.')");
  const toml = declaring({ notes: { narrow: node('', { inputs: [] }), builds, again: builds } });
  const files = {
    ...folders('notes', 'built'),
    ...{ 'deps/a/b.js': '', 'built/log': '' },
    '.gitignore': 'built\ndeps\n*.env\n',
    'spool.toml': toml,
  };
  const spool = await startSpool();
  initRepository(spool.workspace, { ...files, 'test.pem': 'one' });
  const ranAfter = async (changes: Files, workspace = spool.workspace) => {
    writeFiles(workspace, changes);
    const { checks } = await verify(spool, { workspace });
    return checks.filter(({ source }) => source === 'executed').map((check) => check.eval.slice('notes/'.length));
  };
  expect(await ranAfter({})).toEqual(['narrow', 'builds', 'again']);
  expect(await ranAfter({}), 'a person may have written it').toEqual(['builds', 'again']);
  expect(await ranAfter({}), 'what commands write is no change').toEqual([]);
  expect(await ranAfter({ 'deps/a/b.js': 'upgraded' })).toEqual(['builds', 'again']);
  expect(await ranAfter({ 'notes/.env': 'A=1' })).toEqual(['narrow', 'builds', 'again']);
  rmSync(join(spool.workspace, 'deps'), { recursive: true });
  expect((await verify(spool, { dryRun: true })).checks[1]?.notes).toEqual([
    'Ignored or hidden files changed: deps/a/.',
  ]);
  expect(await ranAfter({})).toEqual(['builds', 'again']);
  commit(spool.workspace);
  const ofCommit = async () => outcomes(await verify(spool, { commit: 'HEAD' }))['notes/builds'];
  expect(await ofCommit()).toBe('GREEN reused');
  writeFiles(spool.workspace, { 'deps/new.js': '' });
  expect(await ofCommit(), 'it runs in place').toBe('GREEN executed');

  const [same, other] = [join(spool.root, 'same'), join(spool.root, 'other')];
  for (const clone of [same, other]) git(spool.root, 'clone', '--quiet', spool.workspace, clone);
  expect(await ranAfter(folders('built'), same)).toEqual([]);
  expect(await ranAfter({ '.env': '' }, same)).toEqual(['builds', 'again']);
  expect(await ranAfter({ ...folders('built'), 'test.pem': 'two' }, other)).toEqual(['builds', 'again']);
});

test("an ignored file that a person edits while a command runs is not taken for the command's output", async () => {
  const script = `const fs = require('fs'), code = Number(fs.readFileSync('local/code', 'utf8'));
    for (const path of ['made', 'local/made', 'dist/a.js', 'node_modules/.cache/a', '../started']) fs.appendFileSync(path, '.');
    setInterval(() => fs.existsSync('../go') && process.exit(code), 5)`;
  const ignored = { 'local/code': '0', 'dist/a.js': '', 'node_modules/a.js': '', 'node_modules/.cache/a': '' };
  const declared = {
    '.gitignore': 'local\nmade\ndist\nnode_modules',
    'spool.toml': declaring({ notes: { test: node(script) } }),
  };
  const spool = await startSpool({ files: { ...folders('notes'), ...ignored, ...declared } });
  const outcome = async (started = startVerifying(spool)) =>
    outcomes(await settled(spool, await started))['notes/test'];
  async function whileItRuns(edit: Files, meanwhile = async () => {}) {
    for (const name of ['go', 'started']) rmSync(join(spool.root, name), { force: true });
    writeFiles(spool.workspace, { 'notes/a.txt': JSON.stringify(edit), 'local/code': '0' });
    const started = startVerifying(spool);
    await eventually(() => expect(existsSync(join(spool.root, 'started'))).toBe(true));
    writeFiles(spool.workspace, edit);
    await meanwhile();
    writeFiles(spool.root, { go: '' });
    return outcome(started);
  }
  writeFiles(spool.root, { go: '' });
  expect([await outcome(), await outcome()]).toEqual(['GREEN executed', 'GREEN reused']);

  expect([await whileItRuns({ 'local/new.json': '' }), await outcome()]).toEqual(['GREEN executed', 'GREEN executed']);
  expect([await whileItRuns({ 'local/code': '1' }), await outcome()]).toEqual(['GREEN executed', 'RED executed']);

  let second: ReturnType<typeof startVerifying> | undefined;
  const first = await whileItRuns({ 'local/code': '2' }, async () => {
    second = startVerifying(spool);
    await second;
  });
  expect([first, await outcome(second)]).toEqual(['GREEN executed', 'RED executed']);
});

test('a command that writes new names at each run, or only what is out of date, settles into reuse', async () => {
  const script = `const fs = require('fs'), name = fs.readFileSync('notes/a.txt', 'utf8');
    fs.writeFileSync('reports/' + Math.random() + '.json', '');
    fs.mkdirSync('lib', { recursive: true });
    for (const each of name === 'notes' ? ['a', 'b'] : [name]) fs.writeFileSync('lib/' + each + '.js', name)`;
  const declared = { '.gitignore': 'reports\nlib', 'spool.toml': declaring({ notes: { build: node(script) } }) };
  const spool = await startSpool({ files: { ...folders('notes', 'reports'), ...declared } });
  const sources = async (count: number): Promise<unknown[]> =>
    count === 0 ? [] : [only(await verify(spool)).source, ...(await sources(count - 1))];

  expect(await sources(3)).toEqual(['executed', 'executed', 'reused']);
  for (const name of ['a', 'b']) {
    writeFiles(spool.workspace, { 'notes/a.txt': name });
    expect(await sources(2)).toEqual(['executed', 'reused']);
  }
});

test("an editor's own files fell no GREEN, and another clone's GREEN hides no failure here", async () => {
  const toml = declaring({ notes: { test: node("process.exit(Number(require('fs').existsSync('broken')))") } });
  const files = { ...folders('notes'), '.gitignore': 'broken\n.idea\n.DS_Store\n*.swp\n', 'spool.toml': toml };
  const spool = await startSpool({ files });
  const clone = join(spool.root, 'clone');
  git(spool.root, 'clone', '--quiet', initRepository(spool.workspace, {}), clone);
  const outcomeIn = async (workspace: string) => outcomes(await verify(spool, { workspace }))['notes/test'];
  await verify(spool);

  writeFiles(spool.workspace, { '.idea/workspace.xml': '', 'notes/.DS_Store': '', 'notes/.a.txt.swp': '' });
  expect(await outcomeIn(spool.workspace)).toBe('GREEN reused');
  writeFiles(spool.workspace, { broken: '' });
  expect(await outcomeIn(spool.workspace)).toBe('RED executed');
  expect(await outcomeIn(clone)).toBe('GREEN executed');
  expect(await outcomeIn(spool.workspace)).toBe('RED executed');
});

test("an ignored file in a submodule fells a command's GREEN", async () => {
  const spool = await startSpool();
  initRepository(spool.workspace, { ...folders('notes'), 'spool.toml': declaring({ notes: { test: node('') } }) });
  addSubmodule(spool.workspace, 'vendor', { '.gitignore': 'built\n', 'src/lib.js': '' });
  await verify(spool);
  expect(outcomes(await verify(spool))).toEqual({ 'notes/test': 'GREEN reused' });

  writeFiles(spool.workspace, { 'vendor/src/built/lib.js': '' });

  expect(outcomes(await verify(spool))).toEqual({ 'notes/test': 'GREEN executed' });
});

test("after a fix, a command runs in that session's sandbox, or not at all", async () => {
  const escapes = "try { require('fs').writeFileSync(process.argv[2], '') } catch {}";
  const model = await fakeModel((request) => {
    if (!request.tools.includes('edit')) return findBugs(request);
    const calls = [{ name: 'write', arguments: { path: 'notes/new.cjs', content: escapes } }];
    return request.afterTools ? say('Done.') : { kind: 'reply', calls };
  });
  const spool = await startSpool({ model });
  const outside = join(spool.root, "it's outside");
  const lint = { kind: 'command', command: ['node', 'check.cjs', outside] };
  writeFiles(spool.workspace, {
    'notes/a.txt': 'BUG',
    'check.cjs': "if (require('fs').existsSync('notes/new.cjs')) require('./notes/new.cjs')",
    'spool.toml': declaring({ notes: { lint, review: agent() } }),
  });
  await verify(spool);

  const fix = await spool.api<Fix>('POST /v1/fixes?wait=true', { workspace: spool.workspace, trust: true });

  expect(existsSync(outside)).toBe(false);
  expect(fix.verifications[0]?.checks[0]?.status).toBe(hasSandbox ? 'GREEN' : 'UNREVIEWED');
  expect((await verify(spool)).checks[0]?.source, 'a confined GREEN stands in for no other').toBe('executed');
  expect(existsSync(outside)).toBe(true);
});

test.runIf(hasSandbox)('a command that fails only because it is confined is not RED', async () => {
  const model = await fakeModel((request) => (request.tools.includes('edit') ? say('Done.') : findBugs(request)));
  const secret = node("process.exit(Number(require('fs').readFileSync('.env', 'utf8') === ''))");
  const declared = declaring({ notes: { secret, review: agent() } });
  const spool = await startSpool({ model, files: { 'notes/a.txt': 'BUG', '.env': 'PORT=1', 'spool.toml': declared } });
  await verify(spool);
  writeFiles(spool.workspace, { 'notes/b.txt': '' });

  const fix = await spool.api<Fix>('POST /v1/fixes?wait=true', { workspace: spool.workspace, trust: true });

  expect(fix.verifications[0]?.checks[0]).toMatchObject({
    status: 'ERROR',
    error: { message: expect.stringContaining('in the sandbox') },
  });
  expect((await verify(spool)).checks[0]?.status).toBe('GREEN');
});

test('a timeout, a missing program and changed inputs give ERROR', async () => {
  const evals = {
    slow: node('setInterval(() => {}, 1000)', { timeout: '100ms', inputs: [] }),
    missing: { kind: 'command', command: ['no-such-program'], inputs: [] },
  };
  const writes = node("require('fs').writeFileSync('other/a.txt', 'changed')", { inputs: [] });
  const toml = declaring({ notes: evals, other: { writes } });
  const spool = await startSpool({ files: { ...folders('notes', 'other'), 'spool.toml': toml } });

  const { checks } = await verify(spool);

  expect(checks.map(({ error }) => error?.code)).toEqual(['command_timeout', 'command_failed', 'inputs_changed']);
  expect(checks[2]?.error?.message).toContain('other/a.txt');
});

test('commands with one mutex never overlap, and one cut by a crash runs again', async () => {
  const script = `const fs = require('fs');
    fs.appendFileSync('../log', '(');
    setInterval(() => fs.existsSync('../go') && process.exit(fs.appendFileSync('../log', ')')), 5)`;
  const evals = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, node(script, { mutex: 'db' })]));
  const spool = await startSpool({ files: { ...folders('notes'), 'spool.toml': declaring({ notes: evals }) } });
  const log = () => readFileSync(join(spool.root, 'log'), 'utf8');
  const started = await startVerifying(spool);
  await eventually(() => expect(log()).toBe('('));

  await spool.killAndRestart();
  await eventually(() => expect(log()).toBe('(('));
  writeFiles(spool.root, { go: '' });

  expect((await settled(spool, started)).counts).toEqual({ GREEN: 3 });
  expect(log()).toBe('(()()()');
});

test('with --commit a command judges the commit, whatever the working tree holds', async () => {
  const lint = node("process.exit(require('fs').readFileSync('notes/a.txt', 'utf8') === 'notes' ? 1 : 0)");
  const spool = await startSpool({ files: { ...folders('notes'), 'spool.toml': declaring({ notes: { lint } }) } });
  initRepository(spool.workspace, {});
  writeFiles(spool.workspace, { 'notes/a.txt': 'mended, and not committed' });

  expect((await verify(spool, { commit: 'HEAD' })).status).toBe('RED');
  expect((await verify(spool)).status).toBe('GREEN');
});

test('a human eval waits across a restart, holds for its exact inputs, and lets its dependants go on', async () => {
  const after = node("require('fs').writeFileSync('../ran', '')", { inputs: ['terms'] });
  const toml = declaring({ terms: { legal: { kind: 'human', instruction: 'Read {terms}.' } }, site: { after } });
  const spool = await startSpool({ files: { ...folders('terms', 'site'), 'spool.toml': toml } });
  const waiting = await spool.cli(['verify', '--trust', '--json']);
  const verification = JSON.parse(waiting.stdout);
  expect([waiting.code, outcomes(verification)]).toEqual([3, { 'terms/legal': 'WAITING', 'site/after': 'BLOCKED' }]);
  await verify(spool);

  await spool.killAndRestart();
  expect(await spool.api('GET /v1/signoffs')).toMatchObject({ items: [{ notes: ['Read terms.'] }] });
  expect((await spool.cli(['signoff', verification.checks[0].id, 'green', '--note', 'Read'])).code).toBe(0);

  expect((await settled(spool, verification)).status).toBe('GREEN');
  expect(existsSync(join(spool.root, 'ran'))).toBe(true);
  expect(await spool.api('GET /v1/signoffs')).toMatchObject({ items: [] });
  expect(only(await verify(spool, { select: ['terms'] }))).toMatchObject({
    source: 'reused',
    result: { note: 'Read' },
  });
  writeFiles(spool.workspace, { 'terms/a.txt': 'new terms' });
  expect((await verify(spool)).status).toBe('WAITING');
  await spool.api('POST /v1/checks/terms%2Flegal/signoff', { verdict: 'RED', workspace: spool.workspace });
  expect(outcomes(await verify(spool))).toEqual({ 'terms/legal': 'RED reused', 'site/after': 'BLOCKED' });
});

test("a sign-off by an eval's name is never taken for files that have since changed", async () => {
  const files = { ...folders('notes'), 'spool.toml': declaring({ notes: { legal: { kind: 'human' } } }) };
  const spool = await startSpool({ files });
  const { id } = only(await verify(spool));
  writeFiles(spool.workspace, { 'notes/a.txt': 'what the person reads' });

  const byName = await spool.cli(['signoff', 'notes/legal', 'green']);
  expect(byName).toMatchObject({ code: 2, stderr: expect.stringContaining('have changed') });
  expect((await spool.cli(['signoff', id, 'green'])).stdout).toContain('will ask again');
});

test('a sign-off starts nothing for the old files of a verification that was asked again', async () => {
  const model = await fakeModel(findBugs);
  const toml = declaring({ terms: { legal: { kind: 'human' } }, site: { review: agent('Against {terms}.') } });
  const spool = await startSpool({ model, files: { ...folders('terms', 'site'), 'spool.toml': toml } });
  const old = await verify(spool);
  writeFiles(spool.workspace, { 'site/a.txt': 'newer' });
  const newer = await verify(spool);

  await spool.api(`POST /v1/checks/${newer.checks[0]?.id}/signoff`, { verdict: 'GREEN' });

  expect((await settled(spool, newer)).status).toBe('GREEN');
  expect(outcomes(await settled(spool, old))).toEqual({ 'terms/legal': 'GREEN reused', 'site/review': 'UNREVIEWED' });
  expect(model.requests).toHaveLength(1);
});
