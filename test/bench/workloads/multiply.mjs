// A million events would take the daemon many minutes to write. These copy real ones within a stopped daemon's store.
// The daemon indexes the copies itself, at its first search.
import { join } from 'node:path';
import Database from 'better-sqlite3';

/** Inserts the rows of `table` that `where` picks again, with the columns in `changes` set to those expressions. */
function copyRows(db, table, changes, where) {
  const columns = db.pragma(`table_info(${table})`).map(({ name }) => name);
  const values = columns.map((name) => changes[name] ?? name);
  db.exec(`INSERT INTO ${table} (${columns}) SELECT ${values} FROM ${table} WHERE ${where}`);
}

const lastOf = (db, table, column) => db.prepare(`SELECT max(${column}) FROM ${table}`).pluck().get();

function editStore(home, edit) {
  const db = new Database(join(home, 'spool.db'));
  db.exec('PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000');
  db.transaction(edit)(db);
  db.close();
}

/** Makes the store hold every session `times` times, each copy in a workspace of its own. */
export function multiplySessions(home, times) {
  editStore(home, (db) => {
    const lastEvent = lastOf(db, 'events', 'id');
    const [lastRun, lastRecency] = [lastOf(db, 'runs', 'position'), lastOf(db, 'sessions', 'recency')];
    db.exec('CREATE TEMP TABLE originals AS SELECT id FROM sessions');
    for (let copy = 1; copy < times; copy++) {
      const renamed = (column) => `'${copy}-' || ${column}`;
      const [id, log_id, run_id, session_id] = ['id', 'log_id', 'run_id', 'session_id'].map(renamed);
      const place = { workspace: `workspace || '-${copy}'`, recency: `recency + ${copy * lastRecency}` };
      copyRows(db, 'logs', { id }, 'id IN originals');
      copyRows(db, 'blob_uses', { log_id }, 'log_id IN originals');
      copyRows(db, 'sessions', { id, ...place }, 'id IN originals');
      copyRows(db, 'runs', { position: 'NULL', id, session_id }, `position <= ${lastRun}`);
      copyRows(db, 'events', { id: 'NULL', log_id, run_id }, `id <= ${lastEvent}`);
    }
  });
}

/** Doubles one session's log until it has at least `events` events. */
export function lengthenSession(home, id, events) {
  editStore(home, (db) => {
    const count = db.prepare('SELECT count(*) FROM events WHERE log_id = ?').pluck();
    for (let length = count.get(id); length < events; length *= 2) {
      copyRows(db, 'events', { id: 'NULL', seq: `seq + ${length}` }, `log_id = '${id}'`);
    }
  });
}
