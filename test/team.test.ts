import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { JsonObject } from '../server/contract/common.ts';
import type { Verification } from '../server/contract/reviews.ts';
import type { TeamStatus } from '../server/contract/team.ts';
import { callTool, type FakeModel, fakeModel } from './support/fake-model.ts';
import { type Files, scratchFolder, writeFiles } from './support/files.ts';
import { git, initRepository } from './support/git.ts';
import { finding, green, only, red, review, verify } from './support/reviews.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';
import { callStore, TestTeam, verdictOn } from './support/team.ts';

const MARKER = 'planted-7f3a9c';
const vague = finding('notes/a.md');

const agentEval = (name: string) =>
  `[artifacts.notes.evals.${name}]\nkind = "agent"\ninstruction = "Check {notes} for ${name}. ${MARKER}"\n`;

const project = (...evals: string[]): Files => ({
  'notes/a.md': `${MARKER}\n`,
  'spool.toml': `model = "fake/model"\n[artifacts.notes]\npath = "notes"\n${evals.join('')}`,
});

const member = (model: FakeModel, files: Files) => startSpool({ model, files });

/** With empty workspaces, and not yet logged in. */
async function teamOfTwo(model: FakeModel) {
  const team = await TestTeam.create();
  const [{ url }, token, ada, bob] = await Promise.all([
    team.serve(),
    team.token('ada'),
    member(model, {}),
    member(model, {}),
  ]);
  return { team, url, token, ada, bob };
}

const login = ({ workspace }: TestSpool, url: string, token: string) => ({ workspace, url, token });

const statusOf = (spool: TestSpool) => spool.api<TeamStatus>('POST /v1/team/status', { workspace: spool.workspace });

/** Stands between a daemon and its store. Where `answer` gives nothing, it hangs up. */
async function between(answer: (request: IncomingMessage, body: unknown) => Promise<{ status: number } | undefined>) {
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const reply = await answer(request, body ? JSON.parse(body) : undefined).catch(() => undefined);
    if (reply) response.writeHead(reply.status).end(JSON.stringify(reply));
    else response.destroy();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test('a second clone gets every verdict with no provider call, and the store gets nothing else', async () => {
  const model = await fakeModel(({ afterTools, raw }) =>
    afterTools
      ? { ...(raw.includes('for clarity') ? red(vague) : green()), reasoning: MARKER }
      : callTool('read', { path: 'notes/a.md' }, { reasoning: MARKER }),
  );
  const files = {
    ...project(
      agentEval('clarity'),
      agentEval('spelling'),
      '[artifacts.notes.evals.lint]\nkind = "command"\ncommand = ["cat", "notes/a.md"]\n',
    ),
  };
  const team = await TestTeam.create();
  const [store, adaToken, ciToken, ada, ci] = await Promise.all([
    team.serve(),
    team.token('ada'),
    team.token('ci', 'read'),
    member(model, files),
    startSpool({ model, files, provider: { api_key_env: 'NOT_SET' } }),
  ]);
  expect((await ada.cli(['team', 'login', store.url], { stdin: `${adaToken}\r\n` })).stdout).toContain(
    'ada (read, publish)',
  );
  expect(statSync(join(ada.home, 'team.json')).mode & 0o777).toBe(0o600);
  const paid = await verify(ada);
  const calls = model.requests.length;

  const env = { SPOOL_TEAM_URL: store.url, SPOOL_TEAM_TOKEN: ciToken };
  const gate = await ci.cli(['verify', '--reuse-only', '--json'], { env });

  const shared: Verification = JSON.parse(gate.stdout);
  const gist = ({ checks }: Verification) =>
    checks.map(({ key, status, findings, reference }) => ({ key, status, findings, reference }));
  expect([gate.code, model.requests.length]).toEqual([1, calls]);
  expect(gist(shared)).toEqual(gist(paid));
  expect(shared.checks).toMatchObject(Array(3).fill({ source: 'team', origin: { publisher: 'ada' }, sessionId: null }));
  const dump = await team.dump();
  expect(dump).toContain(vague.detail);
  expect(dump).not.toContain(MARKER);
  for (const name of readdirSync(ci.home).filter((name) => /\.(json|db)/.test(name))) {
    expect(readFileSync(join(ci.home, name), 'latin1')).not.toContain(ciToken);
  }

  const reviewed = shared.checks.find(({ kind }) => kind === 'agent')?.id;
  expect((await ci.refusal(`GET /v1/sessions/${reviewed}`)).message).toContain('lives in');
  expect((await ci.refusal(`POST /v1/sessions/${reviewed}/runs`, { input: 'Why?' })).message).toContain('lives in');

  await store.kill();
  await ci.killAndRestart();
  const offline = await verify(ci, { env });
  expect(offline.warnings).toEqual([expect.stringContaining('cannot be reached')]);
  expect(offline.checks).toMatchObject(Array(3).fill({ source: 'team', origin: { publisher: 'ada' } }));
  expect(model.requests).toHaveLength(calls);
});

test('where two disagree RED stands, until a forced review supersedes it or a purge removes it', async () => {
  const model = await fakeModel([green(), red(vague), green()]);
  const files = project(agentEval('clarity'));
  const team = await TestTeam.create();
  const [{ url }, adaToken, bobToken, ada, bob] = await Promise.all([
    team.serve(),
    team.token('ada'),
    team.token('bob'),
    member(model, files),
    member(model, files),
  ]);
  await verify(ada);
  await verify(bob);
  await ada.api('POST /v1/team/login', login(ada, url, adaToken));
  await bob.api('POST /v1/team/login', login(bob, url, bobToken));
  expect((await bob.cli(['team', 'push'])).stdout).toContain('Published 1 verdict');

  const [disputed] = (await verify(ada)).checks;
  expect(disputed).toMatchObject({ status: 'RED', source: 'team' });
  expect(disputed?.notes.join()).toContain('RED from bob, GREEN from you');

  await verify(ada, { force: true });
  const [settled] = (await verify(bob)).checks;
  expect(settled).toMatchObject({ status: 'GREEN', source: 'team', origin: { publisher: 'ada' } });
  expect(settled?.notes.join()).not.toContain('disagree');

  await team.tokens('revoke', 'ada', '--purge');
  expect((await verify(bob)).checks).toMatchObject([{ status: 'RED', source: 'reused' }]);
  writeFiles(ada.workspace, { 'notes/b.md': 'New.' });
  const rejected = await ada.cli(['verify']);
  expect([rejected.code, rejected.stderr]).toEqual([2, expect.stringContaining('rejected the token')]);
  expect(model.requests).toHaveLength(3);
});

test("a push shares what was reviewed in another clone, and a teammate's RED is not escaped by an edit elsewhere", async () => {
  const model = await fakeModel([green(), red(vague)]);
  const { url, token, ada, bob } = await teamOfTwo(model);
  const clone = scratchFolder();
  for (const folder of [clone, ada.workspace, bob.workspace]) {
    writeFiles(initRepository(folder, { 'other.txt': '' }), { 'notes/a.md': 'New.' });
  }
  await review(ada, { workspace: clone });
  await review(ada);
  await review(bob);
  for (const spool of [ada, bob]) {
    await spool.api('POST /v1/team/login', login(spool, url, token));
    expect((await spool.cli(['team', 'push'])).stdout).toContain('Published 1 verdict');
  }
  expect((await review(ada)).checks).toMatchObject([{ status: 'RED', source: 'team' }]);

  writeFiles(ada.workspace, { 'other.txt': 'Edited.' });
  git(ada.workspace, 'commit', '-m', 'Change', 'other.txt');
  expect((await review(ada)).checks).toMatchObject([{ status: 'RED', source: 'team' }]);
});

test("a teammate's verdict on a part carries over while its reviewer's lookups hold, which the store cannot read", async () => {
  const model = await fakeModel(({ afterTools }) => (afterTools ? green() : callTool('grep', { pattern: MARKER })));
  const { team, url, token, ada, bob } = await teamOfTwo(model);
  for (const spool of [ada, bob]) {
    writeFiles(initRepository(spool.workspace, { 'other.txt': '' }), { 'notes/a.md': MARKER });
    await spool.api('POST /v1/team/login', login(spool, url, token));
  }
  const sourceAfter = async (text: string) => {
    writeFiles(bob.workspace, { 'other.txt': text });
    git(bob.workspace, 'commit', '-m', 'Change', 'other.txt');
    return only(await review(bob)).source;
  };
  await review(ada);

  expect(await sourceAfter('Unrelated.')).toBe('team');
  expect(await sourceAfter(`Calls ${MARKER}.`)).toBe('executed');
  expect(await team.dump()).not.toContain(MARKER);
});

test("a teammate's result must match the eval's schema", async () => {
  const files = project(`${agentEval('clarity')}pass_schema = { type = "object", required = ["covered"] }\n`);
  const team = await TestTeam.create();
  const [{ url }, token, ada] = await Promise.all([
    team.serve(),
    team.token('bob'),
    member(await fakeModel([]), files),
  ]);
  await ada.api('POST /v1/team/login', login(ada, url, token));
  const { key } = only(await verify(ada, { dryRun: true }));
  const given = async (result: JsonObject) => {
    await callStore(`${url}/v1/records`, token, { records: [verdictOn('', { key, result })] });
    return only(await verify(ada, { reuseOnly: true }));
  };

  expect(await given({ verdict: 'GREEN' })).toMatchObject({
    status: 'UNREVIEWED',
    notes: expect.arrayContaining([expect.stringContaining('Ignored a verdict from bob')]),
  });
  expect(await given({ verdict: 'GREEN', covered: [] })).toMatchObject({ status: 'GREEN', source: 'team' });
});

test('a sign-off is shared only by a token with the scope human, and no other record stands in for it', async () => {
  const model = await fakeModel([]);
  const files = project('[artifacts.notes.evals.legal]\nkind = "human"\ninstruction = "Approve it."\n');
  const team = await TestTeam.create();
  const [{ url }, plain, human, ada, bob] = await Promise.all([
    team.serve(),
    team.token('bob'),
    team.token('ada', 'read,human'),
    member(model, files),
    member(model, files),
  ]);
  await ada.api('POST /v1/team/login', login(ada, url, plain));
  await bob.api('POST /v1/team/login', login(bob, url, plain));
  const [waiting] = (await verify(ada)).checks;
  await ada.api(`POST /v1/checks/${waiting?.id}/signoff`, { verdict: 'GREEN' });
  await callStore(`${url}/v1/records`, plain, { records: [verdictOn('', { key: waiting?.key, kind: 'command' })] });

  await eventually(async () =>
    expect((await statusOf(ada)).refused).toEqual([{ count: 1, reason: 'The token lacks the scope human.' }]),
  );
  expect((await verify(bob, { reuseOnly: true })).status).not.toBe('GREEN');

  await ada.api('POST /v1/team/login', login(ada, url, human));
  await eventually(async () => expect(await statusOf(ada)).toMatchObject({ waiting: 0, refused: [] }));
  expect((await verify(bob)).checks).toMatchObject([{ status: 'GREEN', source: 'team', origin: { publisher: 'ada' } }]);
});

test('every record arrives once, though a replica, PostgreSQL and the daemon all die while it is published', async () => {
  const model = await fakeModel(() => green());
  const files = project(...Array.from({ length: 20 }, (_, index) => agentEval(`rule${index}`)));
  const team = await TestTeam.create();
  const [first, second, token, ada] = await Promise.all([
    team.serve(),
    team.serve(),
    team.token('ada'),
    member(model, files),
  ]);
  let publications = 0;
  let isOpen = false;
  const url = await between(async ({ url: path }, body) => {
    const forward = (replica: { url: string }) => callStore(replica.url + path, token, body);
    if (path !== '/v1/records') return forward(second);
    switch (++publications) {
      case 1:
        // Stored, but the daemon never hears of it.
        await forward(first).then(first.kill);
        return undefined;
      case 2:
        await Promise.allSettled([forward(second), team.database.stop()]);
        await team.database.start();
        return undefined;
      default:
        return isOpen ? forward(second) : undefined;
    }
  });
  await ada.api('POST /v1/team/login', login(ada, url, token));

  const { status, checks, warnings } = await verify(ada);
  await eventually(() => expect(publications).toBeGreaterThan(2));
  await ada.kill();
  isOpen = true;
  await ada.start();

  expect([status, warnings]).toEqual(['GREEN', [expect.stringContaining('not yet in the team store')]]);
  await eventually(async () => expect(await statusOf(ada)).toMatchObject({ waiting: 0, kept: 20 }));
  const stored = await team.query('SELECT key FROM records ORDER BY key');
  expect(stored.map(({ key }) => key)).toEqual(checks.map(({ key }) => key).sort());
});

test('one lookup covers a verification, what is invalid in its answer is ignored, and silence costs a short wait', async () => {
  const model = await fakeModel(() => green());
  const ada = await member(model, project(agentEval('one'), agentEval('two')));
  const lookups: string[][] = [];
  const url = await between(async ({ url: path }, body) => {
    if (path !== '/v1/lookup') return { status: 200, publisher: 'ada', added: 0, refused: [] };
    const { keys } = body as { keys: string[] };
    if (lookups.push(keys) > 1) return new Promise(() => {});
    const records = [
      { ...verdictOn('', { key: keys[0] }), usage: 'free' },
      verdictOn('', { key: keys[1], findings: [{ ...vague, id: 'f', priority: 'P0' }] }),
      verdictOn('', { key: keys[1], findings: [{ ...vague, id: 'f', priority: 'P3', path: '../outside' }] }),
      verdictOn('a key that nobody asked about'),
    ];
    return { status: 200, records: records.map((record) => ({ ...record, publisher: 'eve' })) };
  });
  const env = { SPOOL_TEAM_URL: url, SPOOL_TEAM_TOKEN: 'token' };

  const distrustful = await verify(ada, { env, reuseOnly: true });
  expect(lookups).toEqual([distrustful.checks.map(({ key }) => key)]);
  expect(distrustful.checks).toMatchObject([{ status: 'UNREVIEWED' }, { status: 'UNREVIEWED' }]);
  expect(distrustful.warnings).toEqual([expect.stringContaining('ignored: 2')]);

  const alone = await verify(ada, { env });
  expect(alone.checks).toMatchObject(Array(2).fill({ status: 'GREEN', source: 'executed' }));
  expect(alone.warnings[0]).toContain('no answer in 3 s');
});

test('a login is for one workspace and a safe address, and a gate with no model says so', async () => {
  const spool = await startSpool({
    files: { 'notes/a.md': '', 'spool.toml': `[artifacts.notes]\npath = "notes"\n${agentEval('one')}` },
  });
  const asked: unknown[] = [];
  const url = await between(async ({ url: path }) => ({
    status: 200,
    name: `ada${asked.push(path)}`,
    scopes: ['read'],
  }));

  // On Linux this address reaches this machine, but it is not one of loopback's.
  const unsafe = await spool.refusal('POST /v1/team/login', login(spool, url.replace('127.0.0.1', '0.0.0.0'), 'token'));
  expect(unsafe.message).toContain('HTTPS');
  expect(asked).toEqual([]);

  await spool.api('POST /v1/team/login', { workspace: spool.root, url: `${url}/`, token: 'token' });
  expect(await statusOf(spool)).toMatchObject({ url: null, source: null });
  expect((await spool.refusal('POST /v1/team/push', { workspace: spool.workspace })).code).toBe('no_team');
  const noToken = await spool.refusal('POST /v1/team/status', {
    workspace: spool.workspace,
    env: { SPOOL_TEAM_URL: url },
  });
  expect(noToken.message).toContain('SPOOL_TEAM_TOKEN');
  expect(await spool.api('POST /v1/team/logout', { workspace: spool.root })).toMatchObject({ url });
  expect(readFileSync(join(spool.home, 'team.json'), 'utf8')).not.toContain('token');

  const gate = await spool.cli(['verify', '--reuse-only']);
  expect([gate.code, gate.stderr]).toEqual([2, expect.stringMatching(/model/)]);
});
