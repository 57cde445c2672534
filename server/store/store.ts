import { randomBytes } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { rm, writeFile } from 'node:fs/promises';
import { setImmediate as nextTick } from 'node:timers/promises';
import type Database from 'better-sqlite3';
import { openPrivateDatabase } from './instance-lock.ts';
import { migrate, refuseNewerFormat } from './migrate.ts';
import { runOffThread } from './off-thread.ts';
import { DamagedStore, explainStoreError, isStoreFailure } from './store-error.ts';

/** Enough for the longest reply. */
const ROOM_BYTES = 8 * 1024 * 1024;

const lostTransaction = () => Object.assign(new Error('a transaction was given up'), { code: 'SQLITE_IOERR' });

/** The writes of one turn of the event loop: one transaction, one sync. */
class Batch {
  readonly afterCommit: (() => void)[] = [];
  settle: (error?: unknown) => void = () => {};
  readonly committed = new Promise<void>((resolve, reject) => {
    this.settle = (error) => (error ? reject(error) : resolve());
  });
}

/**
 * SQLite with group commit. A write takes effect at once, so the code that uses it is synchronous, and
 * is committed at the end of the tick. Whatever leaves the process (a response, a model request, a
 * tool's effect) first awaits `committed()`. If a commit fails, `rollback` tells all who may have seen it,
 * and writes are refused until the work that they pass to `windDown` has ended, so that none builds on a lost one.
 * `undone` fires for any write that is taken back, for those who cache what they read. `failure` fires when an
 * `afterCommit` hook is cut by a full disk or by damage.
 */
export class Store extends EventEmitter<{
  rollback: [error: unknown, windDown: (work: Promise<unknown>) => void];
  undone: [];
  failure: [error: unknown];
}> {
  private readonly statements = new Map<string, Database.Statement>();
  private batch: Batch | undefined;
  private writing = false;
  /** Why writes are refused. */
  private loss: unknown;

  private constructor(private readonly db: Database.Database) {
    super();
  }

  static open(path: string): Store {
    const db = openPrivateDatabase(path);
    try {
      refuseNewerFormat(db);
      db.exec(`
        PRAGMA auto_vacuum = INCREMENTAL;
        PRAGMA journal_mode = WAL;
        PRAGMA journal_size_limit = 8388608;
        PRAGMA synchronous = FULL;
        PRAGMA fullfsync = ON;
        PRAGMA foreign_keys = ON;
        PRAGMA secure_delete = FAST;
        PRAGMA cache_size = -4096;
        PRAGMA temp_store = MEMORY`);
      migrate(db);
      return new Store(db);
    } catch (error) {
      db.close();
      throw error;
    }
  }

  get path(): string {
    return this.db.name;
  }

  get<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.prepare(sql).get(...parameters) as Row | undefined;
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.prepare(sql).all(...parameters) as Row[];
  }

  iterate<Row>(sql: string, ...parameters: unknown[]): Iterable<Row> {
    return this.prepare(sql).iterate(...parameters) as Iterable<Row>;
  }

  /** The row of a query that always has one, such as a count. */
  one<Row>(sql: string, ...parameters: unknown[]): Row {
    const row = this.get<Row>(sql, ...parameters);
    if (row === undefined) throw new Error(`No row for: ${sql}`);
    return row;
  }

  run(sql: string, ...parameters: unknown[]): Database.RunResult {
    return this.write(() => this.prepare(sql).run(...parameters));
  }

  /** Does all of `work` or, if it throws, none of it. */
  write<Result>(work: () => Result): Result {
    // A read that fails can take the transaction with it, too.
    if (this.batch && !this.db.inTransaction) this.abandon(this.batch, lostTransaction());
    if (this.loss) throw this.loss;
    if (this.writing) return work();
    const batch = this.batch ?? this.begin();
    const hooksBefore = batch.afterCommit.length;
    this.writing = true;
    try {
      this.prepare('SAVEPOINT write').run();
      const result = work();
      this.prepare('RELEASE write').run();
      return result;
    } catch (error) {
      batch.afterCommit.length = hooksBefore;
      // On a full disk SQLite gives up the whole transaction by itself.
      if (this.db.inTransaction) this.db.exec('ROLLBACK TO write; RELEASE write');
      else this.abandon(batch, error);
      this.emit('undone');
      throw explainStoreError(error);
    } finally {
      this.writing = false;
    }
  }

  /** Calls `hook` once what has been written so far is on disk, and never if it is undone. */
  afterCommit(hook: () => void): void {
    if (this.batch) this.batch.afterCommit.push(hook);
    else hook();
  }

  /** Resolves once what has been written so far is on disk. */
  async committed(): Promise<void> {
    await this.batch?.committed;
  }

  /** Gives the pages of deleted rows back to the disk, a little at a time. */
  async releaseFreePages(): Promise<void> {
    while (Number(this.db.pragma('freelist_count', { simple: true })) > 0) {
      this.write(() => this.db.exec('PRAGMA incremental_vacuum(512)'));
      await this.committed();
    }
    await this.committed();
    if (!this.db.inTransaction) this.db.pragma('wal_checkpoint(TRUNCATE)');
  }

  /** Found by writing, since a quota does not show in the free space. */
  async hasRoom(): Promise<boolean> {
    const probe = `${this.path}.probe`;
    const [written] = await Promise.allSettled([writeFile(probe, randomBytes(ROOM_BYTES), { mode: 0o600 })]);
    await rm(probe, { force: true }).catch(() => {});
    return written.status === 'fulfilled';
  }

  /** Reads every page, on another thread, and throws if one is damaged. Returns their size. */
  async checkIntegrity(): Promise<number> {
    const problem = await runOffThread({ path: this.path, readonly: true, sql: 'PRAGMA quick_check(1)' });
    if (problem !== 'ok') throw new DamagedStore(`${problem}`);
    return this.one<{ bytes: number }>(
      'SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size',
    ).bytes;
  }

  close(): void {
    if (this.batch) this.commit(this.batch);
    this.db.close();
  }

  private prepare(sql: string): Database.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private begin(): Batch {
    this.prepare('BEGIN').run();
    const batch = new Batch();
    batch.committed.catch(() => {}); // Reported through `rollback`, whether or not someone waits.
    this.batch = batch;
    setImmediate(() => this.commit(batch));
    return batch;
  }

  private commit(batch: Batch): void {
    if (batch !== this.batch || this.loss) return;
    try {
      this.prepare('COMMIT').run();
    } catch (error) {
      if (this.db.inTransaction) this.db.exec('ROLLBACK');
      this.abandon(batch, error);
      return;
    }
    this.batch = undefined;
    batch.settle();
    for (const hook of batch.afterCommit) this.callHook(hook);
  }

  /** It has no caller to throw to, and the hooks after it must still hear of their commit. */
  private callHook(hook: () => void): void {
    try {
      hook();
    } catch (error) {
      if (!isStoreFailure(error)) throw error;
      this.emit('failure', error);
    }
  }

  private abandon(batch: Batch, error: unknown): void {
    if (this.loss) return;
    this.loss = explainStoreError(error);
    batch.settle(this.loss);
    // It stays the current batch for this tick, for those who wrote to it and have yet to ask.
    const tickOver = nextTick().then(() => {
      this.batch = undefined;
    });
    const windingDown: Promise<unknown>[] = [tickOver];
    this.emit('undone');
    this.emit('rollback', this.loss, (work) => windingDown.push(work));
    void Promise.allSettled(windingDown).then(() => {
      this.loss = undefined;
    });
  }
}
