import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../contract/common.ts';
import type { Priority, RecordedFinding } from '../contract/reviews.ts';
import type { SharedVerdict, TeamRecord } from '../contract/team-store.ts';
import { randomId } from '../store/hash.ts';
import type { Store } from '../store/store.ts';
import type { AnchoredFinding } from './finding-ids.ts';
import type { Scope } from './inputs.ts';
import type { SharedVerdicts } from './shared-verdicts.ts';
import type { Request } from './task.ts';

/** What a verdict was judged on. It stays on this machine. */
export interface Basis {
  tree: string;
  denyRead: string[];
  scope: Scope;
  settings: JsonObject;
  chain?: number;
  /** Of its findings, in order. */
  anchors?: string[];
  fixed?: RecordedFinding[];
  /** For a part of a change: no older verdict on its diff carries over. */
  forced?: boolean;
  notes?: string[];
}

export interface Verdict {
  shared: SharedVerdict;
  publisher: string | null;
  checkId: string | null;
  sessionId: string | null;
  basis: Basis | null;
  output: string | null;
}

export interface NewVerdict extends Omit<SharedVerdict, 'id' | 'createdAt' | 'supersedes'> {
  workspace: string;
  forced: boolean;
  checkId: string | null;
  sessionId?: string | null;
  basis: Basis;
  output?: string;
}

export interface LatestVerdict {
  kind: Request['kind'];
  eval: string;
  verdictId: string;
  checkId: string;
  redAt: Priority;
}

type Row = Omit<Verdict, 'shared' | 'basis'> & { shared: string; basis: string | null };

const SELECT = 'SELECT shared, publisher, check_id AS checkId, session_id AS sessionId, basis, output FROM verdicts';
const SELECT_LATEST = `SELECT verification_kind AS kind, eval, verdict_id AS verdictId, check_id AS checkId,
  red_at AS redAt FROM latest_verdicts`;

const toVerdict = (row: Row): Verdict => ({
  ...row,
  shared: JSON.parse(row.shared),
  basis: row.basis && JSON.parse(row.basis),
});

/** A command can fail for reasons that no key covers, such as a service that was down. */
export const isReusable = ({ kind, verdict }: SharedVerdict): boolean => kind !== 'command' || verdict === 'GREEN';

export const anchoredFindings = (verdict: Verdict | undefined): AnchoredFinding[] =>
  verdict?.shared.findings.map((finding, index) => ({ ...finding, anchor: verdict.basis?.anchors?.[index] ?? '' })) ??
  [];

/** Every verdict that was made or used in this state folder. */
export class Verdicts {
  /** A verdict never changes, and each verification reads most of the last one's again. */
  private readonly parsed = new LRUCache<string, Verdict>({ maxSize: 2 * 1024 ** 2 });

  constructor(
    private readonly store: Store,
    private readonly shared: SharedVerdicts,
  ) {}

  find(id: string | null | undefined): Verdict | undefined {
    if (!id) return undefined;
    const cached = this.parsed.get(id);
    const row = cached ? undefined : this.store.get<Row>(`${SELECT} WHERE id = ?`, id);
    if (!row) return cached;
    const verdict = toVerdict(row);
    this.parsed.set(id, verdict, { size: row.shared.length + (row.basis?.length ?? 0) + (row.output?.length ?? 0) });
    return verdict;
  }

  newest(key: string): SharedVerdict | undefined {
    const sql = 'SELECT id FROM verdicts WHERE key = ? AND publisher IS NULL ORDER BY position DESC LIMIT 1';
    return this.find(this.store.get<{ id: string }>(sql, key)?.id)?.shared;
  }

  reusable(key: string): SharedVerdict | undefined {
    const verdict = this.newest(key);
    return verdict && isReusable(verdict) ? verdict : undefined;
  }

  /** The newest verdicts on the same diff, in other snapshots. */
  ofDiff(diffKey: string): Verdict[] {
    return this.select('diff_key = ? ORDER BY position DESC LIMIT 3', diffKey);
  }

  /** Whether a teammate's verdict has since been used in its place. */
  isOverruled({ id, key }: SharedVerdict): boolean {
    const sql = `SELECT 1 FROM verdicts WHERE id > :key || '/' AND id < :key || '0'
      AND position > (SELECT position FROM verdicts WHERE id = :id)`;
    return !!this.store.get(sql, { id, key });
  }

  /** The reusable verdicts that were made in a workspace, or that it reuses from another here. Oldest first. */
  madeIn(workspace: string): SharedVerdict[] {
    const isUsed = 'id IN (SELECT verdict_id FROM latest_verdicts WHERE workspace = :workspace)';
    const made = this.select(`(workspace = :workspace OR ${isUsed}) AND publisher IS NULL ORDER BY position`, {
      workspace,
    });
    return made.map(({ shared }) => shared).filter(isReusable);
  }

  /** Returns its id. */
  add({ workspace, forced, checkId, sessionId, basis, output, ...judged }: NewVerdict): string {
    const sql = 'SELECT id FROM verdicts WHERE key = ? AND publisher IS NULL';
    const supersedes = forced ? this.store.all<{ id: string }>(sql, judged.key).map(({ id }) => id) : [];
    const verdict: SharedVerdict = { id: randomId() + randomId(), ...judged, supersedes, createdAt: Date.now() };
    this.store.write(() => {
      this.store.run(
        `INSERT INTO verdicts (id, key, workspace, check_id, session_id, diff_key, shared, basis, output)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[verdict.id, verdict.key, workspace, checkId, sessionId ?? null, verdict.part?.diffKey ?? null],
        ...[JSON.stringify(verdict), JSON.stringify(basis), output ?? null],
      );
      if (isReusable(verdict)) this.shared.made(verdict, { workspace, forced });
    });
    return verdict.id;
  }

  /** Returns its id here, which no teammate can make equal to that of another verdict. */
  addFromTeam(workspace: string, { publisher, ...verdict }: TeamRecord): string {
    const id = `${verdict.key}/${verdict.id}`;
    const sql = 'INSERT OR IGNORE INTO verdicts (id, key, workspace, publisher, shared) VALUES (?, ?, ?, ?, ?)';
    this.store.run(sql, id, verdict.key, workspace, publisher, JSON.stringify(verdict));
    return id;
  }

  latest(workspace: string, evalId: string): Verdict | undefined {
    const sql = `${SELECT_LATEST} WHERE workspace = ? AND verification_kind = 'verify' AND eval = ?`;
    return this.find(this.store.get<LatestVerdict>(sql, workspace, evalId)?.verdictId);
  }

  allLatest(workspace: string): LatestVerdict[] {
    return this.store.all(`${SELECT_LATEST} WHERE workspace = ?`, workspace);
  }

  kindOfLatest(checkId: string): Request['kind'] {
    return this.store.one<LatestVerdict>(`${SELECT_LATEST} WHERE check_id = ?`, checkId).kind;
  }

  setLatest(workspace: string, { kind, eval: evalId, verdictId, checkId, redAt }: LatestVerdict): void {
    const sql = 'INSERT OR REPLACE INTO latest_verdicts VALUES (?, ?, ?, ?, ?, ?)';
    this.store.run(sql, workspace, kind, evalId, verdictId, checkId, redAt);
  }

  /** A review's parts are its own: the next review replaces them all. */
  forgetLatestReview(workspace: string): void {
    this.store.run("DELETE FROM latest_verdicts WHERE workspace = ? AND verification_kind = 'review'", workspace);
  }

  private select(where: string, ...parameters: unknown[]): Verdict[] {
    return this.store.all<Row>(`${SELECT} WHERE ${where}`, ...parameters).map(toVerdict);
  }
}
