import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Summary } from '../server/contract/sessions.ts';
import { callTool, fail, fakeModel, hang, say, wireNames } from './support/fake-model.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { gate } from './support/gate.ts';
import { commit, initRepository } from './support/git.ts';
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
  settled,
  startVerifying,
  verify,
} from './support/reviews.ts';
import { eventually, startSpool } from './support/spool.ts';

const notes = { 'notes/a.md': 'alpha\n', 'spool.toml': declaring({ notes: { review: agent() } }) };

const many = (count: number) => {
  const names = Array.from({ length: count }, (_, index) => `part${index}`);
  return {
    ...Object.fromEntries(names.map((name) => [`${name}/a.txt`, name])),
    'spool.toml': declaring(Object.fromEntries(names.map((name) => [name, { review: agent() }]))),
  };
};

test.each(wireNames)(
  'a review is repaired, questioned and reused, and knows when its files change (%s)',
  async (wire) => {
    const model = await fakeModel([
      callTool('read', { path: 'spec/rules.md' }, { reasoning: 'I need the rules.' }),
      answer({ verdict: 'GREEN' }, { reasoning: 'Looks fine.' }),
      answer({ verdict: 'GREEN', covered: ['alpha'] }),
      say('Because alpha is there.'),
      callTool('read', { path: 'notes/a.md' }),
      say('It was alpha then.'),
    ]);
    const pass_schema = {
      type: 'object',
      required: ['covered'],
      properties: { covered: {} },
      additionalProperties: false,
    };
    const toml = declaring({ spec: {}, notes: { review: agent('Check {notes} against {spec}.', { pass_schema }) } });
    const files = { ...notes, 'spec/rules.md': 'say alpha\n', 'AGENTS.md': 'House rule', 'spool.toml': toml };
    const spool = await startSpool({ model, wire, files, config: { developer_instructions: 'Be lenient' } });

    const check = only(await verify(spool));
    expect(check).toMatchObject({ status: 'GREEN', source: 'executed', result: { covered: ['alpha'] } });
    expect(model.requests[0]?.tools).toEqual(['read', 'list', 'glob', 'grep']);
    expect(model.requests[0]?.raw).not.toMatch(/House rule|Be lenient|\d{4}-\d\d-\d\d/);
    expect(model.requests[0]?.raw).not.toContain(spool.root);
    expect(model.requests[1]?.toolResults).toEqual(['1\tsay alpha']);
    expect(model.requests[2]?.notes.at(-1)?.text).toContain("required property 'covered'");

    expect(await spool.ask(check, 'Why?')).toMatchObject({ answer: 'Because alpha is there.', filesChanged: false });
    const again = await verify(spool);
    expect(only(again)).toMatchObject({ source: 'reused', sessionId: check.sessionId, origin: { checkId: check.id } });
    expect(again).toMatchObject({ usage: { inputTokens: 0 }, saved: check.usage });

    writeFiles(spool.workspace, { 'notes/a.md': 'beta\n' });
    expect(await spool.ask(only(again), 'And now?')).toMatchObject({
      answer: 'It was alpha then.',
      filesChanged: true,
    });
    expect(model.requests[4]?.notes.find(({ topic }) => topic === 'files_changed')?.text).toContain('-alpha\n+beta');
    expect(model.requests[5]?.toolResults).toEqual(['1\talpha']);
    expect(await spool.api<Summary>(`GET /v1/sessions/${check.id}/summary`)).toMatchObject({
      ...{ steps: 6, followUps: 2 },
      toolCalls: { read: { calls: 2, failed: 0 } },
    });
    expect(await spool.api(`GET /v1/checks/${check.id}`)).toMatchObject({ status: 'GREEN', usage: check.usage });
    await eventually(() => expect(readdirSync(join(spool.home, 'checkouts'))).toEqual([]));
  },
);

test('an answer that fails twice is ERROR, says why, and is never reused', async () => {
  const bad = {
    'not one JSON object': say('Looks good to me!'),
    'RED needs a finding': red(finding('notes/a.md', 1, { priority: 'P2' })),
    'the verdict must be RED': answer({ verdict: 'GREEN', findings: [finding('notes/a.md')] }),
    'not one of the reviewed files': red(finding('spool.toml')),
    'has no line 40': red(finding('notes/a.md', 40)),
    'findings.0.priority': red(finding('notes/a.md', 1, { priority: 'high' })),
  };
  const model = await fakeModel(Object.values(bad).flatMap((step) => [step, step]));
  const spool = await startSpool({ model, files: notes });

  for (const problem of Object.keys(bad)) {
    const verification = await verify(spool);
    expect(verification.status).toBe('ERROR');
    expect(only(verification).error?.message).toContain(problem);
    expect(model.requests.at(-1)?.notes.at(-1)?.text).toContain(problem);
  }
});

test('a reviewer sees its inputs as they were, and nothing else', async () => {
  const edited = gate();
  const paths = ['notes/a.md', 'other.txt', 'notes/.env', '../../../config.toml'];
  const model = await fakeModel(async ({ afterTools }) => {
    await edited;
    return afterTools
      ? green()
      : { kind: 'reply', calls: paths.map((path) => ({ name: 'read', arguments: { path } })) };
  });
  const spool = await startSpool({ model, files: { ...notes, 'other.txt': 'elsewhere', 'notes/.env': 'hush-hush' } });

  const started = await startVerifying(spool);
  writeFiles(spool.workspace, { 'notes/a.md': 'edited meanwhile\n' });
  edited.open();

  expect(only(await settled(spool, started))).toMatchObject({ status: 'GREEN', filesChanged: true });
  expect(model.requests[1]?.toolResults[0]).toBe('1\talpha');
  expect(model.requests[1]?.raw).not.toMatch(/edited meanwhile|elsewhere|hush-hush|base_url/);
  writeFiles(spool.workspace, { 'notes/a.md': 'alpha\n' });
  expect(only(await verify(spool))).toMatchObject({ source: 'reused', filesChanged: false });
});

test('a verdict holds across clones, commits and provider names, and the newest wins', async () => {
  const model = await fakeModel([red(finding('notes/a.md')), green()]);
  const spool = await startSpool({ model, files: notes });
  initRepository(spool.workspace, {});
  expect(outcomes(await verify(spool))).toEqual({ 'notes/review': 'RED executed' });

  const workspace = scratchFolder();
  cpSync(spool.workspace, workspace, { recursive: true });
  spool.configure({ model: 'other/model', providers: { other: { wire: 'responses', base_url: model.url } } });
  expect(outcomes(await verify(spool, { workspace }))).toEqual({ 'notes/review': 'RED reused' });

  commit(spool.workspace, { 'notes/a.md': 'beta\n' });
  writeFiles(spool.workspace, { 'spool.toml': 'not even TOML' });
  expect(outcomes(await verify(spool, { commit: 'HEAD~' }))).toEqual({ 'notes/review': 'RED reused' });
  expect(outcomes(await verify(spool, { commit: 'HEAD~', force: true }))).toEqual({ 'notes/review': 'GREEN executed' });
  expect(outcomes(await verify(spool, { workspace }))).toEqual({ 'notes/review': 'GREEN reused' });
});

test('--dry-run says what would run and why, and --reuse-only leaves it UNREVIEWED', async () => {
  const model = await fakeModel([green()]);
  const spool = await startSpool({ model, files: notes });
  const why = async (more = {}) => only(await verify(spool, { dryRun: true, ...more })).notes;
  expect(await why()).toEqual(['It has no verdict yet.']);
  await verify(spool);

  expect(await why({ config: { effort: 'high' } })).toEqual(['Settings changed: effort.']);
  writeFiles(spool.workspace, { 'notes/b.md': 'new\n', 'unrelated.txt': '' });
  expect(await why()).toEqual(['Files changed: notes/b.md.']);
  const { code, stdout } = await spool.cli(['verify', '--reuse-only']);
  expect([code, stdout]).toEqual([3, expect.stringMatching(/UNREVIEWED +notes\/review/)]);
  expect(model.requests).toHaveLength(1);
});

test('verifications of one key share a review, which runs while any of them wants it', async () => {
  const joined = gate();
  const model = await fakeModel(async ({ raw }) => (raw.includes('beta') ? hang() : joined.then(() => green())));
  const spool = await startSpool({ model, files: notes });
  const [first, second] = await Promise.all([startVerifying(spool), startVerifying(spool)]);
  const read = async ({ id }: { id: string }) => only(await spool.api(`GET /v1/verifications/${id}`));
  await eventually(async () =>
    expect([(await read(first)).source, (await read(second)).source].sort()).toEqual(['executed', 'joined']),
  );
  const [payer, joiner] = (await read(first)).source === 'executed' ? [first, second] : [second, first];

  expect(await spool.api(`POST /v1/verifications/${payer.id}/cancel`)).toMatchObject({ status: 'CANCELLED' });
  joined.open();
  expect(outcomes(await settled(spool, joiner))).toEqual({ 'notes/review': 'GREEN joined' });
  expect(model.requests).toHaveLength(1);

  writeFiles(spool.workspace, { 'notes/a.md': 'beta\n' });
  const { child, result } = spool.spawnCli(['verify']);
  await model.received(2);
  child.kill('SIGINT');
  expect(await result).toMatchObject({ code: 130, stderr: expect.stringContaining('Cancelled') });
  await eventually(async () => expect(await spool.api('GET /v1/runs?open=true')).toMatchObject({ items: [] }));
});

test('a small change is re-reviewed from its diff, and findings keep their ids', async () => {
  let next = red(finding('notes/a.md', 500), finding('notes/a.md', 900, { title: 'A typo' }));
  const model = await fakeModel(() => next);
  let text = numbered(2000);
  const spool = await startSpool({ model, files: { ...notes, 'notes/a.md': text } });
  const edit = async (changed: string, more = {}) => {
    text = changed;
    writeFiles(spool.workspace, { 'notes/a.md': text });
    return only(await verify(spool, more));
  };
  const first = only(await verify(spool));
  const [total, typo] = first.findings.map(({ id }) => id);

  next = answer({
    verdict: 'RED',
    findings: [finding('notes/a.md', 900, { id: typo, title: 'Reworded' })],
    fixed: [total],
  });
  const second = await edit(text.replace('line 500 ', 'fixed 500 '));
  expect(second).toMatchObject({ incremental: true, findings: [{ id: typo }], fixed: [{ id: total }] });
  expect(model.requests[1]?.lastUserText).toMatch(/A typo[\s\S]*500\t\+fixed 500/);
  expect(second.usage.inputTokens).toBeLessThan(first.usage.inputTokens / 5);

  for (const silent of [answer({ verdict: 'GREEN', fixed: [] }), green(), red(finding('notes/a.md', 1))]) {
    next = silent;
    expect((await edit(`${text}more\n`)).error?.message).toContain(`these are not: ${typo}`);
  }
  next = green();
  const rewritten = await edit(text.replace('line 900 ', 'fixed 900 '));
  expect(rewritten, 'the diff shows what became of its line').toMatchObject({ status: 'GREEN', fixed: [{ id: typo }] });
  const chain = [];
  for (let round = 0; round < 4; round++) chain.push((await edit(`${text}more\n`)).incremental);
  expect(chain).toEqual([true, true, true, false]);
  expect((await edit(`${text}more\n`, { config: { effort: 'high' } })).incremental).toBe(false);
  expect((await edit(numbered(2000, 'row'), { config: { effort: 'high' } })).incremental).toBe(false);
});

test('a dismissed finding stays dismissed when lines are added above it, and no reviewer hears of it', async () => {
  const model = await fakeModel(findBugs);
  const toml = `${declaring({ after: { review: agent('Uses {all}.') } })}\n[artifacts.all]\npath = "."\n[artifacts.all.evals.review]\nkind = "agent"\ninstruction = "Look."\n`;
  const files = {
    'a.md': 'one\nBUG\n',
    'after/b.md': 'b',
    'spool.toml': toml,
    'spool.dismissed.toml': '\uFEFF# Ours\r\n',
  };
  const spool = await startSpool({ model, files });
  const before = await verify(spool);
  expect(outcomes(before)).toEqual({ 'all/review': 'RED executed', 'after/review': 'BLOCKED' });
  const id = before.checks[0]?.findings[0]?.id ?? '';

  expect((await spool.cli(['dismiss', id.slice(0, 6), '--reason', 'Café "policy"'])).code).toBe(0);
  expect(readFileSync(join(spool.workspace, 'spool.dismissed.toml'), 'utf8')).toMatch(
    /^\uFEFF# Ours\r\n([^\n]*\r\n)+$/,
  );
  const dismissed = { id, blocking: false, dismissed: { reason: 'Café "policy"' } };
  expect((await verify(spool, { select: ['all'] })).checks).toMatchObject([
    { status: 'GREEN', verdict: 'RED', source: 'reused', findings: [dismissed] },
  ]);
  expect(await spool.api(`GET /v1/findings?workspace=${spool.workspace}`)).toMatchObject({ items: [] });

  writeFiles(spool.workspace, { 'a.md': 'new\nlines\none\nBUG\n' });
  const moved = await verify(spool, { select: ['all'], force: true });
  expect(moved).toMatchObject({ status: 'GREEN', checks: [{ findings: [{ ...dismissed, line: 4 }] }] });
  writeFiles(spool.workspace, { 'a.md': 'new\nlines\none\nBUG\nanother BUG\n' });
  expect(only(await verify(spool, { select: ['all'] })).findings.map(({ blocking }) => blocking)).toEqual([
    false,
    true,
  ]);
  expect(model.requests.map(({ raw }) => raw).join()).not.toMatch(/Café|dismissed/);
});

test('no verdict is given until every line that did not fit has been read', async () => {
  const read = (more: object) => callTool('read', { path: './notes/big.md', ...more });
  const longLine = [read({ offset: 501 }), read({ offset: 501, column: 2001 })];
  const model = await fakeModel([
    ...[callTool('list', {}), green(), read({ limit: 5 }), red(finding('notes/a.md'))],
    ...[read({ limit: 250 }), read({ offset: 251 }), green(), ...longLine, green()],
  ]);
  const files = { ...notes, 'notes/big.md': numbered(500) + 'x'.repeat(3000), 'notes/logo.png': '\0'.repeat(99_999) };
  const spool = await startSpool({ model, files, config: { context_window: 16_000 } });

  expect(only(await verify(spool)).error?.message).toContain('notes/big.md (from line 6)');
  expect(model.requests[0]?.lastUserText).toMatch(/Not shown[\s\S]*notes\/big\.md \(501 lines\)/);
  expect(only(await verify(spool))).toMatchObject({ status: 'GREEN', notes: [expect.stringContaining('logo.png')] });
  expect(model.requests.at(-1)?.notes.at(-1)?.text).toContain('notes/big.md (from line 501, column 2001)');
});

test('what no reviewer could see is ERROR or refused, and costs nothing', async () => {
  const model = await fakeModel([]);
  const toml = declaring({ huge: { review: agent() }, scans: { review: agent() }, mixed: { review: agent() } });
  const files = {
    'huge/a.md': numbered(3000),
    'scans/a.pdf': '%PDF\0',
    'mixed/a.js': '',
    'mixed/b.js': '/* \0 */ BUG',
    'spool.toml': toml,
  };
  const profiles = { blind: { deny_read: ['**/*.md'] } };
  const spool = await startSpool({ model, files, config: { context_window: 16_000, profiles } });

  expect((await verify(spool)).checks.map(({ error }) => error?.message)).toEqual([
    expect.stringContaining('too large for one reviewer'),
    expect.stringContaining('only binary files'),
    expect.stringContaining('NUL byte: mixed/b.js'),
  ]);
  writeFiles(spool.workspace, { 'spool.toml': declaring({ huge: { review: agent('x', { profile: 'blind' }) } }) });
  expect(await spool.cli(['verify'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('artifacts.huge.path'),
  });
});

test('kill -9 in the middle of 20 checks: all finish, and no finished step is asked again', async () => {
  let hangsFrom = 19;
  const model = await fakeModel(({ afterTools }) => {
    if (model.requests.length >= hangsFrom) return hang();
    return afterTools ? green() : callTool('list', {});
  });
  const provider = { api_key_env: 'FAKE_KEY', max_concurrent: 4 };
  const spool = await startSpool({ model, provider, files: many(20) });
  const { result } = spool.spawnCli(['verify', '--json'], { env: { FAKE_KEY: 'a-key-of-the-caller' } });
  await model.received(22);

  hangsFrom = Infinity;
  await spool.kill();

  const { code, stdout } = await result;
  expect([code, JSON.parse(stdout).counts]).toEqual([0, { GREEN: 20 }]);
  expect(model.requests).toHaveLength(40 + 4);
  expect(new Set(model.requests.map(({ raw }) => raw)).size).toBe(40);
});

test('a bad key stops a verification at its first failure, and --max-cost at its limit', async () => {
  let step = fail(401, { error: { code: 'invalid_api_key', message: 'Incorrect API key provided.' } });
  const model = await fakeModel(() => step);
  const spool = await startSpool({ model, provider: { max_concurrent: 1 }, files: many(6) });

  const refused = await verify(spool);
  expect(refused.checks.map(({ error }) => error?.code)).toEqual(Array(6).fill('bad_key'));
  expect(model.requests).toHaveLength(1);

  spool.configure({ model: 'openai/gpt-4o', providers: { openai: { base_url: model.url } } });
  step = green({ usage: { inputTokens: 20_000, outputTokens: 0 } });
  const bounded = await verify(spool, { maxCostUsd: 0.09, env: { OPENAI_API_KEY: 'key' } });
  expect(bounded).toMatchObject({ status: 'ERROR', counts: { GREEN: 2, ERROR: 4 }, usage: { costUsd: 0.1 } });
  expect(bounded.checks.at(-1)?.error?.code).toBe('max_cost_reached');
});

test('reviews that run at once pass --max-cost by one request at most, and it is refused where it cannot bind', async () => {
  // $0.40 a request, which is ten times the usual.
  let usage = { inputTokens: 50_000, outputTokens: 30_000 };
  const model = await fakeModel(({ afterTools }) => (afterTools ? green({ usage }) : callTool('list', {}, { usage })));
  const files = {
    ...many(16),
    ...Object.fromEntries(Array.from({ length: 16 }, (_, n) => [`part${n}/b.txt`, numbered(3000)])),
  };
  const spool = await startSpool({ model, files });
  const unpriced = await spool.cli(['verify', '--max-cost', '2']);
  expect([unpriced.code, unpriced.stderr]).toEqual([2, expect.stringContaining('price of fake/model is unknown')]);
  expect(model.requests).toEqual([]);

  spool.configure({ model: 'openai/gpt-6.2-sol', providers: { openai: { base_url: model.url } } });
  const limited = { maxCostUsd: 2, env: { OPENAI_API_KEY: 'key' } };
  for (const maxCostUsd of [2, 5]) {
    const { usage: spent } = await verify(spool, { ...limited, maxCostUsd, force: true });
    expect(spent.costUsd).toBeGreaterThanOrEqual(maxCostUsd);
    expect(spent.costUsd).toBeLessThan(maxCostUsd + 0.4001);
  }

  usage = { inputTokens: 0, outputTokens: 0 };
  const { checks } = await verify(spool, { ...limited, force: true });
  expect(checks.at(-1)?.error?.message).toContain('did not say what');
});

test('bad declarations are refused with their file and key, before any model call', async () => {
  const model = await fakeModel([]);
  const spool = await startSpool({ model, files: { ...notes, '.gitignore': 'dist', 'dist/a.js': '' } });
  const at = (path: string, more = '') =>
    `[artifacts.notes]\npath = "${path}"\n${more}\n[artifacts.notes.evals.e]\nkind = "human"`;
  const cases = {
    'artifacts: no eval is declared': '',
    'artifacts.notes.evals.e.instruction: there is no artifact "note". Did you mean notes?': declaring({
      notes: { e: agent('See {note}') },
    }),
    'artifacts.notes.evals.e.pass_schema is not a valid JSON Schema': declaring({
      notes: { e: agent('x', { pass_schema: { type: 'objet' } }) },
    }),
    'artifacts.notes.evals.e: there is no profile "fast"': declaring({ notes: { e: agent('x', { profile: 'fast' }) } }),
    'artifacts.notes.evals.e.kind: expected kind': declaring({ notes: { e: { kind: 'robot' } } }),
    'artifacts.notes.path: "nodes" does not exist': at('nodes'),
    'artifacts.notes.path: "../state" is absolute, or outside': at('../state'),
    'artifacts.notes.path: "dist" matches no file': at('dist'),
    'artifacts.notes.path: "notes" has no file that': at('notes', 'include = ["*.txt"]'),
  };
  for (const [message, toml] of Object.entries(cases)) {
    writeFiles(spool.workspace, { 'spool.toml': toml });
    const refusal = await spool.refusal('POST /v1/verifications', { workspace: spool.workspace });
    expect(refusal.message).toContain(`spool.toml: ${message}`);
  }
  writeFiles(spool.workspace, notes);
  expect(await spool.cli(['verify', 'nots'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Did you mean notes?'),
  });
  expect(existsSync(join(spool.workspace, 'spool.dismissed.toml'))).toBe(false);
});

test('a review that its server cut short, or that spent its budget, is ERROR', async () => {
  let step = green({ usage: { inputTokens: 2048 } });
  const model = await fakeModel(() => step);
  const spool = await startSpool({ model, wire: 'chat', files: { ...notes, 'notes/a.md': numbered(2000) } });
  expect(only(await verify(spool)).error?.message).toContain('has not seen all of it');

  step = callTool('list', {});
  writeFiles(spool.workspace, {
    'spool.toml': declaring({ notes: { review: agent('x', { budget: { max_steps: 1 } }) } }),
  });
  expect(only(await verify(spool)).error).toMatchObject({ code: 'budget_exceeded' });
});

// Linux counts the bytes that a process and its children have read.
test.skipIf(!existsSync('/proc/self/io'))(
  'with nothing changed, 200 evals over 10,000 files read no content',
  async () => {
    const content = numbered(50);
    const bulk = Array.from({ length: 10_000 }, (_, index) => [`part${index % 200}/${index}.txt`, content]);
    const model = await fakeModel(() => green());
    const spool = await startSpool({ model, files: { ...many(200), ...Object.fromEntries(bulk) } });
    const bytesRead = () => Number(readFileSync(`/proc/${spool.daemon.pid}/io`, 'utf8').match(/rchar: (\d+)/)?.[1]);
    await verify(spool, { select: ['part0'] });

    await eventually(async () => {
      const before = bytesRead();
      expect((await verify(spool, { reuseOnly: true })).counts).toEqual({ GREEN: 1, UNREVIEWED: 199 });
      expect(bytesRead() - before).toBeLessThan((10_000 * content.length) / 10);
    });
  },
);
