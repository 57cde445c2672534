import { hash } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import type { Session } from '../../server/contract/sessions.ts';
import { callTool, callTools, fakeModel, say, wireNames } from '../support/fake-model.ts';
import { writeFiles } from '../support/files.ts';
import { asksForSummary } from '../support/long-task.ts';
import { png } from '../support/png.ts';
import { agent, declaring, findBugs, verify } from '../support/reviews.ts';
import { eventually, startSpool, type TestSpool } from '../support/spool.ts';
import { TestTeam } from '../support/team.ts';
import { type Contents, files } from './project.ts';

// It stands in the prefixes, so it is the same on any machine.
const workspace = '/tmp/spool-fixture';

function dump(db: Database.Database): string {
  const objects = db
    .prepare(
      "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'event_words_*'",
    )
    .all() as Record<string, string>[];
  const literal = (value: unknown): string => {
    if (!Buffer.isBuffer(value)) return typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : `${value}`;
    return value.includes(0) ? `x'${value.toString('hex')}'` : `CAST(${literal(value.toString())} AS BLOB)`;
  };
  const rowsOf = (table: string) => db.prepare(`SELECT * FROM ${table}`).raw().safeIntegers().all() as unknown[][];
  const tables = objects.filter(({ type }) => type === 'table');
  return [
    `PRAGMA user_version = ${db.pragma('user_version', { simple: true })}`,
    ...tables.map(({ sql }) => sql),
    ...tables.flatMap(({ name = '' }) =>
      name === 'event_words' ? [] : rowsOf(name).map((row) => `INSERT INTO ${name} VALUES (${row.map(literal)})`),
    ),
    '-- The search index is not dumped, so it starts over.\nUPDATE search_progress SET event_id = 0',
    ...objects.filter(({ type }) => type !== 'table').map(({ sql }) => sql),
  ]
    .map((statement) => `${statement};\n`)
    .join('');
}

/** In a workspace of its own, since a command's verdict and a team's store do not carry over to another machine. */
async function useCommandsFixesAndTeam(spool: TestSpool, workspace: string): Promise<void> {
  const evals = { lint: { kind: 'command', command: ['git', '--version'] }, review: agent() };
  const declared = `model = "responses/m"\n${declaring({ notes: evals })}`;
  writeFiles(workspace, { 'spool.toml': declared, '.gitignore': '*.log', 'notes/a.log': '', 'notes/a.txt': 'BUG' });
  const team = await TestTeam.create();
  const store = await team.serve();
  await spool.cli(['team', 'login', store.url], { cwd: workspace, stdin: await team.token('ci') });
  await verify(spool, { workspace });
  await eventually(async () => expect(await team.dump()).toContain('RED'));
  await store.kill();
  await spool.api('POST /v1/fixes?wait=true', { workspace, trust: true });
  writeFiles(workspace, { 'notes/a.txt': 'Mended' });
  await verify(spool, { workspace });
}

// Run once for each new format, with WRITE_FIXTURE=1. The files of a released format are never written again.
test.runIf(process.env.WRITE_FIXTURE)('writes a state folder with one of everything', async () => {
  const model = await fakeModel(
    (request) => {
      const { afterTools, lastUserText, tools } = request;
      if (!tools.includes('shell')) return lastUserText.includes('Why?') ? say('Because.') : findBugs(request);
      if (asksForSummary(request)) return say('A summary.');
      if (afterTools) return say(`Done with ${lastUserText}, café`, { reasoning: 'That went well.' });
      if (lastUserText.startsWith('git')) return callTool('shell', { command: lastUserText, outside_sandbox: true });
      if (lastUserText === 'delegate') return callTool('agent', { task: 'help' });
      if (lastUserText === 'change') return callTool('write', { path: 'made.txt', content: 'x' });
      const plan = { items: [{ text: 'Read', status: 'done' }] };
      return callTools(
        [
          { name: 'read', arguments: { path: 'good/a.txt' } },
          { name: 'plan', arguments: plan },
        ],
        { reasoning: 'Look first.' },
      );
    },
    { prefixBreaks: Infinity },
  );
  const providers = Object.fromEntries(wireNames.map((wire) => [wire, { wire, base_url: model.url }]));
  const spool = await startSpool({ model, config: { providers, instructions: 'Be brief.' } });
  onTestFinished(() => rmSync(workspace, { recursive: true }));
  writeFiles(workspace, files);
  await spool.cli(['trust'], { cwd: workspace });
  const create = (config = {}) => spool.createSession(config, { workspace });
  const chore = ({ id }: Session, name: string, body = {}) =>
    spool.api(`POST /v1/sessions/${id}/${name}?wait=true`, body);
  const prefixes: Contents['prefixes'] = [];
  const lastAsk = async (session: { id: string }, input: Parameters<typeof spool.ask>[1], more = {}) => {
    expect((await spool.ask(session, input, more)).status).toBe('done');
    const stem = model.requests.at(-1)?.raw.slice(0, -2) ?? '';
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

  const elsewhere = `${workspace}-other`;
  onTestFinished(() => rmSync(elsewhere, { recursive: true }));
  await useCommandsFixesAndTeam(spool, elsewhere);
  const moved = await create();
  await spool.ask(moved, 'change');
  await spool.api(`POST /v1/sessions/${moved.id}/undo`, {});
  await spool.api(`POST /v1/sessions/${moved.id}/move`, { workspace: elsewhere });

  const asking = await create();
  const ruled = await spool.ask(asking, 'git --version');
  await spool.api(`POST /v1/approvals/${ruled.waitingFor?.approvalId}`, { decision: 'always' });
  await spool.wait(ruled);
  const approvalId = (await spool.ask(asking, 'git help')).waitingFor?.approvalId ?? '';
  const queuedRunId = (await spool.send(asking, 'git --version')).id;

  await spool.kill('SIGTERM');
  const db = new Database(join(spool.home, 'spool.db'));
  const counts = db
    .prepare('SELECT id, coalesce((SELECT max(seq) FROM events WHERE log_id = sessions.id), 0) FROM sessions')
    .raw()
    .all();
  const contents: Contents = {
    workspace,
    sessions: Object.fromEntries(counts as [string, number][]),
    prefixes,
    approvalId,
    queuedRunId,
  };
  const name = join(import.meta.dirname, `format-${db.pragma('user_version', { simple: true })}`);
  writeFileSync(`${name}.sql`, dump(db).replace(new RegExp(`[\\w.-]+@${hostname()}/`, 'g'), 'user@host/'));
  writeFileSync(`${name}.json`, `${JSON.stringify(contents, null, 2)}\n`);
  db.close();
});
