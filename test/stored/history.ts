// What the people behind a fixture did, all of it through the real daemon and the real team store.
import { hash } from 'node:crypto';
import { expect } from 'vitest';
import type { Session } from '../../server/contract/sessions.ts';
import type { FakeIssuer } from '../support/fake-issuer.ts';
import {
  callTool,
  callTools,
  type FakeModel,
  fail,
  type ModelRequest,
  type Step,
  say,
  wireNames,
} from '../support/fake-model.ts';
import { writeFiles } from '../support/files.ts';
import { asksForSummary } from '../support/long-task.ts';
import { png } from '../support/png.ts';
import { agent, declaring, findBugs, review, verify } from '../support/reviews.ts';
import { eventually, type TestSpool } from '../support/spool.ts';
import { callStore, type TestTeam, verdictOn } from '../support/team.ts';
import { type Contents, makeChange, workspaces } from './project.ts';

const workspace = workspaces.main;

export function reply(request: ModelRequest): Step {
  const { afterTools, lastUserText, tools, model } = request;
  if (model === 'busy') return fail(429, { error: { message: 'Slow down.' } }, { 'retry-after': '3000' });
  if (!tools.includes('shell')) {
    if (lastUserText.includes('aardvark') && !afterTools) return callTool('grep', { pattern: 'aardvark' });
    return lastUserText.includes('Why?') ? say('Because.') : findBugs(request);
  }
  if (asksForSummary(request)) return say('A summary.');
  if (afterTools) return say(`Done with ${lastUserText}, café`, { reasoning: 'That went well.' });
  if (/^(git|seq|sleep) /.test(lastUserText))
    return callTool('shell', { command: lastUserText, outside_sandbox: true });
  if (lastUserText === 'delegate') return callTool('agent', { task: 'help' });
  if (lastUserText === 'change') return callTool('write', { path: 'made.txt', content: 'Only a snapshot has this.' });
  const calls = [
    { name: 'read', arguments: { path: 'good/a.txt' } },
    { name: 'plan', arguments: { items: [{ text: 'Read', status: 'done' }] } },
  ];
  return callTools(calls, { reasoning: 'Look first.' });
}

export async function converseAndVerify(spool: TestSpool, model: FakeModel) {
  const create = (config = {}) => spool.createSession(config, { workspace });
  const chore = ({ id }: Session, name: string, body = {}) =>
    spool.api(`POST /v1/sessions/${id}/${name}?wait=true`, body);
  const prefixes: Contents['prefixes'] = [];
  const lastAsk = async (session: { id: string }, input: Parameters<typeof spool.ask>[1], more = {}) => {
    expect((await spool.ask(session, input, more)).status).toBe('done');
    const stem = model.last.raw.slice(0, -2);
    prefixes.push({ sessionId: session.id, length: stem.length, sha256: hash('sha256', stem) });
  };

  for (const wire of wireNames)
    await lastAsk(await create({ model: `${wire}/m` }), [
      { type: 'text', text: 'aardvark' },
      { type: 'image', data: png() },
    ]);
  const long = await create();
  await spool.ask(long, 'delegate');
  await spool.ask(long, 'change');
  await spool.api(`POST /v1/sessions/${long.id}/undo`, {});
  const fork = await spool.api<Session>(`POST /v1/sessions/${long.id}/fork`, {});
  await chore(fork, 'reset');
  await lastAsk(fork, 'after a reset');
  await chore(long, 'compact');
  await chore(long, 'exclude', { seq: (await spool.eventsOfType(long, 'tool_result')).at(-1)?.seq });
  await lastAsk(long, 'after a switch', { config: { model: 'messages/m' } });

  const { checks } = await verify(spool, { workspace });
  await spool.api(`POST /v1/checks/${checks.find(({ status }) => status === 'WAITING')?.id}/signoff`, {
    verdict: 'GREEN',
  });
  await lastAsk({ id: checks.find(({ status }) => status === 'RED')?.sessionId ?? '' }, 'Why?');
  makeChange(workspaces.change, 'As it was.');
  await review(spool, { workspace: workspaces.change });
  return { prefixes, undoneSessionId: long.id };
}

/** Returns each owner's token. The store is down at the end, so that the outbox is not empty. */
export async function shareWithTeam(spool: TestSpool, team: TestTeam, store: Awaited<ReturnType<TestTeam['serve']>>) {
  const tokens = {
    ada: await team.token('ada', 'read,publish,human'),
    ci: await team.token('ci'),
    gate: await team.token('gate', 'read'),
    gone: await team.token('gone'),
  };
  await callStore(`${store.url}/v1/records`, tokens.gone, { records: [verdictOn('left behind')] });
  await team.tokens('revoke', 'gone');
  for (const workspace of [workspaces.main, workspaces.change]) {
    await spool.api('POST /v1/team/login', { workspace, url: store.url, token: tokens.ada });
    await spool.api('POST /v1/team/push', { workspace });
    await spool.api('POST /v1/team/logout', { workspace });
  }

  // In a workspace of its own, since a command's verdict does not carry over to another machine.
  const workspace = workspaces.other;
  const evals = { lint: { kind: 'command', command: ['cp', 'notes/a.txt', 'notes/a.log'] }, review: agent() };
  const declared = `model = "responses/m"\n${declaring({ notes: evals })}`;
  writeFiles(workspace, { 'spool.toml': declared, '.gitignore': '*.log', 'notes/a.log': '', 'notes/a.txt': 'BUG' });
  await spool.api('POST /v1/team/login', { workspace, url: store.url, token: tokens.ci });
  await verify(spool, { workspace });
  await spool.api('POST /v1/team/push', { workspace });
  await store.kill();
  await spool.api('POST /v1/fixes?wait=true', { workspace, trust: true });
  writeFiles(workspace, { 'notes/a.txt': 'Mended' });
  await verify(spool, { workspace });
  return tokens;
}

export async function logIn(spool: TestSpool, issuer: FakeIssuer) {
  await spool.cli(['auth', 'login', 'chat'], { stdin: 'not-a-key' });
  const { url } = await spool.api<{ url: string }>('POST /v1/auth/chatgpt/sign-in', { env: spool.env });
  await fetch(issuer.consent(url));

  const [, code] = (await spool.api<{ url: string }>('POST /v1/web/links')).url.split('login=');
  const { token } = await spool.api<{ token: string }>('POST /v1/web/login', { code });
  await spool.api('POST /v1/web/logout', undefined, { authorization: `Bearer ${token}` });
  return { hostId: issuer.authorizations[0].ext_agent_host_id, loggedOutPageId: token.split('.')[0] };
}

export async function leaveUnfinished(spool: TestSpool) {
  const create = (config = {}) => spool.createSession(config, { workspace });
  const moved = await create();
  await spool.ask(moved, 'change');
  await spool.api(`POST /v1/sessions/${moved.id}/undo`, {});
  await spool.api(`POST /v1/sessions/${moved.id}/move`, { workspace: workspaces.other });

  const asking = await create();
  const ruled = await spool.ask(asking, 'git --version');
  await spool.api(`POST /v1/approvals/${ruled.waitingFor?.approvalId}`, { decision: 'always' });
  await spool.wait(ruled);
  const approvalId = (await spool.ask(asking, 'git help')).waitingFor?.approvalId ?? '';
  const queuedRunId = (await spool.send(asking, 'git --version')).id;

  const limited = await create({ model: 'limited/busy', permissions: 'full-access' });
  const paused = await spool.send(limited, 'echo $GREETING', { env: { GREETING: 'Hello from the caller' } });
  await eventually(async () => expect((await spool.run(paused)).waitingFor?.reason).toBe('retry'));

  // The window is small, so that little output is too long for it.
  const printing = await create({ permissions: 'full-access', context_window: 16_000 });
  await spool.ask(printing, 'seq -s, 4000');
  const [, id] = JSON.stringify(await spool.events(printing)).match(/id=\\"(\w+)/) ?? expect.fail('none was left out');
  const cutRunId = (await spool.send(await create({ permissions: 'full-access' }), 'sleep 60')).id;
  return { approvalId, queuedRunId, pausedRunId: paused.id, cutRunId, output: { sessionId: printing.id, id } };
}
