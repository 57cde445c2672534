import type { Store } from './store.ts';

/** So that no write holds up other requests. */
const EVENTS_AT_ONCE = 500;
const BLOBS_AT_ONCE = 50;

/**
 * Deletes what no fork needs of the logs whose sessions are gone, and then of their bases. Each write leaves a mark
 * on what remains, so a sweep that is cut is finished by the next.
 */
export class LogSweeper {
  private sweeping: Promise<void> = Promise.resolve();

  constructor(private readonly store: Store) {}

  /** One at a time, or their writes would add up within a tick. */
  sweep(): Promise<void> {
    const sweepAll = () => this.sweepAll();
    this.sweeping = this.sweeping.then(sweepAll, sweepAll);
    return this.sweeping;
  }

  /** Called within the write that removes the log's session. */
  abandon(id: string): void {
    this.mark(id);
    // What a full disk keeps it from doing is left for the next sweep.
    this.store.afterCommit(() => void this.sweep().catch(() => {}));
  }

  private async sweepAll(): Promise<void> {
    const { store } = this;
    const next = () => store.get<{ id: string }>('SELECT id FROM logs WHERE is_unswept LIMIT 1');
    for (let log = next(); log; log = next()) {
      const { id } = log;
      store.write(() => this.sweepSome(id));
      await store.committed();
    }
  }

  private mark(id: string | null): void {
    this.store.run('UPDATE logs SET is_unswept = 1 WHERE id = ? AND id NOT IN (SELECT id FROM sessions)', id);
  }

  private sweepSome(id: string): void {
    const { store } = this;
    const { kept } = store.one<{ kept: number | null }>('SELECT max(base_seq) AS kept FROM logs WHERE base_id = ?', id);
    const events = `DELETE FROM events WHERE log_id = ? AND seq > ? LIMIT ${EVENTS_AT_ONCE}`;
    const blobs = `DELETE FROM blob_uses WHERE log_id = ? AND since_seq > ? LIMIT ${BLOBS_AT_ONCE}`;
    const mayHaveMore =
      store.run(events, id, kept ?? 0).changes === EVENTS_AT_ONCE ||
      store.run(blobs, id, kept ?? 0).changes === BLOBS_AT_ONCE;
    // SQLite gives the ids of the latest rows out again.
    store.run('UPDATE search_progress SET event_id = min(event_id, (SELECT coalesce(max(id), 0) FROM events))');
    if (mayHaveMore) return;
    if (kept !== null) return void store.run('UPDATE logs SET is_unswept = 0 WHERE id = ?', id);
    this.mark(store.one<{ base: string | null }>('DELETE FROM logs WHERE id = ? RETURNING base_id AS base', id).base);
  }
}
