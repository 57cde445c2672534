import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect } from 'vitest';
import type { Witness } from './witness.ts';

/** Each query finds the rows that break a promise. */
const BREACHES = {
  'event numbers have no gaps': `
    SELECT log_id FROM events JOIN logs ON logs.id = log_id GROUP BY log_id
    HAVING min(seq) != base_seq + 1 OR max(seq) != base_seq + count(*)`,
  'a fork has all of its base': `
    SELECT id FROM logs WHERE base_id IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM events WHERE log_id = base_id AND seq = base_seq)`,
  'a run ends exactly once': `
    WITH ends AS (SELECT run_id, count(*) AS times, data ->> 'status' AS said FROM events WHERE type = 'run_end' GROUP BY 1)
    SELECT id, status, times, said FROM runs LEFT JOIN ends ON run_id = runs.id
    WHERE kind = 'message' AND host_id IS NULL AND iif(ended_at IS NULL, times IS NOT NULL, times IS NOT 1 OR said != status)`,
  'a message is in the log once': `
    SELECT data FROM events WHERE type = 'message' AND data ->> 'from' IS NULL GROUP BY data ->> 'text' HAVING count(*) > 1`,
  'runs start in order': `
    SELECT * FROM (
      SELECT run_id, number, lag(number) OVER (PARTITION BY log_id ORDER BY seq) AS before
      FROM events JOIN runs ON runs.id = run_id WHERE type = 'run_start' AND NOT steers)
    WHERE number <= before`,
  'runs never overlap': `
    SELECT * FROM (
      SELECT run_id, type, lag(run_id) OVER log AS before, lag(type) OVER log AS ended FROM events
      WHERE run_id IN (SELECT run_id FROM events WHERE type = 'run_start') AND type NOT IN ('warning', 'pinned', 'transition')
      WINDOW log AS (PARTITION BY log_id ORDER BY seq))
    WHERE before IS NOT NULL AND (run_id != before) != (ended = 'run_end')`,
  'a call starts once and has one result': `
    SELECT data FROM events WHERE type IN ('tool_start', 'tool_result') GROUP BY type, data ->> 'callId' HAVING count(*) > 1`,
  'no run fails': `
    SELECT id, error FROM runs WHERE status = 'failed' AND error ->> 'code' NOT IN ('crash_loop', 'inputs_changed')`,
  'no check ends in an error': `
    SELECT error FROM checks WHERE error ->> 'code' NOT IN ('crash_loop', 'inputs_changed')`,
  'no review is paid for twice':
    'SELECT key FROM verdicts WHERE session_id IS NOT NULL GROUP BY key HAVING count(*) > 1',
  'no reference dangles': 'PRAGMA foreign_key_check',
  'the database is sound': "SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'",
};

const TALLIES = {
  runs: 'SELECT count(*) FROM runs',
  'runs failed as crash_loop': "SELECT count(*) FROM runs WHERE error ->> 'code' = 'crash_loop'",
  'effects called unknown': "SELECT count(*) FROM events WHERE type = 'tool_result' AND data LIKE '%are unknown%'",
  compactions: "SELECT count(*) FROM events WHERE type = 'transition' AND data ->> 'kind' = 'compaction'",
  'sub-agents': 'SELECT count(*) FROM subagents',
  verdicts: 'SELECT count(*) FROM verdicts',
  'reviews collected': "SELECT count(*) FROM attempts WHERE fate = 'collected'",
};

/** Compares what a dead daemon left on disk with what the witness has seen. */
export class Audit {
  private readonly endings = new Map<string, string>();

  constructor(
    private readonly home: string,
    private readonly ledger: string,
    private readonly witness: Witness,
  ) {}

  check(): void {
    this.reading((db) => {
      for (const [promise, sql] of Object.entries(BREACHES)) expect(db.prepare(sql).all(), promise).toEqual([]);
      this.checkAcknowledged(db);
      this.checkHeard(db);
      this.checkEffects(db);
      const replies = `SELECT data -> 'items' FROM events WHERE type = 'reply'`;
      for (const items of db.prepare<[], string>(replies).pluck().iterate()) this.witness.sawFinished(items);
    });
    expect(this.witness.breaches, this.witness.breaches[0]).toEqual([]);
    const log = readFileSync(join(this.home, 'logs/daemon.log'), 'utf8');
    expect(log.match(/.*"level":"(error|fatal)".*/g), 'the daemon logs no fault').toBeNull();
  }

  unfinished(): unknown[] {
    const sql = `
      SELECT id, status, wait FROM runs WHERE ended_at IS NULL
      UNION ALL SELECT id, phase, NULL FROM verifications WHERE ended_at IS NULL`;
    return this.reading((db) => db.prepare(sql).all());
  }

  tally(): void {
    this.witness.count('effects', this.effects().length);
    this.reading((db) => {
      for (const [name, sql] of Object.entries(TALLIES))
        this.witness.count(name, Number(db.prepare(sql).pluck().get()));
    });
  }

  private checkAcknowledged(db: Database.Database): void {
    const { runs, sessions, doomed, verifications, decisions } = this.witness;
    const column = (sql: string) => new Map(db.prepare<[], [string, string]>(sql).raw().all());
    const stored = column('SELECT id, 1 FROM sessions UNION ALL SELECT id, 1 FROM verifications');
    const lost = [...sessions, ...verifications.splice(0)].filter((id) => !stored.has(id) && !doomed.has(id));
    const texts = column(`
      SELECT coalesce(data ->> 'steerRunId', run_id), data ->> 'text' FROM events WHERE type = 'message'
      UNION ALL SELECT id, input ->> '$.message.text' FROM run_inputs JOIN runs USING (position)`);
    const statuses = column('SELECT id, status FROM runs');
    for (const [id, { sessionId, text }] of runs) {
      const isKept = statuses.has(id) && (!text || texts.get(id) === text || statuses.get(id) === 'cancelled');
      if (!isKept && !doomed.has(sessionId)) lost.push(id);
    }
    for (const [id, status] of column('SELECT id, status FROM approvals'))
      if ((decisions.get(id) ?? status) !== status) lost.push(id);
    expect(lost, 'what was acknowledged is stored').toEqual([]);

    const endings = column("SELECT id, status || ' at ' || ended_at FROM runs");
    const changed = [...endings].filter(([id, ending]) => (this.endings.get(id) ?? ending) !== ending);
    expect(changed, 'an ending is final').toEqual([]);
    for (const [id, ending] of endings) if (ending) this.endings.set(id, ending);
  }

  private checkHeard(db: Database.Database): void {
    const { heard, doomed } = this.witness;
    const find = db.prepare('SELECT 1 FROM events WHERE seq = ? AND type = ? AND at = ?');
    const unstored = heard.splice(0).filter(({ sessionId, event }) => {
      if (event.type === 'reply') this.witness.sawFinished(event.text);
      return !doomed.has(sessionId) && !find.get(event.seq, event.type, Date.parse(event.at));
    });
    expect(unstored, 'what a listener heard is stored').toEqual([]);
  }

  private checkEffects(db: Database.Database): void {
    const effects = this.effects();
    const twice = effects.filter((line, at) => effects.indexOf(line) < at);
    expect(twice, 'no effect runs twice').toEqual([]);
    const unapproved = db.prepare<[], string>("SELECT subject FROM approvals WHERE status != 'approved'").pluck().all();
    const ran = unapproved.filter((command) => effects.includes(command.split(' ')[1] ?? ''));
    expect(ran, 'no effect runs unapproved').toEqual([]);
    this.witness.sawFinished(effects.join());
  }

  private effects(): string[] {
    return readFileSync(this.ledger, 'utf8').match(/.+/g) ?? [];
  }

  /** Read-only, so that the next daemon finds the WAL as the kill left it. */
  private reading<Result>(read: (db: Database.Database) => Result): Result {
    const db = new Database(join(this.home, 'spool.db'), { readonly: true });
    try {
      return read(db);
    } finally {
      db.close();
    }
  }
}
