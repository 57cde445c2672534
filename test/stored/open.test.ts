import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, test } from 'vitest';
import { SessionEvent } from '../../server/contract/events.ts';
import { callTool, fakeModel, say, wireNames } from '../support/fake-model.ts';
import { outcomes, verify } from '../support/reviews.ts';
import { startSpool, TestSpool } from '../support/spool.ts';
import { type Contents, files } from './project.ts';

const read = (name: string) => readFileSync(join(import.meta.dirname, name), 'utf8');
const formats = readdirSync(import.meta.dirname).flatMap((name) => name.match(/^(format-\d+)\.sql$/)?.[1] ?? []);

function schemaOf({ home }: TestSpool): unknown[] {
  const db = new Database(join(home, 'spool.db'), { readonly: true });
  const schema = db.prepare("SELECT name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%' ORDER BY name").all();
  db.close();
  return schema;
}

test.each(formats)(
  'a state folder of %s opens whole, goes on with the same prefixes, and reuses its verdicts',
  async (format) => {
    const contents: Contents = JSON.parse(read(`${format}.json`));
    const model = await fakeModel(({ afterTools, lastUserText }) =>
      lastUserText === 'git --version' && !afterTools
        ? callTool('shell', { command: lastUserText, outside_sandbox: true }, { text: 'As before.' })
        : say('Still here.'),
    );
    const providers = Object.fromEntries(wireNames.map((wire) => [wire, { wire, base_url: model.url }]));
    const spool = new TestSpool({ model, files, config: { providers } });
    const db = new Database(join(spool.home, 'spool.db'));
    db.exec(
      `PRAGMA foreign_keys = OFF; ${read(`${format}.sql`).replaceAll(`'${contents.workspace}'`, `'${spool.workspace}'`)}`,
    );
    expect(db.pragma('foreign_key_check')).toEqual([]);
    db.close();
    await spool.start();
    expect(schemaOf(spool)).toEqual(schemaOf(await startSpool({ model })));

    for (const [id, count] of Object.entries(contents.sessions)) {
      const { events } = await spool.api<{ events: unknown[] }>(`GET /v1/sessions/${id}/export`);
      expect(events.map((event) => SessionEvent.parse(event).seq)).toEqual(
        Array.from({ length: count }, (_, index) => index + 1),
      );
    }
    expect((await spool.api('GET /v1/search?q=aardvark')).items).toHaveLength(6);
    expect(outcomes(await verify(spool))).toEqual({
      'good/review': 'GREEN reused',
      'good/look': 'GREEN reused',
      'bad/review': 'RED reused',
    });
    expect(model.requests).toEqual([]);

    for (const { sessionId, length, sha256 } of contents.prefixes) {
      expect((await spool.ask({ id: sessionId }, 'And now?')).answer).toBe('Still here.');
      expect(hash('sha256', model.requests.at(-1)?.raw.slice(0, length) ?? '')).toBe(sha256);
    }
    await spool.api(`POST /v1/approvals/${contents.approvalId}`, { decision: 'deny' });
    expect((await spool.wait({ id: contents.queuedRunId })).status, 'its rule still holds').toBe('done');
    await spool.createSession();
  },
);
