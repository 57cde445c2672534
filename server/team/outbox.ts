import { filedUnder, SharedVerdict, teamLimits } from '../contract/team-store.ts';
import type { Store } from '../store/store.ts';

export interface Letter {
  position: number;
  id: string;
  /** As JSON. */
  verdict: string;
}

/** Leaves room for the brackets and commas around the verdicts. */
const BATCH_BYTES = teamLimits.bodyBytes - 1024;

/** The verdicts that a team store has yet to confirm. */
export class Outbox {
  constructor(private readonly store: Store) {}

  add(workspace: string, verdict: SharedVerdict): void {
    // Parsing leaves out every field that is not meant to be shared.
    const json = JSON.stringify(SharedVerdict.parse(verdict));
    const refusal =
      Buffer.byteLength(json) > teamLimits.recordBytes ? `It is over ${teamLimits.recordBytes} bytes.` : null;
    this.store.run(
      'INSERT OR IGNORE INTO team_outbox (workspace, key, id, verdict, refusal) VALUES (?, ?, ?, ?, ?)',
      ...[workspace, filedUnder(verdict), verdict.id, json, refusal],
    );
  }

  verdicts(workspace: string, keys: string[]): SharedVerdict[] {
    const sql = 'SELECT verdict FROM team_outbox WHERE workspace = ? AND key IN (SELECT value FROM json_each(?))';
    return this.store.all<Letter>(sql, workspace, JSON.stringify(keys)).map(({ verdict }) => JSON.parse(verdict));
  }

  /** The oldest that fit in one request. */
  nextBatch(workspace: string): Letter[] {
    const oldest = this.store.all<Letter>(
      'SELECT position, id, verdict FROM team_outbox WHERE workspace = ? AND refusal IS NULL ORDER BY position LIMIT ?',
      workspace,
      teamLimits.recordsPerPublish,
    );
    let bytes = 0;
    return oldest.filter(({ verdict }) => {
      bytes += Buffer.byteLength(verdict);
      return bytes <= BATCH_BYTES;
    });
  }

  remove({ position }: Letter): void {
    this.store.run('DELETE FROM team_outbox WHERE position = ?', position);
  }

  refuse({ position }: Letter, reason: string): void {
    this.store.run('UPDATE team_outbox SET refusal = ? WHERE position = ?', reason, position);
  }

  /** Another token may be allowed what the last one was not. */
  retryRefused(workspace: string): void {
    const sql = 'UPDATE team_outbox SET refusal = NULL WHERE workspace = ? AND octet_length(verdict) <= ?';
    this.store.run(sql, workspace, teamLimits.recordBytes);
  }

  waitingWorkspaces(): string[] {
    const sql = 'SELECT DISTINCT workspace FROM team_outbox WHERE refusal IS NULL';
    return this.store.all<{ workspace: string }>(sql).map(({ workspace }) => workspace);
  }

  summary(workspace: string): { waiting: number; refused: { reason: string; count: number }[] } {
    const groups = this.store.all<{ reason: string | null; count: number }>(
      'SELECT refusal AS reason, count(*) AS count FROM team_outbox WHERE workspace = ? GROUP BY refusal',
      workspace,
    );
    return {
      waiting: groups.find(({ reason }) => reason === null)?.count ?? 0,
      refused: groups.flatMap(({ reason, count }) => (reason === null ? [] : { reason, count })),
    };
  }
}
