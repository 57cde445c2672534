import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished } from 'vitest';
import { fakeIssuer } from '../support/fake-issuer.ts';
import { callTools, fakeModel, type ModelRequest, type Step, say } from '../support/fake-model.ts';
import { writeFiles } from '../support/files.ts';
import { TestSpool } from '../support/spool.ts';
import { swapped } from './dump.ts';
import { type Contents, files, standIns, workspaces } from './project.ts';

/** A rate limit and an access token have run out by then. A page token and a snapshot have not. */
const TWO_DAYS_MS = 48 * 3_600_000;

export const releases = readdirSync(import.meta.dirname).filter((name) => /^\d/.test(name));

export const read = (release: string, name: string): string =>
  readFileSync(join(import.meta.dirname, release, name), 'utf8');

// The fake's own ids would repeat those in the fixture.
const call = (name: string, input: object): Step => callTools([{ name, arguments: input, id: randomUUID() }]);

/** Runs a command or reads an output that it is asked to, and answers with the result. */
function reply({ afterTools, lastUserText, toolResults }: ModelRequest): Step {
  const [verb = '', id] = lastUserText.split(' ');
  if (afterTools) return say(toolResults.join('\n'));
  if (verb === 'output') return call('output', { id, offset: 8888 });
  if (!/^(git|echo)$/.test(verb)) return say('Still here.');
  return call('shell', { command: lastUserText, outside_sandbox: true });
}

/** In a group of its own, since a daemon ends whole groups. */
function idleProcess(env: Record<string, string> = {}) {
  const child = spawn(process.execPath, ['-e', 'process.stdin.resume()'], { env, detached: true });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

async function freeAddress(): Promise<string> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return `http://127.0.0.1:${port}`;
}

/**
 * Lays out a release's state folder. Every address, process id and mark in it becomes one of this test's own,
 * so that not even a faulty daemon can call or end anything else.
 */
export async function restore(release: string, teamUrl?: string) {
  const [model, issuer] = [await fakeModel(reply), await fakeIssuer()];
  const spool = new TestSpool({ files, env: { CHATGPT_AUTH_URL: issuer.url, CHATGPT_BASE_URL: model.url } });
  const mark = randomUUID();
  const [orphan, bystander] = [idleProcess({ SPOOL_PROCESS: mark }), idleProcess()];
  const [other, address] = [join(spool.root, 'other'), await freeAddress()];
  const local = (text: string) =>
    swapped(text, {
      [standIns.model]: new URL(model.url).origin,
      [standIns.issuer]: issuer.url,
      [standIns.team]: teamUrl ?? issuer.url,
      [standIns.daemon]: address,
      [standIns.pid]: `${bystander.pid}`,
      [standIns.mark]: mark,
      // Only where a path is a whole value: in a prefix, it must stay as it was.
      [`'${workspaces.main}'`]: `'${spool.workspace}'`,
      [`'${workspaces.other}'`]: `'${other}'`,
      [`'${workspaces.change}'`]: `'${join(spool.root, 'gone')}'`,
      [`\\"${workspaces.other}\\"`]: `\\"${other}\\"`,
    });

  const contents: Contents = JSON.parse(local(read(release, 'contents.json')));
  mkdirSync(other);
  writeFiles(spool.home, contents.texts);
  for (const [name, text] of Object.entries(contents.base64))
    writeFiles(spool.home, { [name]: Buffer.from(text, 'base64') });
  const db = new Database(join(spool.home, 'spool.db'));
  db.exec(`PRAGMA foreign_keys = OFF; BEGIN; ${local(read(release, 'spool.sql'))} COMMIT`);
  expect(db.pragma('foreign_key_check')).toEqual([]);
  db.close();

  /** The daemon's clock is set by the fixture's, so that the outcome is the same on any day. */
  function start(afterMs = TWO_DAYS_MS) {
    const clock = `const { now } = Date; Date.now = () => now() + ${contents.writtenAt + afterMs - Date.now()};`;
    return spool.start({ NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(clock)}` });
  }
  return { spool, start, contents, model, issuer, orphan, bystander, other, address };
}
