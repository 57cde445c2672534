// Faults that users met in similar products, and that span several features. The others stand beside their feature.
import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { numbered, startAgent } from './support/agent.ts';
import { callTool, callTools, fail, fakeModel, onEveryWire, say, wireNames } from './support/fake-model.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { git, initRepository } from './support/git.ts';
import { listen } from './support/listen.ts';
import { asksForSummary, longReader, manyLines, openingOf, transitionsOf } from './support/long-task.ts';
import { declaring, green } from './support/reviews.ts';
import { eventually, startSpool } from './support/spool.ts';
import { hasSandbox } from './support/tools.ts';

test('signed thinking outlives an edit of AGENTS.md, which is appended, and is dropped by a compaction', async () => {
  const model = await fakeModel(
    (request) => {
      if (asksForSummary(request)) return say('A summary.');
      const reasoning = `Thinking about ${request.lastUserText}.`;
      return request.afterTools ? say('Done.', { reasoning }) : callTool('list', {}, { reasoning });
    },
    { prefixBreaks: 1 },
  );
  const spool = await startSpool({ model, wire: 'messages', files: { 'AGENTS.md': 'Old rules.' } });
  const session = await spool.createSession();
  await spool.ask(session, 'one');

  writeFiles(spool.workspace, { 'AGENTS.md': 'New rules.' });
  await spool.ask(session, 'two');
  expect(model.breaks).toEqual([]);
  expect(model.last.raw).toMatch(/Old rules.*Thinking about one.*New rules.*Thinking about two/);

  await spool.api(`POST /v1/sessions/${session.id}/compact?wait=true`, {});
  expect((await spool.ask(session, 'three')).answer).toBe('Done.');
  expect(model.last.raw).toMatch(/New rules.*Thinking about three/);
  expect(model.last.raw).not.toMatch(/Old rules|Thinking about (one|two)/);
});

test("llama.cpp's own word for an overflow, below the configured window, leads to one compaction and a retry", async () => {
  const error = { type: 'exceed_context_size_error', message: 'try increasing it', n_ctx: 16_384 };
  const script = [say('word '.repeat(12_000)), fail(400, { error }), say('A summary.'), say('Done.')];
  const model = await fakeModel(script, { prefixBreaks: 2 });
  const spool = await startSpool({ model, wire: 'chat' });
  const session = await spool.createSession({ context_window: 100_000 });
  await spool.ask(session, 'one');

  expect((await spool.ask(session, 'two')).answer).toBe('Done.');
  expect(await transitionsOf(spool, session)).toMatchObject([{ kind: 'compaction' }]);
});

test('kill -9 during the first of two commands leaves both with a result, and the first is not run again', async () => {
  const calls = ['echo once >> log; sleep 600', 'echo second'].map((command) => ({
    name: 'shell',
    arguments: { command },
  }));
  const model = await fakeModel([callTools(calls), say('Done.'), say('Next.')]);
  const spool = await startSpool({ model, wire: 'messages', config: { permissions: 'full-access' } });
  const session = await spool.createSession();
  await spool.send(session, 'Start', { env: spool.env });
  await eventually(() => expect(statSync(join(spool.workspace, 'log')).size).toBe(5));
  await spool.killAndRestart();

  expect((await spool.ask(session, 'And?')).answer).toBe('Next.');
  expect(model.requests[1]?.toolResults).toEqual([expect.stringMatching(/unknown/), expect.stringMatching(/^second/)]);
  expect(statSync(join(spool.workspace, 'log')).size).toBe(5);
});

test('a blank reply or a silent tool puts no blank text into a request, on any wire', async () => {
  const silent = [
    { name: 'read', arguments: { path: 'empty' } },
    { name: 'shell', arguments: { command: 'echo' } },
  ];
  const model = await fakeModel(({ afterTools }) => (afterTools ? say(' \n') : callTools(silent, { text: '\n' })));
  const config = { ...onEveryWire(model), permissions: 'full-access' };
  const spool = await startSpool({ config, files: { empty: '' } });
  for (const wire of wireNames) {
    const session = await spool.createSession({ model: `${wire}/m` });
    for (const text of ['One', 'Two']) expect((await spool.ask(session, text)).status).toBe('done');
    expect(model.last.raw, wire).not.toMatch(/"(text|content|output)":"( |\\n)*"/);
  }
});

test('over 1,000 steps with a listener that has stopped reading, the WAL stays small and the instructions stay', async () => {
  const model = await fakeModel(longReader(1000, 150), { prefixBreaks: Infinity });
  const config = { context_window: 32_000, budget: { max_steps: 2000 }, instructions: 'Mind the gap.' };
  const spool = await startSpool({ model, config, files: { 'long.txt': manyLines } });
  const session = await spool.createSession();
  (await listen(spool, `/v1/sessions/${session.id}/events`)).response.pause();

  expect((await spool.ask(session, 'Read it all')).answer).toBe('finished');
  expect(statSync(join(spool.home, 'spool.db-wal')).size).toBeLessThan(16_000_000);
  expect(openingOf(model.last)).toMatch(/open task.*Read it all/s);
  expect(model.last.instructions).toContain('Mind the gap.');
});

test('with its workspace removed a session is shown, `send` names `session move`, and no folder is made', async () => {
  const spool = await startSpool({ model: await fakeModel([say('Kept.')]) });
  const workspace = join(spool.root, 'gone');
  mkdirSync(workspace);
  const session = await spool.createSession({}, { workspace });
  await spool.ask(session, 'One');
  rmSync(workspace, { recursive: true });

  expect(await spool.cli(['session', 'show', session.id])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Kept.'),
  });
  expect(await spool.cli(['session', 'send', session.id, 'Two'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('session move'),
  });
  expect(existsSync(workspace)).toBe(false);
});

test("a project's MCP server and command eval start only after trust, and a changed one needs it again", async () => {
  const spool = await startSpool({ model: await fakeModel(() => say('ok')) });
  const marks = scratchFolder();
  const touch = (name: string) => ['touch', join(marks, name)];
  const startAll = async () => [(await spool.cli(['run', 'Hi'])).code, (await spool.cli(['verify'])).code];
  for (const version of [1, 2]) {
    const server = stringify({ mcp_servers: { own: { command: touch(`server ${version}`) } } });
    const evals = declaring({ notes: { lint: { kind: 'command', command: touch(`eval ${version}`) } } });
    writeFiles(spool.workspace, { 'notes/a': '', 'spool.toml': `${server}\n${evals}` });
    expect(await startAll()).toEqual([3, 3]);
    expect(readdirSync(marks)).toEqual([]);

    await spool.cli(['trust']);
    expect(await startAll()).toEqual([0, 0]);
    expect(readdirSync(marks)).toEqual([`eval ${version}`, `server ${version}`]);
    for (const name of readdirSync(marks)) rmSync(join(marks, name));
  }
});

test("no program in a repository's git config is run by a command's set-up, diff, undo, a worktree or a review", async () => {
  const { spool, root, act, diff, undo } = await startAgent({}, hasSandbox ? { permissions: 'workspace-write' } : {});
  initRepository(root, { a: numbered(20), '.env': 'A=1', '.gitattributes': 'a filter=x diff=x merge=x\n' });
  const marks = scratchFolder();
  const program = join(scratchFolder({ run: `#!/bin/sh\ntouch '${marks}/ran'\n` }), 'run');
  chmodSync(program, 0o755);
  const keys =
    'core.fsmonitor diff.external diff.x.textconv merge.x.driver filter.x.clean filter.x.smudge filter.x.process';
  for (const key of keys.split(' ')) git(root, 'config', key, program);
  for (const hook of ['post-checkout', 'post-index-change', 'reference-transaction'])
    cpSync(program, join(root, '.git/hooks', hook));

  const session = await spool.createSession();
  await act(session, [['shell', { command: 'echo agent >> a' }]]);
  writeFiles(root, { a: `person\n${numbered(20)}agent\n` });
  expect((await diff(session)).files).toMatchObject([{ path: 'a' }]);
  expect((await undo(session)).files).toEqual([{ path: 'a', action: 'merged' }]);
  await spool.createSession({}, { worktree: true });
  const reviewer = await fakeModel(() => green());
  spool.configure({ model: 'own/m', providers: { own: { wire: 'chat', base_url: reviewer.url } } });
  expect(await spool.cli(['review'])).toMatchObject({ code: 0 });

  expect(reviewer.requests).toHaveLength(1);
  expect(readdirSync(marks)).toEqual([]);
});
