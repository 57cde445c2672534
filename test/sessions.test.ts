import { existsSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import type { Page } from '../server/contract/common.ts';
import { SessionEvent } from '../server/contract/events.ts';
import { routes } from '../server/contract/routes.ts';
import { Run } from '../server/contract/runs.ts';
import { type SearchHit, Session, Summary } from '../server/contract/sessions.ts';
import { callTools, fakeModel, hang, say } from './support/fake-model.ts';
import { listen } from './support/listen.ts';
import { eventually, startSpool } from './support/spool.ts';

const echo = () => fakeModel(({ lastUserText }) => say(`re: ${lastUserText}`));

test('a session is named by its id, a prefix, a run, its reference or `last`', async () => {
  const spool = await startSpool({ model: await echo(), files: { '.git/HEAD': '', 'src/a': '' } });
  const sessions = await Promise.all(Array.from({ length: 17 }, () => spool.createSession()));
  const [session, other] = sessions as [Session, Session];
  await spool.ask(other, 'earlier');
  const run = await spool.ask(session, '  The first\nmessage  ');
  await spool.createSession();

  const names = [
    session.id,
    session.id.slice(0, 10),
    run.id,
    encodeURIComponent(session.reference),
    `last?workspace=${spool.workspace}/src`,
  ];
  for (const name of names) {
    expect(Session.parse(await spool.api(`GET /v1/sessions/${name}`)), name).toMatchObject({
      id: session.id,
      title: 'The first message',
    });
  }
  // Two of seventeen ids must start with the same hex digit.
  const shared = sessions.map(({ id }) => id[0]).find((digit, index, all) => all.indexOf(digit) !== index);
  expect(await spool.refusal(`GET /v1/sessions/${shared}`)).toMatchObject({ status: 400, code: 'ambiguous_session' });
  expect(await spool.refusal(`GET /v1/sessions/last?workspace=${spool.root}`)).toMatchObject({
    code: 'session_not_found',
  });
  expect(await spool.refusal(`GET /v1/sessions/${encodeURIComponent(`dev@laptop/0000/${session.id}`)}`)).toMatchObject({
    status: 404,
    message: expect.stringContaining("lives in dev@laptop's state folder"),
  });

  const listed = [];
  for (let cursor: string | null = ''; cursor !== null; ) {
    const page: Page<Session> = await spool.api(`GET /v1/sessions?limit=5${cursor && `&cursor=${cursor}`}`);
    listed.push(...page.items.map(({ id }) => id));
    cursor = page.next;
  }
  expect(new Set(listed).size).toBe(18);
  expect(listed.slice(1, 3)).toEqual([session.id, other.id]);
});

test('the summary, the run, the events and the export match the contract and add up', async () => {
  const calls = [
    { name: 'read', arguments: { path: 'a' } },
    { name: 'read', arguments: { path: 'gone' } },
    { name: 'constructor', arguments: {} },
  ];
  const model = await fakeModel([
    callTools(calls, { reasoning: 'Look first.', usage: { inputTokens: 100, outputTokens: 10 } }),
    say('one', { usage: { inputTokens: 200, outputTokens: 20, cacheReadTokens: 100 } }),
    say('two', { usage: { inputTokens: 300, outputTokens: 30, cacheReadTokens: 200 } }),
  ]);
  const spool = await startSpool({ model, files: { a: 'long line\n'.repeat(500) } });
  const session = await spool.createSession({ effort: 'low' });
  expect(Run.parse(await spool.ask(session, 'first')).usage).toMatchObject({
    inputTokens: 300,
    outputTokens: 30,
    costUsd: null,
  });
  await spool.ask(session, 'second');

  expect(Summary.parse(await spool.api(`GET /v1/sessions/${session.id}/summary`))).toMatchObject({
    steps: 3,
    followUps: 1,
    usage: { inputTokens: 600, outputTokens: 60 },
    cacheHitRate: 0.5,
    toolCalls: { read: { calls: 2, failed: 1 }, constructor: { calls: 1, failed: 1 } },
    recentSteps: [100, 200, 300].map((inputTokens, index) => ({ step: index + 1, usage: { inputTokens } })),
  });
  const events = (await spool.events(session)).map((event) => SessionEvent.parse(event));
  expect(events.slice(0, 9).map(({ type }) => type)).toEqual([
    'pinned',
    'run_start',
    'note',
    'note',
    'message',
    'reply',
    'tool_start',
    'tool_start',
    'tool_start',
  ]);
  expect(events[5]).toMatchObject({ reasoning: 'Look first.' });

  const exported = await spool.api(`GET /v1/sessions/${session.id}/export`);
  const { blobs, ...rest } = routes['GET /v1/sessions/:id/export'].response.parse(exported);
  expect(rest.events).toEqual(events);
  expect(JSON.stringify(exported)).toContain('encrypted_content');
  expect(Object.values(blobs).map((blob) => JSON.parse(Buffer.from(blob, 'base64').toString()))).toEqual([
    await spool.api(`GET /v1/sessions/${session.id}/pin`),
  ]);
});

test('search finds all the words, in any form, and takes no text for syntax', async () => {
  const spool = await startSpool({ model: await fakeModel(() => say('Nothing to add.')) });
  const [a, b] = [await spool.createSession(), await spool.createSession()];
  await spool.ask(a, `${'Some preamble. '.repeat(20)}Why does the café retry_policy keep failing?`);
  await spool.ask(b, 'Retry later');
  const search = (q: string, more = '') =>
    spool.api<Page<SearchHit>>(`GET /v1/search?q=${encodeURIComponent(q)}${more}`);
  const found = async (q: string, more?: string) => (await search(q, more)).items.map(({ sessionId }) => sessionId);

  expect(await found('retry')).toEqual([b.id, a.id]);
  for (const q of ['CAFE fails', 'retry_policy', '"policy* (retry:']) expect(await found(q), q).toEqual([a.id]);
  expect(await found('retry NOT later')).toEqual([]);
  expect(await found('retry', `&workspace=${spool.root}`)).toEqual([]);
  expect(await found('retry', `&cursor=${(await search('retry', '&limit=1')).next}`)).toEqual([a.id]);
  expect((await search('fails')).items[0]?.snippet).toMatch(/^….*keep failing\?$/);
  expect((await search('nothing')).items).toMatchObject([{ type: 'reply' }, { type: 'reply' }]);
});

test('a search of one workspace follows a session that moves, and a fork that outlives its base', async () => {
  const spool = await startSpool({ model: await fakeModel(() => say('Nothing to add.')) });
  const elsewhere = join(spool.root, 'elsewhere');
  mkdirSync(elsewhere);
  const base = await spool.createSession();
  await spool.ask(base, 'Retry later');
  const fork = await spool.api<Session>(`POST /v1/sessions/${base.id}/fork`, {});
  const foundIn = async (workspace: string) =>
    (await spool.api<Page<SearchHit>>(`GET /v1/search?q=retry&workspace=${workspace}`)).items.map(
      ({ sessionId }) => sessionId,
    );
  const found = () => Promise.all([spool.workspace, elsewhere].map(foundIn));
  expect(await found()).toEqual([[base.id], []]);

  await spool.api(`POST /v1/sessions/${base.id}/move`, { workspace: elsewhere });
  expect(await found()).toEqual([[], [base.id]]);
  await spool.api(`DELETE /v1/sessions/${base.id}`);
  expect(await found()).toEqual([[fork.id], []]);
  await spool.api(`POST /v1/sessions/${fork.id}/move`, { workspace: elsewhere });
  expect(await found()).toEqual([[], [fork.id]]);
  await spool.api(`POST /v1/sessions/${fork.id}/move`, { workspace: spool.root });
  expect([await found(), await foundIn(spool.root)]).toEqual([[[], []], [fork.id]]);
});

test('a removal that is cut short is finished by the next daemon', async () => {
  const reads = Array.from({ length: 300 }, () => ({ name: 'list', arguments: {} }));
  const spool = await startSpool({ model: await fakeModel([callTools(reads), say('Done.')]) });
  const session = await spool.createSession();
  await spool.ask(session, 'List it.');
  const db = new Database(join(spool.home, 'spool.db'));
  const eventsLeft = () => db.prepare('SELECT count(*) FROM events').pluck().get();
  db.exec("CREATE TRIGGER cut BEFORE DELETE ON events WHEN old.seq = 550 BEGIN SELECT RAISE(ABORT, 'cut'); END");

  await spool.refusal(`DELETE /v1/sessions/${session.id}`);
  expect((await spool.refusal(`GET /v1/sessions/${session.id}`)).status).toBe(404);
  expect(eventsLeft(), 'some are gone, and some are not').toSatisfy((count: number) => count > 0 && count < 500);
  await spool.kill();
  db.exec('DROP TRIGGER cut');
  await spool.start();
  await eventually(() => expect(eventsLeft()).toBe(0));
  db.close();
});

test('removing a session takes its runs, its text and its disk space, but not while it is busy', async () => {
  const spool = await startSpool({ model: await fakeModel([hang()]) });
  const session = await spool.createSession();
  const run = await spool.send(session, 'planted-secret '.repeat(100_000));
  expect(await spool.refusal(`DELETE /v1/sessions/${session.id}`)).toMatchObject({ status: 409, code: 'session_busy' });
  await spool.api(`POST /v1/runs/${run.id}/cancel`);
  await spool.api(`DELETE /v1/sessions/${session.id}`);

  expect((await spool.refusal(`GET /v1/runs/${run.id}`)).status).toBe(404);
  expect(await spool.api('GET /v1/search?q=planted')).toMatchObject({ items: [] });
  const files = ['spool.db', 'spool.db-wal'].map((name) => join(spool.home, name));
  expect(files.reduce((bytes, path) => bytes + statSync(path).size, 0)).toBeLessThan(500_000);
  expect(files.some((path) => readFileSync(path).includes('planted-secret'))).toBe(false);
});

test('a session whose workspace was renamed can be read, names `session move`, and goes on after it', async () => {
  const spool = await startSpool({ model: await echo() });
  const [old, renamed] = [join(spool.root, 'old'), join(spool.root, 'new')];
  mkdirSync(old);
  const session = await spool.createSession(undefined, { workspace: old });
  await spool.ask(session, 'one');
  renameSync(old, renamed);

  expect(await spool.eventsOfType(session, 'reply')).toHaveLength(1);
  expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input: 'two' })).toMatchObject({
    code: 'workspace_missing',
    hint: expect.stringContaining('session move'),
  });
  expect(await spool.api(`POST /v1/sessions/${session.id}/move`, { workspace: renamed })).toMatchObject({
    workspace: renamed,
  });
  expect((await spool.ask(session, 'two')).answer).toBe('re: two');
  expect(existsSync(old)).toBe(false);
});

describe('event streams', () => {
  const seqsFrom = (first: number, last: number) =>
    Array.from({ length: last - first + 1 }, (_, index) => `${first + index}`);
  const ids = (heard: { id: string | undefined }[]) => heard.flatMap(({ id }) => id ?? []);

  test('replay from any seq has no gap and no repeat, also while events are being written', async () => {
    const spool = await startSpool({ model: await echo() });
    const session = await spool.createSession();
    const path = `/v1/sessions/${session.id}/events`;
    const listeners = [];
    for (let after = 0; after < 20; after++) {
      const [listener] = await Promise.all([
        after % 2
          ? listen(spool, `${path}?after=${after}`)
          : listen(spool, `${path}?after=0`, { 'last-event-id': `${after}` }),
        spool.send(session, `q${after}`),
      ]);
      listeners.push(listener);
    }
    await spool.ask(session, 'last');
    const { lastSeq } = await spool.api<Session>(`GET /v1/sessions/${session.id}`);

    for (const [after, { heard }] of listeners.entries())
      await eventually(() => expect(ids(heard)).toEqual(seqsFrom(after + 1, lastSeq)));
  });

  test('deltas are live only, come before their reply, and carry no id', async () => {
    const spool = await startSpool({ model: await fakeModel([say('Hello there, world.')]) });
    const session = await spool.createSession();
    const { heard } = await listen(spool, `/v1/sessions/${session.id}/events?after=1`);
    await spool.ask(session, 'hi');
    await eventually(() => expect(heard.at(-1)?.data.type).toBe('run_end'));

    expect(heard.map(({ id, data }) => `${data.type}${id ?? ''}`).join(' ')).toMatch(
      /^run_start2 note3 note4 message5 (delta )+reply6 run_end7$/,
    );
    expect(heard.map(({ data }) => (data.type === 'delta' ? data.text : '')).join('')).toBe('Hello there, world.');
  });

  test('a listener that stops reading holds up no run and no WAL, and then catches up', async () => {
    const spool = await startSpool({ model: await fakeModel(() => say('ok')) });
    const session = await spool.createSession();
    const path = `/v1/sessions/${session.id}/events`;
    const [stalled, attentive] = [await listen(spool, path), await listen(spool, path)];
    stalled.response.pause();
    for (let n = 0; n < 6; n++) await spool.ask(session, `${n} ${'x'.repeat(3_000_000)}`);
    await eventually(() => expect(ids(attentive.heard)).toEqual(seqsFrom(1, 27)));
    expect(ids(stalled.heard).length).toBeLessThan(27);
    expect(statSync(join(spool.home, 'spool.db-wal')).size).toBeLessThan(16_000_000);

    stalled.response.resume();
    await eventually(() => expect(ids(stalled.heard)).toEqual(seqsFrom(1, 27)));
  });

  test('the daemon-wide stream tells of each change to a run', async () => {
    const spool = await startSpool({ model: await echo() });
    const { heard } = await listen(spool, '/v1/events');
    await spool.ask(await spool.createSession(), 'hi');
    await eventually(() =>
      expect(heard.map(({ data }) => data.type === 'run' && data.run.status)).toEqual(['queued', 'running', 'done']),
    );
  });
});
