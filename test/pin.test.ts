import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import type { Session } from '../server/contract/sessions.ts';
import { callTool, callTools, type FakeModel, fakeModel, hang, say, wireNames } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { png } from './support/png.ts';
import { eventually, program, startSpool, type TestSpool } from './support/spool.ts';

const fork = (spool: TestSpool, { id }: Session, body = {}) => spool.api<Session>(`POST /v1/sessions/${id}/fork`, body);
const lastNotes = (model: FakeModel) =>
  model.requests.at(-1)?.notes.slice(model.requests.at(-2)?.notes.length ?? 0) ?? [];

test('instructions stay the same through every event but an explicit override', async () => {
  const model = await fakeModel(
    ({ lastUserText, afterTools }) =>
      lastUserText === 'delegate' && !afterTools ? callTool('agent', { task: 'help' }) : say('ok'),
    { prefixBreaks: 3 },
  );
  const spool = await startSpool({
    model,
    config: { models: { 'fake/other': { instructions: "The other model's." } } },
  });
  const session = await spool.createSession();
  await spool.ask(session, 'first');

  // An upgrade: the same program with other base instructions.
  const upgraded = join(spool.root, 'upgraded');
  for (const part of ['dist', 'migrations', 'package.json'])
    cpSync(join(program, '../..', part), join(upgraded, part), { recursive: true });
  symlinkSync(join(program, '../../node_modules'), join(upgraded, 'node_modules'));
  const daemon = join(upgraded, 'dist/daemon.js');
  writeFileSync(daemon, readFileSync(daemon, 'utf8').replace('You are a coding agent', 'You are an upgraded agent'));
  await spool.kill();
  await spool.cli(['daemon', 'start'], { program: join(upgraded, 'dist/spool.js') });
  await spool.ask(session, 'after an upgrade');
  spool.configure({
    developer_instructions: 'Edited.',
    models: { 'fake/other': { instructions: "The other model's." } },
  });
  await spool.ask(session, 'after an edit');
  await spool.ask(session, 'after a switch', { config: { model: 'fake/other' } });
  await spool.ask(await fork(spool, session), 'in a fork');
  await spool.api(`POST /v1/sessions/${session.id}/compact?wait=true`, {});
  await spool.ask(session, 'delegate');

  expect(model.requests.map(({ lastUserText }) => lastUserText)).toContain('help');
  expect([...new Set(model.requests.map(({ instructions }) => instructions))]).toEqual([
    expect.stringMatching(/^You are a coding/),
  ]);
  await spool.ask(await spool.createSession(), 'new');
  expect(model.requests.at(-1)?.instructions).toMatch(/^You are an upgraded[\s\S]*Edited\.$/);
  await spool.ask(await spool.createSession({ model: 'fake/other' }), 'new');
  expect(model.requests.at(-1)?.instructions).toMatch(/^The other model's/);
  await spool.ask(session, 'overridden', { config: { instructions: 'Explicit.' } });
  expect(model.requests.at(-1)?.instructions).toBe('Explicit.');
  expect((await spool.eventsOfType(session, 'transition')).at(-1)).toMatchObject({
    kind: 'settings_change',
    trigger: 'changed instructions',
  });
});

test("a send's overrides apply when its run starts, and not at all if it is cancelled first", async () => {
  const model = await fakeModel([hang(), say('plain'), say('overridden')], { prefixBreaks: 1 });
  const spool = await startSpool({ model });
  const session = await spool.createSession({ instructions: 'Old.' });
  const [first, dropped] = [
    await spool.send(session, '1'),
    await spool.send(session, 'x', { config: { instructions: 'Dropped.' } }),
  ];
  await spool.send(session, '2');
  const last = await spool.send(session, '3', { config: { instructions: 'New.' } });
  await model.received(1);
  for (const { id } of [dropped, first]) await spool.api(`POST /v1/runs/${id}/cancel`);
  await spool.wait(last);

  expect(model.requests.map(({ instructions }) => instructions)).toEqual(['Old.', 'Old.', 'New.']);
});

test('a user who tightens permissions tightens a run that is under way; loosening changes nothing', async () => {
  const model = await fakeModel(({ afterTools, lastUserText }) => {
    if (afterTools) return say('done');
    spool.configure(
      lastUserText === 'tighten' ? { permissions: 'read-only', deny_read: ['a.txt'] } : { permissions: 'full-access' },
    );
    return callTools([
      { name: 'write', arguments: { path: 'new.txt', content: 'x' } },
      { name: 'read', arguments: { path: 'a.txt' } },
    ]);
  });
  const spool = await startSpool({ model, files: { 'a.txt': 'secret' } });
  const session = await spool.createSession();

  for (const text of ['tighten', 'loosen']) {
    await spool.ask(session, text);
    expect(model.requests.at(-1)?.toolResults).toEqual([
      expect.stringContaining('read-only'),
      expect.stringContaining('off limits'),
    ]);
  }
  expect(model.requests[1]?.notes.at(-1)?.text).toContain('Permissions: read-only');
  await spool.ask(session, 'explicit', { config: { permissions: 'workspace-write' } });
  expect(readFileSync(join(spool.workspace, 'new.txt'), 'utf8')).toBe('x');
});

describe('project context', () => {
  test('AGENTS.md comes from the root down, a deeper one on first touch, and edits as notes', async () => {
    const model = await fakeModel(({ lastUserText, afterTools }) =>
      lastUserText.includes('/') && !afterTools ? callTool('read', { path: lastUserText }) : say('ok'),
    );
    const files = {
      '.git/HEAD': '',
      'AGENTS.md': 'root',
      'CLAUDE.md': 'hidden by AGENTS.md',
      'app/CLAUDE.md': 'app',
      'lib/x/AGENTS.md': 'deep',
      'lib/x/a.js': '',
    };
    const spool = await startSpool({ model, files, env: { TZ: 'Etc/GMT+12' } });
    writeFiles(spool.home, { 'AGENTS.md': 'mine' });
    const session = await spool.createSession(undefined, { workspace: join(spool.workspace, 'app') });
    const told = async (text: string) => {
      await spool.ask(session, text);
      return lastNotes(model).map(({ topic, text }) => (topic === 'agents_md' ? text.split('\n').at(-1) : topic));
    };

    expect(await told('hi')).toEqual(['date', 'workspace', 'mine', 'root', 'app']);
    expect(await told('lib/x/a.js')).toEqual(['deep']);
    expect(await told('lib/x/a.js')).toEqual([]);
    writeFiles(spool.workspace, { 'lib/x/AGENTS.md': 'edited' });
    rmSync(join(spool.workspace, 'app/CLAUDE.md'));
    expect(await told('hi')).toEqual([expect.stringContaining('app/ no longer apply'), 'edited']);
    // Over a day ahead of the first zone, so the date always differs.
    await spool.killAndRestart({ TZ: 'Etc/GMT-14' });
    expect(await told('hi')).toEqual(['date']);
  });

  test('skills are listed, read through their tool, and told again when edited', async () => {
    const read = (name: string, file?: string) => ({ name: 'skill', arguments: { name, file } });
    const model = await fakeModel([
      callTools([read('deploy'), read('mine', 'more.md'), read('mine', '../../config.toml'), read('nope')]),
      say('ok'),
      say('ok'),
    ]);
    const files = {
      '.agents/skills/deploy/SKILL.md': '---\r\nname: deploy\r\ndescription: Use when: shipping\r\n---\r\nRun make.',
      '.claude/skills/fold/SKILL.md': '---\ndescription: >\n  Two\n  lines\n---\nBody',
    };
    const spool = await startSpool({ model, files });
    writeFiles(spool.home, { 'skills/mine/SKILL.md': 'My own', 'skills/mine/more.md': 'More of it' });
    const session = await spool.createSession();
    await spool.ask(session, 'hi');

    expect(model.requests[0]?.notes.at(-1)?.text).toMatch(
      /- deploy .*: Use when: shipping\n- fold .*: Two lines\n- mine .*: My own$/,
    );
    expect(model.requests[0]?.raw).not.toContain('Run make');
    expect(model.requests[1]?.toolResults).toEqual([
      expect.stringContaining('Run make.'),
      'More of it',
      expect.stringContaining('no text file'),
      expect.stringContaining('deploy, fold, mine'),
    ]);
    writeFiles(spool.home, { 'skills/mine/SKILL.md': 'My own\nand a new step' });
    await spool.ask(session, 'again');
    expect(lastNotes(model).map(({ topic }) => topic)).toEqual(['skills']);
  });

  test("a clone's links show the model nothing that its tools could not read, and features turn it all off", async () => {
    const model = await fakeModel(() => say('ok'));
    const spool = await startSpool({ model, files: { '.env': 'planted', '.agents/skills/x/keep': '' } });
    writeFiles(spool.root, { outside: 'planted' });
    symlinkSync(join(spool.root, 'outside'), join(spool.workspace, 'AGENTS.md'));
    symlinkSync(join(spool.workspace, '.env'), join(spool.workspace, '.agents/skills/x/SKILL.md'));
    const session = await spool.createSession();
    await spool.ask(session, 'hi');
    expect(model.requests[0]?.raw).not.toContain('planted');
    expect(await spool.eventsOfType(session, 'warning')).toHaveLength(2);

    writeFiles(spool.workspace, { 'CLAUDE.md': 'planted', '.claude/skills/y/SKILL.md': 'planted' });
    await spool.ask(
      await spool.createSession({ features: { agents_md: false, skills: false, subagents: false } }),
      'hi',
    );
    expect(model.requests[1]?.raw).not.toContain('planted');
    expect(model.requests[0]?.tools.filter((name) => !model.requests[1]?.tools.includes(name))).toEqual([
      'skill',
      'agent',
    ]);
  });
});

test('a fork copies no event, keeps the cache key, inherits no run, and outlives its parent', async () => {
  const model = await fakeModel(({ lastUserText }) => (lastUserText === 'hang' ? hang() : say(`re: ${lastUserText}`)), {
    prefixBreaks: 1,
  });
  const spool = await startSpool({ model });
  const parent = await spool.createSession();
  await spool.ask(parent, 'shared aardvark');
  const at = (await spool.events(parent)).length;
  await spool.ask(parent, 'later');
  const open = [await spool.send(parent, 'hang'), await spool.send(parent, 'queued')];
  await model.received(3);
  const countEvents = () => {
    const db = new Database(join(spool.home, 'spool.db'), { readonly: true });
    const count = db.prepare('SELECT count(*) FROM events').pluck().get();
    db.close();
    return count;
  };
  const before = countEvents();

  const early: Session = JSON.parse((await spool.cli(['session', 'fork', 'last', '--at', `${at}`, '--json'])).stdout);
  const late = await fork(spool, parent);

  expect(countEvents()).toBe(before);
  expect(early).toMatchObject({
    forkedFrom: { sessionId: parent.id, seq: at },
    lastSeq: at,
    usage: { inputTokens: 0 },
  });
  expect((await spool.api(`GET /v1/sessions/last?workspace=${spool.workspace}`)).id).toBe(parent.id);
  expect((await spool.api(`GET /v1/sessions/${late.id}/runs`)).items).toEqual([]);
  for (const { id } of open.toReversed()) await spool.api(`POST /v1/runs/${id}/cancel`);
  await spool.api(`DELETE /v1/sessions/${parent.id}`);
  await spool.killAndRestart();

  await spool.ask(late, 'on');
  expect(model.requests.at(-1)?.raw.startsWith(model.requests[2]?.raw.slice(0, -2) ?? '?')).toBe(true);
  await spool.api(`DELETE /v1/sessions/${late.id}`);
  await spool.ask(early, 'branch');
  expect(model.requests.at(-1)?.history.map(({ text }) => text)).toEqual([
    'shared aardvark',
    're: shared aardvark',
    'branch',
  ]);
  expect(model.requests.map(({ body }) => body.prompt_cache_key)).toEqual(model.requests.map(() => parent.id));
  expect((await spool.eventsOfType(early, 'reply')).map(({ step }) => step)).toEqual([1, 2]);
  expect((await spool.api<{ items: object[] }>('GET /v1/search?q=aardvark')).items).toMatchObject([
    { sessionId: early.id },
    { sessionId: early.id },
  ]);
  expect((await spool.refusal(`POST /v1/sessions/${early.id}/fork`, { at: 999 })).message).toContain('ends at event');
});

test('every ordered pair of wires survives a switch and the way back, and each past request is rebuilt exactly', async () => {
  const oddId = (index: number) => `fc.${model.requests.length}:${index}|x`;
  const model = await fakeModel(
    ({ afterTools, wire }) =>
      afterTools
        ? say(`answer ${model.requests.length}`, { reasoning: 'private thought' })
        : callTools(
            ['a', 'b'].map((path, index) => ({
              name: 'read',
              arguments: { path },
              id: wire === 'chat' ? oddId(index) : undefined,
            })),
            { reasoning: 'private thought' },
          ),
    { prefixBreaks: 18 },
  );
  const providers = Object.fromEntries(wireNames.map((wire) => [wire, { wire, base_url: model.url }]));
  const spool = await startSpool({ model, config: { providers }, files: { a: 'alpha', b: 'beta' } });

  for (const [from, to] of wireNames.flatMap((from) => wireNames.map((to) => [from, to] as const))) {
    const start = model.requests.length;
    const session = await spool.createSession({ model: `${from}/one` });
    await spool.ask(session, [
      { type: 'text', text: 'look' },
      { type: 'image', data: png() },
    ]);
    for (const next of [`${to}/two`, `${from}/one`]) {
      expect(await spool.ask(session, 'on', { config: { model: next } })).toMatchObject({ status: 'done' });
      const [switched, following] = model.requests.slice(-2);
      expect(switched?.wire).toBe(next.split('/')[0]);
      for (const kept of [png(), 'alpha', 'beta']) expect(switched?.raw).toContain(kept);
      expect(switched?.raw).not.toContain('private thought');
      expect(following?.raw.match(/private thought/g)).toHaveLength(1);
    }
    for (const [index, { raw }] of model.requests.slice(start).entries()) {
      expect(await (await spool.fetch(`GET /v1/sessions/${session.id}/steps/${index + 1}/request`)).text()).toBe(raw);
    }
  }
  await eventually(async () =>
    expect((await spool.cli(['session', 'context', 'last', '--step', '6'])).stdout).toBe(
      `${model.requests.at(-1)?.raw}\n`,
    ),
  );
  expect((await spool.cli(['session', 'context', 'last', '--step', '7'])).stderr).toContain('latest step is 6');
  expect((await spool.cli(['session', 'context', 'last'])).stdout).toMatch(
    /instructions[\s\S]*tools[\s\S]*tool results/,
  );
});
