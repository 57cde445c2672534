import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { codeOf, messageOf, SpoolError } from '../../contract/errors.ts';
import { packageRoot } from '../../store/package.ts';

const MIGRATIONS = join(packageRoot, 'migrations', 'team');
/** "spool" in ASCII. Replicas that start together take turns on this advisory lock. */
const MIGRATION_LOCK = 0x73706f6f6c;
const CONNECT_TIMEOUT_MS = 5000;

export type Query = <Row extends object>(sql: string, ...values: unknown[]) => Promise<Row[]>;

const unavailable = (error: unknown): never => {
  throw new SpoolError(
    'store_unavailable',
    `The team store's database cannot be used: ${messageOf(error) || codeOf(error)}.`,
    'Check that PostgreSQL is running, and that DATABASE_URL names it.',
  );
};

const queryOn =
  (connection: pg.Pool | pg.PoolClient): Query =>
  (sql, ...values) =>
    connection.query(sql, values).then(({ rows }) => rows, unavailable);

/** The team store's PostgreSQL. It holds no state in a connection, so a pooler may stand in between. */
export class Database {
  readonly query: Query;

  private constructor(private readonly pool: pg.Pool) {
    this.query = queryOn(pool);
    // A lost connection fails its query, if it has one, and the pool opens another.
    pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  static async open(connectionString: string | undefined): Promise<Database> {
    if (!connectionString || !/^postgres(ql)?:\/\//.test(connectionString)) {
      throw new SpoolError(
        'invalid_config',
        `DATABASE_URL is not ${connectionString ? 'a PostgreSQL address' : 'set'}.`,
        'Set it to an address such as postgres://USER:PASSWORD@HOST:5432/DATABASE.',
      );
    }
    const database = new Database(new pg.Pool({ connectionString, connectionTimeoutMillis: CONNECT_TIMEOUT_MS }));
    await database.transaction(migrate);
    return database;
  }

  async transaction<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    const client = await Promise.resolve()
      .then(() => this.pool.connect())
      .catch(unavailable);
    const query = queryOn(client);
    try {
      await query('BEGIN');
      const result = await work(query);
      await query('COMMIT');
      client.release();
      return result;
    } catch (error) {
      // Closing the connection rolls back, whatever state it is in.
      client.release(true);
      throw error;
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }
}

async function migrate(query: Query): Promise<void> {
  await query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
  await query('CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)');
  const applied = (await query<{ name: string }>('SELECT name FROM migrations')).map(({ name }) => name);
  const known = readdirSync(MIGRATIONS).sort();
  const unknown = applied.find((name) => !known.includes(name));
  if (unknown) {
    throw new SpoolError(
      'store_unavailable',
      `The team store's database was upgraded by a newer Spool (${unknown}).`,
      'Upgrade Spool. The database was left untouched.',
    );
  }
  for (const name of known.filter((name) => !applied.includes(name))) {
    await query(readFileSync(join(MIGRATIONS, name), 'utf8'));
    await query('INSERT INTO migrations VALUES ($1)', name);
  }
}
