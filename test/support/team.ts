import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { PGlite } from '@electric-sql/pglite';
import { PGLiteSocketServer } from '@electric-sql/pglite-socket';
import pg from 'pg';
import { expect, onTestFinished } from 'vitest';
import { noUsage } from '../../server/contract/common.ts';
import type { SharedVerdict } from '../../server/contract/team-store.ts';
import { sha256 } from '../../server/store/hash.ts';
import { eventually, TestSpool } from './spool.ts';

const run = promisify(execFile);

/** Set by .ci/postgres. Without them, the tests run on PGlite. */
const { TEST_POSTGRES_URL, TEST_POSTGRES_CONTROL = '', POSTGRES_BIN = '' } = process.env;

interface TestDatabase {
  url: string;
  stop(): Promise<unknown>;
  start(): Promise<unknown>;
}

async function query(url: string, sql: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

async function realDatabase(serverUrl: string): Promise<TestDatabase> {
  const name = `test_${randomUUID().slice(0, 8)}`;
  await query(serverUrl, `CREATE DATABASE ${name}`);
  const control = (action: string) => () => run(TEST_POSTGRES_CONTROL, [action]);
  return { url: serverUrl.replace(/postgres$/, name), stop: control('stop'), start: control('start') };
}

/**
 * All connections share PGlite's one session, and its socket server keeps them apart only within a transaction.
 * This extends that to the Parse, Bind, Describe and Execute of one query.
 */
class SharedPGlite extends PGlite {
  private isMidQuery = false;

  override execProtocolRawStream(...call: Parameters<PGlite['execProtocolRawStream']>) {
    this.isMidQuery = 'PBDE'.includes(String.fromCharCode(call[0][0] ?? 0));
    return super.execProtocolRawStream(...call);
  }

  override isInTransaction(): boolean {
    return this.isMidQuery || super.isInTransaction();
  }
}

/** It takes seconds to start, so the tests of a file share one. */
let pglite: PGlite | undefined;

async function pgliteDatabase(): Promise<TestDatabase> {
  pglite ??= new SharedPGlite();
  const db = pglite;
  await db.exec('ROLLBACK; DROP SCHEMA public CASCADE; CREATE SCHEMA public');
  const serverOn = (port: number) => new PGLiteSocketServer({ db, port, maxConnections: 100 });
  let server = serverOn(0);
  await server.start();
  onTestFinished(() => server.stop());
  const address = server.getServerConn();
  return {
    url: `postgres://postgres@${address}/postgres`,
    stop: () => server.stop(),
    start() {
      server = serverOn(Number(address.split(':')[1]));
      return server.start();
    },
  };
}

/** An empty database, and the built program to run a team store on it. */
export class TestTeam {
  readonly operator: TestSpool;

  private constructor(readonly database: TestDatabase) {
    this.operator = new TestSpool({ env: { DATABASE_URL: database.url } });
  }

  static async create(): Promise<TestTeam> {
    return new TestTeam(await (TEST_POSTGRES_URL ? realDatabase(TEST_POSTGRES_URL) : pgliteDatabase()));
  }

  /** Starts a replica. */
  async serve(...flags: string[]) {
    const { child, output, result } = this.operator.spawnCli(['team', 'serve', '--port', '0', '--json', ...flags]);
    await eventually(() => expect(output.stdout).toContain('}'));
    const { url } = JSON.parse(output.stdout);
    expect(url, output.stdout).toBeDefined();
    const kill = () => child.kill('SIGKILL') && result;
    return { url: url as string, kill };
  }

  async token(name: string, scopes = 'read,publish'): Promise<string> {
    const { token, error } = await this.tokens('create', name, '--scopes', scopes);
    expect(error).toBeUndefined();
    return token;
  }

  async tokens(...args: string[]) {
    return JSON.parse((await this.operator.cli(['team', 'token', ...args, '--json'])).stdout);
  }

  query(sql: string) {
    return query(this.database.url, sql);
  }

  /** Every row of every table. */
  async dump(): Promise<string> {
    if (TEST_POSTGRES_URL) return (await run(join(POSTGRES_BIN, 'pg_dump'), [this.database.url])).stdout;
    const tables = await this.query(`
      SELECT query_to_xml(format('TABLE %I', tablename), true, false, '') AS rows
      FROM pg_tables WHERE schemaname = 'public'`);
    return tables.map(({ rows }) => rows).join('\n');
  }
}

/** A call to a team store's own API. */
export async function callStore(url: string, token: string, body?: unknown) {
  const response = await fetch(url, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  return { status: response.status, ...JSON.parse(await response.text()) };
}

export const verdictOn = (subject: string, fields: Partial<SharedVerdict> = {}): SharedVerdict => ({
  ...{ id: randomUUID(), key: sha256(subject), kind: 'agent', verdict: 'GREEN', findings: [] },
  ...{ result: { verdict: 'GREEN' }, usage: noUsage, reference: null, incremental: false },
  ...{ createdAt: Date.now(), supersedes: [], ...fields },
});
