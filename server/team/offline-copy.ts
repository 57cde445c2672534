import { filedUnder, type TeamRecord } from '../contract/team-store.ts';
import type { Store } from '../store/store.ts';

const OF_KEYS = 'FROM team_records WHERE url = ? AND key IN (SELECT value FROM json_each(?))';

/** Which store each workspace uses, and what those stores last said. */
export class OfflineCopy {
  constructor(private readonly store: Store) {}

  urlOf(workspace: string): string | undefined {
    return this.store.get<{ url: string }>('SELECT url FROM team_workspaces WHERE workspace = ?', workspace)?.url;
  }

  join(workspace: string, url: string): void {
    if (this.urlOf(workspace) === url) return;
    this.store.run(
      'INSERT INTO team_workspaces VALUES (?, ?) ON CONFLICT DO UPDATE SET url = excluded.url',
      workspace,
      url,
    );
  }

  /** Its outbox goes with it, and so do the records of a store that no workspace uses any more. */
  leave(workspace: string): void {
    this.store.write(() => {
      this.store.run('DELETE FROM team_workspaces WHERE workspace = ?', workspace);
      this.store.run('DELETE FROM team_records WHERE url NOT IN (SELECT url FROM team_workspaces)');
    });
  }

  records(url: string, keys: string[]): TeamRecord[] {
    const rows = this.store.all<{ record: string }>(`SELECT record ${OF_KEYS}`, url, JSON.stringify(keys));
    return rows.map(({ record }) => JSON.parse(record));
  }

  count(url: string): number {
    return this.store.one<{ count: number }>('SELECT count(*) AS count FROM team_records WHERE url = ?', url).count;
  }

  add(url: string, record: TeamRecord): void {
    this.store.run(
      'INSERT OR IGNORE INTO team_records VALUES (?, ?, ?, ?)',
      url,
      filedUnder(record),
      record.id,
      JSON.stringify(record),
    );
  }

  /**
   * Makes the copy of these keys what `fetch` gives, so that a purge reaches it. Only what was here
   * beforehand can go: the outbox may deliver a record while the store's answer is on its way.
   */
  async refresh(url: string, keys: string[], fetch: () => Promise<TeamRecord[]>): Promise<void> {
    const rows = this.store.all<{ key: string; id: string }>(`SELECT key, id ${OF_KEYS}`, url, JSON.stringify(keys));
    const gone = new Map(rows.map((row) => [row.key + row.id, row]));
    for (const record of await fetch()) if (!gone.delete(filedUnder(record) + record.id)) this.add(url, record);
    for (const { key, id } of gone.values()) {
      this.store.run('DELETE FROM team_records WHERE url = ? AND key = ? AND id = ?', url, key, id);
    }
  }
}
