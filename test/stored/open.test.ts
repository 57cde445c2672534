import { createHmac, hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { parse, stringify } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import type { JsonObject } from '../../server/contract/common.ts';
import { SessionEvent } from '../../server/contract/events.ts';
import { scratchFolder } from '../support/files.ts';
import { only, outcomes, review, verify } from '../support/reviews.ts';
import { eventually, isAlive, startSpool, type TestSpool } from '../support/spool.ts';
import { makeChange, standIns } from './project.ts';
import { read, releases, restore } from './restore.ts';

function schemaOf({ home }: TestSpool): unknown[] {
  const db = new Database(join(home, 'spool.db'), { readonly: true });
  const schema = db.prepare("SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name").all();
  db.close();
  return schema;
}

describe.each(releases)('the state folder of %s', (release) => {
  test('opens whole, goes on with the same prefixes, and reuses its verdicts', async () => {
    const { spool, start, contents, model } = await restore(release);
    await start();
    const resumed = await Promise.all([contents.cutRunId, contents.pausedRunId].map((id) => spool.wait({ id })));
    expect(schemaOf(spool)).toEqual(schemaOf(await startSpool()));

    for (const [id, count] of Object.entries(contents.sessions)) {
      const { events } = await spool.api<{ events: unknown[] }>(`GET /v1/sessions/${id}/export`);
      const numbers = events.map((event) => SessionEvent.parse(event).seq);
      const hasGrown = resumed.some(({ sessionId }) => sessionId === id);
      expect(hasGrown ? numbers.slice(0, count) : numbers).toEqual(Array.from({ length: count }, (_, at) => at + 1));
    }
    expect((await spool.api('GET /v1/search?q=aardvark')).items).toHaveLength(6);
    const paid = model.requests.length;
    expect(outcomes(await verify(spool))).toEqual({
      'good/review': 'GREEN reused',
      'good/look': 'GREEN reused',
      'bad/review': 'RED reused',
    });
    const workspace = scratchFolder();
    makeChange(workspace, 'Changed since.');
    expect(only(await review(spool, { workspace }))).toMatchObject({ status: 'GREEN', source: 'reused' });
    expect(model.requests).toHaveLength(paid);

    for (const { sessionId, length, sha256 } of contents.prefixes) {
      expect((await spool.ask({ id: sessionId }, 'And now?')).answer).toBe('Still here.');
      expect(hash('sha256', model.last.raw.slice(0, length))).toBe(sha256);
    }
    await spool.api(`POST /v1/approvals/${contents.approvalId}`, { decision: 'deny' });
    expect((await spool.wait({ id: contents.queuedRunId })).status, 'its rule still holds').toBe('done');
    const { sessionId, id } = contents.output;
    expect((await spool.ask({ id: sessionId }, `output ${id}`)).answer).toMatch(/^2000,2001,/);

    await spool.api('POST /v1/prune', {});
    await spool.api(`POST /v1/sessions/${contents.undoneSessionId}/undo`, { redo: true });
    expect(readFileSync(join(spool.workspace, 'made.txt'), 'utf8')).toBe('Only a snapshot has this.');
  });

  test('ends the command that a crash left and no other, and waits out a rate limit', async () => {
    const { spool, start, contents, model, orphan, bystander } = await restore(release);
    await start(0);
    expect((await spool.wait({ id: contents.cutRunId })).answer).toContain('unknown');
    await eventually(() => expect(orphan.signalCode).toBe('SIGTERM'));
    expect(isAlive(bystander.pid ?? 0), 'the process that now has its id').toBe(true);

    const newcomer = await spool.send(await spool.createSession({ model: 'limited/m' }), 'Hi');
    await eventually(async () => expect((await spool.run(newcomer)).status).toMatch(/waiting|done/));
    expect((await spool.run(newcomer)).waitingFor?.message).toBe('limited is paused by a rate limit.');
    expect(model.requests).toHaveLength(1);

    await spool.kill();
    await start();
    expect((await spool.wait({ id: contents.pausedRunId })).answer).toContain('Hello from the caller');
  });

  test('keeps its address, its settings and its logins', async () => {
    const { spool, start, contents, model, issuer, address } = await restore(release);
    await start();
    await Promise.all([contents.cutRunId, contents.pausedRunId].map((id) => spool.wait({ id })));
    expect(spool.daemon).toMatchObject({ url: address, token: standIns.daemonToken });
    const statusOfPage = async (id: string) => {
      const secret = createHmac('sha256', standIns.daemonToken).update(`page ${new URL(address).port} ${id}`);
      const authorization = `Bearer ${id}.${secret.digest('base64url')}`;
      return (await spool.fetch('GET /v1/sessions', undefined, { authorization })).status;
    };
    expect(await statusOfPage(contents.loggedOutPageId)).toBe(401);
    expect(await statusOfPage(`${contents.loggedOutPageId}-another`)).toBe(200);

    await spool.ask(await spool.createSession({ model: 'chat/m' }), 'Hi');
    expect(model.last.headers.authorization).toBe('Bearer not-a-key');
    for (const words of ['Be thorough.', 'Call me Ada.', 'Tidies up.']) expect(model.last.raw).toContain(words);

    Object.assign(issuer, { clientId: 'client-1', issued: 1 }).refreshTokens.add('refresh-1');
    await spool.ask(await spool.createSession({ model: 'chatgpt/m' }), 'Hi');
    expect(model.last.headers.authorization, 'the sign-in was renewed').toBe('Bearer access-2');
    const { url } = await spool.api<{ url: string }>('POST /v1/auth/chatgpt/sign-in', { env: spool.env });
    issuer.consent(url);
    expect(issuer.authorizations).toMatchObject([{ client_id: 'client-1', ext_agent_host_id: contents.hostId }]);
  });

  test('has a lockfile that replays with allow_version_mismatch', async () => {
    const { spool, start, contents } = await restore(release);
    await start();
    const lockOf = async ({ id }: { id: string }) =>
      parse(await (await spool.fetch(`GET /v1/sessions/${id}/lockfile`)).text());
    const stored = parse(read(release, 'lock.toml'));
    expect(await lockOf({ id: contents.lockedSessionId })).toEqual(stored);

    // A replay is meant to fail once a tool has changed, so the tools are today's.
    const today = await lockOf(await spool.createSession({}, { profile: 'careful' }));
    const hashes = { ...(stored.hashes as JsonObject), tools: (today.hashes as JsonObject).tools };
    const lockfile = stringify({ ...stored, hashes, spool_version: '0.0.0' });
    const refusal = await spool.refusal('POST /v1/sessions', { workspace: spool.workspace, lockfile });
    expect(refusal.hint).toContain('allow_version_mismatch');
    const replayed = await spool.createSession(
      { lockfile: { allow_version_mismatch: true } },
      { lockfile, trust: true },
    );
    expect(await lockOf(replayed)).toMatchObject({ config: stored.config, hashes });
  });
});
