import { hash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { endTree, type Tree } from '../../server/workspace/processes/process-tree.ts';
import { fakeIssuer } from '../support/fake-issuer.ts';
import { fakeModel, onEveryWire } from '../support/fake-model.ts';
import { writeFiles } from '../support/files.ts';
import { eventually, startSpool } from '../support/spool.ts';
import { TestTeam } from '../support/team.ts';
import { dumpFiles, dumpStore, dumpTeam, swapped } from './dump.ts';
import { converseAndVerify, leaveUnfinished, logIn, reply, shareWithTeam } from './history.ts';
import { type Contents, files, standIns, teamTokenOf, workspaces } from './project.ts';

const ownFiles = {
  'AGENTS.md': 'Call me Ada.\n',
  'skills/tidy/SKILL.md': '---\ndescription: Tidies up.\n---\nPut it away.\n',
};

const configFor = (model: { url: string }) => ({
  providers: { ...onEveryWire(model).providers, limited: { wire: 'chat', base_url: model.url, max_retries: 3 } },
  instructions: 'Be brief.',
  profiles: { careful: { effort: 'high', budget: { timeout: '1h 30m' }, output_schema: { type: 'object' } } },
  models: { 'fake/other': { context_window: 50_000 } },
  sessions: { max_bytes: 10_000_000 },
  queue: { max_concurrent: 8 },
});

// The folder is named for the version in package.json. That of a released version is never written again.
test.runIf(process.env.WRITE_FIXTURE)('writes a fixture with one of everything', { timeout: 180_000 }, async () => {
  const [model, issuer] = [await fakeModel(reply, { prefixBreaks: Infinity }), await fakeIssuer()];
  const env = { CHATGPT_AUTH_URL: issuer.url, CHATGPT_BASE_URL: model.url };
  const spool = await startSpool({ model, config: configFor(model), env });
  const team = await TestTeam.create();
  const store = await team.serve();
  onTestFinished(() => {
    for (const folder of Object.values(workspaces)) rmSync(folder, { recursive: true, force: true });
  });
  writeFiles(spool.home, ownFiles);
  writeFiles(workspaces.main, files);
  await spool.cli(['trust'], { cwd: workspaces.main });

  const conversations = await converseAndVerify(spool, model);
  const locked = await spool.createSession({}, { workspace: workspaces.main, profile: 'careful' });
  const lockfile = await (await spool.fetch(`GET /v1/sessions/${locked.id}/lockfile`)).text();
  const tokens = await shareWithTeam(spool, team, store);
  const logins = await logIn(spool, issuer);
  const unfinished = await leaveUnfinished(spool);

  const db = new Database(join(spool.home, 'spool.db'), { readonly: true });
  onTestFinished(() => void db.close());
  const running = db.prepare<[], Tree>('SELECT * FROM processes WHERE pid NOT NULL');
  const orphan = await eventually(() => running.get() ?? expect.fail('the command has not started'));
  await spool.kill();
  await endTree(orphan);
  // So that only its pin can give a session the instructions that it began with.
  spool.configure({ ...configFor(model), instructions: 'Be thorough.' });

  const counts = db
    .prepare<[], [string, number]>(
      'SELECT id, coalesce((SELECT max(seq) FROM events WHERE log_id = sessions.id), 0) FROM sessions',
    )
    .raw();
  const contents: Contents = {
    ...{ writtenAt: Date.now(), sessions: Object.fromEntries(counts.all()), lockedSessionId: locked.id },
    ...{ ...conversations, ...logins, ...unfinished, ...dumpFiles(spool.home) },
  };
  const { url, token, pid, version } = spool.daemon;
  const swaps = {
    [new URL(model.url).origin]: standIns.model,
    [issuer.url]: standIns.issuer,
    [store.url]: standIns.team,
    [new URL(store.url).host]: new URL(standIns.team).host,
    [url]: standIns.daemon,
    [token]: standIns.daemonToken,
    [`\\"pid\\": ${pid}`]: `\\"pid\\": ${standIns.pid}`,
    [`'${orphan.mark}',${orphan.pid},'${orphan.started}'`]: `'${standIns.mark}',${standIns.pid},'${standIns.boot} 1'`,
    [`${userInfo().username}@${hostname()}/`]: 'user@host/',
  };
  for (const [name, secret] of Object.entries(tokens)) {
    swaps[secret] = teamTokenOf(name);
    swaps[hash('sha256', secret)] = hash('sha256', teamTokenOf(name));
  }
  const written = Object.entries({
    'spool.sql': dumpStore(db),
    'team.sql': await dumpTeam(team),
    'lock.toml': lockfile,
    'contents.json': `${JSON.stringify(contents, null, 2)}\n`,
  }).map(([name, text]) => [name, swapped(text, swaps)]);
  for (const trace of ['127.0.0.1', spool.root, process.execPath, `@${hostname()}`, orphan.mark]) {
    const lines = written.flatMap(([, text]) => text.split('\n')).filter((line) => line.includes(trace));
    expect(lines, `A fixture tells nothing of this machine, so give ${trace} a stand-in`).toEqual([]);
  }
  writeFiles(join(import.meta.dirname, version), Object.fromEntries(written));
});
