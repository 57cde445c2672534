import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { Transition } from '../server/contract/context.ts';
import type { Run } from '../server/contract/runs.ts';
import { callTool, fail, fakeModel, hang, say, tokensOf, wireNames } from './support/fake-model.ts';
import { gate } from './support/gate.ts';
import { asksForSummary, longReader, manyLines, openingOf, transitionsOf } from './support/long-task.ts';
import { png } from './support/png.ts';
import { startSpool } from './support/spool.ts';

const files = { 'long.txt': manyLines, 'AGENTS.md': 'House rules.' };
const WINDOW = 16_000;
const anyBreaks = { prefixBreaks: Infinity };
const TASK = 'Read all of long.txt, café.';

test.each(wireNames)('1,000 steps finish in a 16k window on %s', async (wire) => {
  const model = await fakeModel(longReader(1000, 8), anyBreaks);
  const spool = await startSpool({ model, wire, files });
  const session = await spool.createSession({ context_window: WINDOW, budget: { max_steps: 2000 } });

  expect(await spool.ask(session, TASK)).toMatchObject({ answer: 'finished' });

  const { requests } = model;
  expect(Math.max(...requests.map(({ raw }) => tokensOf(raw)))).toBeLessThanOrEqual(WINDOW);
  expect(requests.filter(({ raw }) => !raw.includes(TASK) || !raw.includes('House rules.'))).toEqual([]);
  expect(new Set(requests.map(({ instructions }) => instructions)).size).toBe(1);
  const transitions = (await transitionsOf(spool, session)).map((each) => Transition.parse(each));
  const breaks = [...requests.keys()].filter(
    (index) => !requests[index]?.raw.startsWith(requests[index - 1]?.raw.slice(0, -2) ?? ''),
  );
  expect(breaks).toEqual(transitions.map(({ step }) => step));
  expect(transitions.length).toBeGreaterThan(10);
  const first = breaks[0] ?? 0;
  expect(requests[first]?.toolResults, 'recent steps are kept').toEqual(requests[first - 1]?.toolResults);
  expect(requests[first]?.raw, 'their reasoning is not').not.toContain('next.');
  for (const step of [first, first + 1]) {
    expect(await (await spool.fetch(`GET /v1/sessions/${session.id}/steps/${step}/request`)).text()).toBe(
      requests[step - 1]?.raw,
    );
  }
});

test('large instructions make compaction come earlier, and ones that leave no room are named', async () => {
  let script = longReader(0);
  const model = await fakeModel((request) => script(request), anyBreaks);
  const spool = await startSpool({ model, files, config: { context_window: WINDOW } });
  const firstCompaction = async (instructions: string) => {
    script = longReader(45);
    const session = await spool.createSession({ instructions });
    const { error } = await spool.ask(session, TASK);
    return error ?? (await transitionsOf(spool, session))[0]?.step;
  };

  expect(await firstCompaction('word '.repeat(4000))).toBeLessThan(Number(await firstCompaction('Short.')) - 10);
  const sent = model.requests.length;
  expect(await firstCompaction('word '.repeat(11_000))).toMatchObject({
    code: 'context_too_large',
    message: expect.stringMatching(/because of the instructions \(about \d+ tokens\)/),
  });
  expect(model.requests).toHaveLength(sent);
});

test('the open task, earlier messages and the plan are kept whatever the summary says, and recall finds the rest', async () => {
  const reader = longReader(60);
  let hasRecalled = false;
  const model = await fakeModel((request) => {
    if (asksForSummary(request)) return say('Task X is done.');
    if (model.requests.length === 1) return say('X is finished: the password hint is zebra.');
    if (model.requests.length === 2)
      return callTool('plan', { items: [{ text: 'Read it all', status: 'in_progress' }] });
    if (!openingOf(request)) return reader(request);
    if (hasRecalled) return say('Y is finished');
    hasRecalled = true;
    return callTool('recall', { query: 'password hint' });
  }, anyBreaks);
  const spool = await startSpool({ model, files, config: { context_window: WINDOW } });
  const session = await spool.createSession();
  await spool.ask(session, 'Do task X');
  await spool.ask(session, 'Now do task Y');

  const [next, last] = model.requests.slice(-2);
  expect(openingOf(next)).toMatch(
    /earlier messages.*Do task X.*Task X is done.*\[>\] Read it all.*open task.*Now do task Y\n<\/message>$/s,
  );
  expect(next?.raw).not.toContain('zebra');
  expect(last?.toolResults[0]).toMatch(/^#\d+ You: X is finished: the password hint is zebra/);
  expect((await spool.cli(['session', 'show', 'last'])).stdout).toMatch(
    /zebra[\s\S]*── compaction: about \d+ tokens[\s\S]*Y is finished/,
  );
});

describe('a window that is not what the config says', () => {
  test.each(wireNames)(
    'an overflow on %s leads to compaction and a retry, and the real window is learned',
    async (wire) => {
      const model = await fakeModel(longReader(120), { ...anyBreaks, contextWindow: 9000 });
      const spool = await startSpool({ model, wire, files });
      const session = await spool.createSession({ context_window: 100_000 });

      expect((await spool.ask(session, TASK)).answer).toBe('finished');
      expect(model.requests.filter(({ raw }) => tokensOf(raw) > 9000)).toHaveLength(1);
      expect((await transitionsOf(spool, session))[0]).toMatchObject({
        kind: 'compaction',
        trigger: expect.stringContaining('overflow'),
      });
    },
  );

  test('after a switch to a small model the history is cut to fit its summary request', async () => {
    const [large, small] = [await fakeModel(longReader(100)), await fakeModel(longReader(0), { contextWindow: 8000 })];
    const config = {
      providers: { small: { wire: 'chat', base_url: small.url } },
      models: { 'small/m': { context_window: 8000 } },
    };
    const spool = await startSpool({ model: large, files, config });
    const session = await spool.createSession();
    await spool.ask(session, TASK);

    expect(
      (
        await spool.ask(
          session,
          [
            { type: 'text', text: 'And now?' },
            { type: 'image', data: png() },
          ],
          { config: { model: 'small/m' } },
        )
      ).answer,
    ).toBe('finished');
    expect(small.requests.map(asksForSummary)).toEqual([true, false]);
    expect(small.requests[1]).toMatchObject({ lastUserText: 'And now?', raw: expect.stringContaining(png()) });
    expect(await (await spool.fetch(`GET /v1/sessions/${session.id}/steps/101/request`)).text()).toBe(
      small.requests[0]?.raw,
    );
  });

  test('a message or a result that is too large in itself leaves the session usable', async () => {
    const model = await fakeModel(
      (request) => {
        if (asksForSummary(request)) return say('Summary.');
        return request.lastUserText === 'read' && !request.afterTools
          ? callTool('read', { path: 'long.txt' })
          : say('fine');
      },
      { ...anyBreaks, contextWindow: WINDOW },
    );
    const spool = await startSpool({ model, files, config: { context_window: WINDOW } });
    const session = await spool.createSession();

    expect((await spool.ask(session, manyLines)).error).toMatchObject({
      code: 'context_too_large',
      message: expect.stringContaining('message itself'),
    });
    expect((await spool.ask(session, 'read')).answer).toBe('fine');
    expect(model.requests.at(-1)?.toolResults[0]).toContain('Cut here to fit');
    expect(Math.max(...model.requests.map(({ raw }) => tokensOf(raw)))).toBeLessThan(WINDOW);
  });

  test('a refusal of too many bytes costs the image, and not the window', async () => {
    const model = await fakeModel(
      ({ raw }) => (raw.includes(png()) ? fail(413, 'Request Entity Too Large') : say('fine')),
      anyBreaks,
    );
    const spool = await startSpool({ model, config: { context_window: 200_000 } });
    const session = await spool.createSession();
    await spool.ask(session, 'hi');

    expect((await spool.ask(session, [{ type: 'image', data: png() }])).answer).toBe('fine');
    expect(await transitionsOf(spool, session)).toMatchObject([{ kind: 'repair' }]);
    expect((await spool.api(`GET /v1/sessions/${session.id}/context`)).limit).toBe(200_000);
  });

  test('with compaction off, an overflow fails the run', async () => {
    const spool = await startSpool({ model: await fakeModel(longReader(120), { contextWindow: 9000 }), files });
    const session = await spool.createSession({ context_window: 5000, context: { compact_at: false } });
    expect((await spool.ask(session, TASK)).error?.code).toBe('context_overflow');
    expect(await transitionsOf(spool, session)).toEqual([]);
  });
});

describe('by hand', () => {
  test('messages that arrive during a compaction are answered once each, in order', async () => {
    const summarised = gate();
    const model = await fakeModel(
      async (request) =>
        asksForSummary(request) ? summarised.then(() => say('The summary.')) : say(`re: ${request.lastUserText}`),
      anyBreaks,
    );
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    await spool.ask(session, 'one');
    const compaction = spool.cli(['session', 'compact', 'last', 'the tests']);
    await model.received(2);
    const runs = [await spool.send(session, 'two'), await spool.send(session, 'three', { busy: 'steer' })];
    summarised.open();

    expect(await compaction).toMatchObject({ code: 0, stdout: 'The summary.\n' });
    expect(await Promise.all(runs.map(async (run) => (await spool.wait(run)).answer))).toEqual([
      're: two',
      're: three',
    ]);
    expect(model.breaks).not.toContain(1);
    expect(model.requests[1]?.notes.at(-1)?.text).toContain('focus on: the tests');
    expect(model.requests).toHaveLength(4);
    expect(openingOf(model.requests[3])).toContain('The summary.');
  });

  test('a failed or empty summary changes nothing', async () => {
    const model = await fakeModel(
      [say('one'), fail(400, { error: { message: 'No.' } }), say(' '), say(''), say('two')],
      anyBreaks,
    );
    const spool = await startSpool({ model });
    const session = await spool.createSession();
    await spool.ask(session, 'hi');
    const compact = () => spool.api<Run>(`POST /v1/sessions/${session.id}/compact?wait=true`, {});

    expect([(await compact()).error?.code, (await compact()).error?.code]).toEqual([
      'request_rejected',
      'compaction_failed',
    ]);
    await spool.ask(session, 'again');
    expect(model.requests[4]?.history.map(({ text }) => text)).toEqual(['hi', 'one', 'again']);
    expect(model.requests[4]?.raw.startsWith(model.requests[0]?.raw.slice(0, -2) ?? '?')).toBe(true);
    expect(await transitionsOf(spool, session)).toEqual([]);
  });

  test('a summary is not held to the output schema, and one that is cut off is asked for again', async () => {
    const model = await fakeModel(
      [say('{}'), say('Done so f', { stop: 'length' }), say('Whole.'), say('{}')],
      anyBreaks,
    );
    const spool = await startSpool({ model });
    const output_schema = { type: 'object', properties: {}, required: [], additionalProperties: false };
    const session = await spool.createSession({ output_schema });
    await spool.ask(session, 'my password is hunter2');
    const [message] = await spool.eventsOfType(session, 'message');
    await spool.api(`POST /v1/sessions/${session.id}/compact?wait=true`, {});
    await spool.api(`POST /v1/sessions/${session.id}/exclude?wait=true`, { seq: message?.seq });
    await spool.ask(session, 'again');

    expect(model.requests.map(({ body }) => !!body.text?.format)).toEqual([true, false, false, true]);
    expect(openingOf(model.requests[3])).toContain('Whole.');
    expect(model.requests[3]?.raw, 'an excluded message leaves the quotes too').not.toContain('hunter2');
  });

  test('a reset leaves an orientation and none of the conversation', async () => {
    const model = await fakeModel(
      [
        callTool('write', { path: 'made.txt', content: 'x' }),
        callTool('read', { path: 'gone.txt' }),
        say('chatter'),
        say('ok'),
      ],
      anyBreaks,
    );
    const spool = await startSpool({ model });
    const session = await spool.createSession({ context: { checkpoint_files: ['PROGRESS.md'] } });
    await spool.ask(session, 'The task');
    expect((await spool.cli(['session', 'reset', 'last'])).code).toBe(0);
    await spool.ask(session, 'Go on');

    const request = model.requests[3];
    expect(request?.history).toEqual([{ role: 'user', text: 'Go on' }]);
    expect(request?.notes.map(({ topic }) => topic)).toEqual(['earlier', 'date', 'workspace']);
    expect(openingOf(request)).toMatch(
      /manual_reset\. Time: 20.*Stall count: 0.*PROGRESS\.md.*The task.*- made\.txt.*read \{"path":"gone\.txt"\}/s,
    );
    expect(request?.raw).not.toContain('chatter');
    expect(await transitionsOf(spool, session)).toMatchObject([
      { kind: 'manual_reset', checkpoints: ['PROGRESS.md'], sessionId: session.id },
    ]);
  });

  test('`session exclude` leaves one event out, and the log keeps it', async () => {
    const model = await fakeModel([callTool('read', { path: 'bad' }), say('one'), say('two')], { prefixBreaks: 1 });
    const spool = await startSpool({ model, files: { bad: 'poison' } });
    const session = await spool.createSession();
    await spool.ask(session, 'hi');
    const [result] = await spool.eventsOfType(session, 'tool_result');

    expect((await spool.cli(['session', 'exclude', 'last', '1'])).code).toBe(2);
    expect((await spool.cli(['session', 'exclude', 'last', `${result?.seq}`])).code).toBe(0);
    await spool.ask(session, 'again');
    expect(model.requests[2]?.raw).not.toContain('poison');
    expect(await spool.eventsOfType(session, 'tool_result')).toEqual([result]);
  });
});

test('what a provider refuses for good is left out in a recorded repair', async () => {
  const refuse = (message: string) => fail(400, { type: 'error', error: { type: 'invalid_request_error', message } });
  const model = await fakeModel(
    ({ raw, lastUserText }) => {
      if (raw.includes(png())) return refuse('Could not process image');
      if (lastUserText === 'later' && raw.includes('old thought'))
        return refuse('Invalid `signature` in `thinking` block');
      return say(`re: ${lastUserText.slice(0, 4)}`, { reasoning: 'old thought' });
    },
    { prefixBreaks: 1 },
  );
  const spool = await startSpool({ model, wire: 'messages' });
  const session = await spool.createSession();

  expect(
    (
      await spool.ask(session, [
        { type: 'text', text: 'look' },
        { type: 'image', data: png() },
      ])
    ).answer,
  ).toBe('re: look');
  expect((await spool.ask(session, 'later')).answer).toBe('re: late');
  expect((await transitionsOf(spool, session)).map(({ kind, trigger }) => `${kind}: ${trigger}`)).toEqual([
    expect.stringMatching(/^repair: an image of event 5/),
    expect.stringMatching(/^repair: earlier reasoning/),
  ]);
});

test.each([
  ['compaction', 'on_stall', ['before', 'during', 'after']],
  ['compaction_reset', 'on_compaction', ['before', 'after']],
])('kill -9 at each point of a %s gives one transition and one opening', async (kind, reset, points) => {
  const reader = longReader(50, 40);
  const left = new Set(points);
  const model = await fakeModel(async (request) => {
    const point = asksForSummary(request)
      ? 'during'
      : openingOf(request)
        ? 'after'
        : tokensOf(request.raw) > 13_000 && 'before';
    if (point === 'after' && !left.has(point)) return say('finished');
    if (!point || !left.delete(point)) return reader(request);
    void spool.killAndRestart().then(() => left.size === 0 && restarted.open());
    return hang();
  }, anyBreaks);
  const restarted = gate();
  const spool = await startSpool({ model, files });
  const session = await spool.createSession({ context_window: WINDOW, context: { reset } });
  const run = await spool.send(session, TASK);
  await restarted;

  expect((await spool.wait(run)).answer).toBe('finished');
  expect(await transitionsOf(spool, session)).toMatchObject([{ kind, stallCount: 0, runId: run.id }]);
  expect(model.requests.at(-1)?.raw).toBe(model.requests.at(-2)?.raw);
  expect(model.requests.at(-1)?.notes.filter(({ topic }) => topic === 'earlier')).toHaveLength(1);
  expect(openingOf(model.requests.at(-1))).toContain(TASK);
});

test('a manifest that cannot be read is not consumed, and the session goes on once it can be', async () => {
  const model = await fakeModel(() => say('ok'), anyBreaks);
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  await spool.ask(session, 'hi');
  await spool.api(`POST /v1/sessions/${session.id}/reset?wait=true`);
  const rewrite = async (version: number, keepFrom: string) => {
    await spool.kill();
    const db = new Database(join(spool.home, 'spool.db'));
    db.exec(`DROP TRIGGER IF EXISTS events_are_never_edited;
      UPDATE events SET data = json_set(data, '$.version', ${version}, '$.keepFrom', ${keepFrom}) WHERE type = 'transition'`);
    db.close();
    await spool.start();
    return spool.ask(session, 'again');
  };

  expect((await rewrite(2, 'seq + 1')).error).toMatchObject({
    code: 'unreadable_transition',
    message: expect.stringContaining('version is 2'),
  });
  expect((await rewrite(1, "'soon'")).error?.message).toContain('keepFrom');
  expect(model.requests).toHaveLength(1);
  expect((await rewrite(1, 'seq + 1')).answer).toBe('ok');
  expect(openingOf(model.requests[1])).toContain('manual_reset');
});
