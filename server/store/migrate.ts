import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type Database from 'better-sqlite3';
import { messageOf, SpoolError } from '../contract/errors.ts';
import { packageRoot } from './package.ts';

const folder = join(packageRoot, 'migrations');

const migrationFiles = (): string[] =>
  readdirSync(folder)
    .filter((name) => /^\d+-.*\.sql$/.test(name))
    .sort();

const formatOf = (db: Database.Database): number => Number(db.pragma('user_version', { simple: true }));

export function refuseNewerFormat(db: Database.Database): void {
  const known = migrationFiles().length;
  if (formatOf(db) <= known) return;
  throw new SpoolError(
    'store_unavailable',
    `${db.name} was written by a newer Spool (format ${formatOf(db)}; this one knows up to ${known}).`,
    'Upgrade Spool. The file was left untouched.',
  );
}

/** Applies the migrations that the database lacks, each in a transaction, after a backup. */
export function migrate(db: Database.Database): void {
  const from = formatOf(db);
  const pending = migrationFiles().slice(from);
  if (pending.length > 0 && from > 0) {
    const backup = `${db.name}.format-${from}.bak`;
    writeFileSync(backup, '', { mode: 0o600 });
    db.prepare('VACUUM INTO ?').run(backup);
  }
  for (const [index, name] of pending.entries()) {
    try {
      db.transaction(() => {
        db.exec(readFileSync(join(folder, name), 'utf8'));
        db.pragma(`user_version = ${from + index + 1}`);
      })();
    } catch (error) {
      throw new SpoolError(
        'store_unavailable',
        `${db.name} could not be upgraded by ${name}: ${messageOf(error)}.`,
        'That step was undone and nothing is lost. Remove the cause, then run `spool daemon restart`.',
      );
    }
  }
}
