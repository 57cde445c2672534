import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';

/** Opens a SQLite file, made owner-only if it is new. SQLite gives its journals the same mode. */
export function openPrivateDatabase(path: string): Database.Database {
  closeSync(openSync(path, 'a', 0o600));
  try {
    return new Database(path, { timeout: 0 });
  } catch (error) {
    if (!/bindings file|NODE_MODULE_VERSION/.test(messageOf(error))) throw error;
    throw new SpoolError(
      'store_unavailable',
      'The native part of better-sqlite3 is not built for this version of Node.',
      'Install Spool again; with npm 12 or later, add --allow-scripts=better-sqlite3.',
    );
  }
}

/**
 * One daemon per state folder. SQLite's file lock is released by the OS when its holder dies, and a
 * file of its own keeps it working when the store is damaged. Undefined if another daemon has it.
 */
export function takeInstanceLock(home: string): { close(): void } | undefined {
  const lock = openPrivateDatabase(join(home, 'daemon.lock'));
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
    return lock;
  } catch (error) {
    lock.close();
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
}
