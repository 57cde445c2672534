import { isUtf8 } from 'node:buffer';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { expect } from 'vitest';
import type { TestTeam } from '../support/team.ts';
import type { Contents } from './project.ts';

/** The database, and what any daemon makes anew. A git index holds the machine's inode numbers. */
const LEFT_OUT = /^(spool\.db|daemon\.lock|logs\/|sandbox\/|checkouts\/|snapshots\/(indexes|scratch)\/)/;

const script = (statements: string[]): string => statements.map((statement) => `${statement};\n`).join('');

function inserts(table: string, rows: string[]): string[] {
  expect(rows, `A fixture has one of everything, so have the writer fill ${table}`).not.toEqual([]);
  return rows.map((row) => `INSERT INTO ${table} VALUES (${row})`);
}

function literal(value: unknown): string {
  if (!Buffer.isBuffer(value)) return typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : `${value}`;
  return value.includes(0) ? `x'${value.toString('hex')}'` : `CAST(${literal(value.toString())} AS BLOB)`;
}

export function dumpStore(db: Database.Database): string {
  const objects = db
    .prepare(
      "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'event_words_*'",
    )
    .all() as Record<'type' | 'name' | 'sql', string>[];
  const rowsOf = (table: string) =>
    (db.prepare(`SELECT * FROM ${table}`).raw().safeIntegers().all() as unknown[][]).map(
      (row) => `${row.map(literal)}`,
    );
  const tables = objects.filter(({ type }) => type === 'table');
  return script([
    `PRAGMA user_version = ${db.pragma('user_version', { simple: true })}`,
    ...tables.map(({ sql }) => sql),
    ...tables.flatMap(({ name }) => (name === 'event_words' ? [] : inserts(name, rowsOf(name)))),
    '-- The search index is not dumped, so it starts over.\nUPDATE search_progress SET event_id = 0',
    ...objects.filter(({ type }) => type !== 'table').map(({ sql }) => sql),
  ]);
}

/** PGlite has no pg_dump, so the schema is the text of the migrations that the service applied. */
export async function dumpTeam(team: TestTeam): Promise<string> {
  const schema = (await team.query('SELECT name FROM migrations ORDER BY name')).map(({ name }) =>
    readFileSync(join(import.meta.dirname, '../../migrations/team', name), 'utf8'),
  );
  // In the order of their making, so that a row comes after those that it refers to.
  const tables = await team.query(`
    SELECT relname AS name, string_agg(format('quote_nullable(%I)', attname), ', ' ORDER BY attnum) AS columns
    FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
    GROUP BY pg_class.oid, relname ORDER BY pg_class.oid`);
  const statements = [];
  for (const { name, columns } of tables) {
    const rows = await team.query(`SELECT concat_ws(',', ${columns}) AS row FROM ${name}`);
    statements.push(
      ...inserts(
        name,
        rows.map(({ row }) => row),
      ),
    );
  }
  return ['CREATE TABLE migrations (name text PRIMARY KEY);\n', ...schema, script(statements)].join('');
}

export function dumpFiles(home: string): Pick<Contents, 'texts' | 'base64'> {
  const dumped: ReturnType<typeof dumpFiles> = { texts: {}, base64: {} };
  for (const name of readdirSync(home, { recursive: true, encoding: 'utf8' }).sort()) {
    if (LEFT_OUT.test(name) || !statSync(join(home, name)).isFile()) continue;
    const bytes = readFileSync(join(home, name));
    if (isUtf8(bytes)) dumped.texts[name] = bytes.toString();
    else dumped.base64[name] = bytes.toString('base64');
  }
  return dumped;
}

/** Replaces each key by its value. */
export const swapped = (text: string, swaps: Record<string, string>): string =>
  Object.entries(swaps).reduce((result, [from, to]) => result.replaceAll(from, () => to), text);
