import { existsSync } from 'node:fs';
import type { DoctorCheck } from '../contract/daemon.ts';
import type { Pruned } from '../contract/reviews.ts';
import { Turns, takingTurns } from '../workspace/pace.ts';
import { SNAPSHOT_LIFE_MS } from '../workspace/snapshots/snapshots.ts';
import type { Fate } from './attempts.ts';
import type { Intake } from './intake.ts';
import { ownerOfAttempt, ownerOfVerification, placeOfCheck } from './names.ts';
import type { Parts } from './parts.ts';
import type { Verifier } from './verifier.ts';

const inMiB = (bytes: number): string => `${Number((bytes / 2 ** 20).toPrecision(4))} MiB`;

/** Of each workspace. Twice as many may gather, because giving back a snapshot's disk means repacking the others. */
const RECORDS_KEPT = 50;

/** Conversations whose review has ended, and that no person wrote in. */
const COLLECTABLE = `
  FROM attempts JOIN sessions ON sessions.id = attempts.session_id
  WHERE bytes IS NOT NULL AND fate IS NULL
    AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.session_id = sessions.id AND number > 1)`;

const SIZE_OF_SESSION = `
  (SELECT total(octet_length(data)) FROM events WHERE log_id = attempts.session_id) +
  (SELECT total(length(content)) FROM blob_uses JOIN blobs USING (hash) WHERE log_id = attempts.session_id)`;

/** Ended records that are old or past the newest of their workspace, and waits that nobody came back to. */
const OLD_RECORDS = `
  SELECT position FROM (
    SELECT position, phase, created_at, row_number() OVER (PARTITION BY workspace ORDER BY position DESC) AS rank
    FROM verifications)
  WHERE CASE phase WHEN 'running' THEN 0 WHEN 'waiting' THEN rank > :kept AND created_at < :longAgo
    ELSE rank > :kept OR created_at < :longAgo END`;

/** A conversation needs its snapshot for follow-ups, and an eval's latest verdict for its re-review. */
const NEEDS_SNAPSHOT = `
  usage IS NULL OR session_id IN (SELECT id FROM sessions)
  OR id IN (SELECT verdicts.check_id FROM latest_verdicts JOIN verdicts ON verdicts.id = verdict_id)`;

interface Conversation {
  sessionId: string;
  bytes: number;
}

/** Keeps saved reviews, old records and their snapshots within bounds. Verdicts are never collected. */
export class Collector {
  private readonly turns = new Turns();

  constructor(
    private readonly parts: Parts,
    verifier: Verifier,
    private readonly intake: Intake,
  ) {
    verifier.on('ended', () => void this.collect().catch(parts.onFault));
  }

  /** What the daemon does by itself. */
  async collect(): Promise<void> {
    const removed = await this.removeConversations();
    const overdue = { kept: RECORDS_KEPT * 2, longAgo: Date.now() - SNAPSHOT_LIFE_MS * 2 };
    if (removed.length > 0 || this.parts.store.get(OLD_RECORDS, overdue)) await this.giveBackDisk();
  }

  async prune(dryRun = false): Promise<Pruned> {
    this.parts.config.current();
    const conversations = dryRun ? this.overLimit() : await this.removeConversations();
    if (!dryRun) await this.giveBackDisk();
    const bytes = conversations.reduce((sum, each) => sum + each.bytes, 0);
    return { removedSessions: conversations.map(({ sessionId }) => sessionId), dryRun, bytes };
  }

  /** Called last in the write that ends a review. */
  keepOrDrop(sessionId: string): void {
    const { store } = this.parts;
    store.run(`UPDATE attempts SET bytes = ${SIZE_OF_SESSION} WHERE session_id = ?`, sessionId);
    if (this.limits().saveReviews === false) this.remove(sessionId, 'not_saved');
  }

  examineSessions(): Omit<DoctorCheck, 'name'> {
    const details = this.count();
    const message = `${details.sessions} saved reviews can be collected, and hold ${inMiB(details.bytes)}.`;
    return details.bytes > this.limits().maxBytes
      ? { status: 'WARN', message: `${message} Run \`spool prune\`.`, details }
      : { status: 'PASS', message, details };
  }

  examineLimits(): Omit<DoctorCheck, 'name'> {
    const details = this.limits();
    const problem = this.parts.config.problem()?.message;
    if (problem?.includes(' sessions.')) return { status: 'FAIL', message: problem, details };
    const message = `Above ${inMiB(details.maxBytes)}, saved reviews are collected down to ${inMiB(details.targetBytes)}.`;
    return { status: 'PASS', message, details };
  }

  private limits() {
    const {
      max_bytes = Number.MAX_SAFE_INTEGER,
      target_bytes,
      save_reviews,
    } = this.parts.config.latestValid()?.sessions ?? {};
    return {
      maxBytes: max_bytes,
      targetBytes: target_bytes ?? Math.floor(max_bytes * 0.75),
      saveReviews: save_reviews,
    };
  }

  private count(): { sessions: number; bytes: number } {
    return this.parts.store.one(`SELECT count(*) AS sessions, total(bytes) AS bytes ${COLLECTABLE}`);
  }

  private overLimit(): Conversation[] {
    const { store } = this.parts;
    const { maxBytes, targetBytes } = this.limits();
    // An upper bound that reads one index, which is all that most verifications pay.
    const bound = 'SELECT total(bytes) AS bytes FROM attempts WHERE bytes IS NOT NULL AND fate IS NULL';
    if (store.one<{ bytes: number }>(bound).bytes <= maxBytes) return [];
    let { bytes } = this.count();
    if (bytes <= maxBytes) return [];
    const oldestFirst = store.all<Conversation>(
      `SELECT session_id AS sessionId, bytes ${COLLECTABLE} ORDER BY position`,
    );
    return oldestFirst.filter((conversation) => {
      const isOver = bytes > targetBytes;
      bytes -= conversation.bytes;
      return isOver;
    });
  }

  private async removeConversations(): Promise<Conversation[]> {
    const removed: Conversation[] = [];
    const turn = takingTurns();
    for (const conversation of this.overLimit()) {
      if (this.remove(conversation.sessionId, 'collected')) removed.push(conversation);
      if (turn.isOver()) await turn.next();
    }
    return removed;
  }

  /** False if a person has written in it meanwhile. */
  private remove(sessionId: string, fate: Fate): boolean {
    const { store, sessionTable } = this.parts;
    if (!store.get(`SELECT 1 ${COLLECTABLE} AND session_id = ?`, sessionId)) return false;
    store.write(() => {
      sessionTable.delete(sessionId);
      store.run('UPDATE attempts SET fate = ?, job = NULL WHERE session_id = ?', fate, sessionId);
    });
    return true;
  }

  private giveBackDisk(): Promise<void> {
    const { store, snapshots, table, sessionTable } = this.parts;
    return this.turns.take('', async () => {
      const old = { kept: RECORDS_KEPT, longAgo: Date.now() - SNAPSHOT_LIFE_MS };
      for (const { position } of store.all<{ position: number }>(OLD_RECORDS, old)) {
        store.run('DELETE FROM verifications WHERE position = ?', position);
        await store.committed();
      }
      for (const { workspace } of store.all<{ workspace: string }>('SELECT DISTINCT workspace FROM latest_verdicts')) {
        for (const name of existsSync(workspace) ? [] : ['unseen_files', 'command_uses', 'latest_verdicts']) {
          store.run(`DELETE FROM ${name} WHERE workspace = ?`, workspace);
        }
      }
      const owners = await snapshots.owners();
      const open = new Set([...this.intake.arriving, ...table.open().map(({ id }) => id)]);
      const needed = store.all<{ id: string }>(`SELECT id FROM attempts WHERE ${NEEDS_SNAPSHOT}`);
      const kept = new Set([...[...open].map(ownerOfVerification), ...needed.map(({ id }) => ownerOfAttempt(id))]);
      for (const owner of owners.filter((each) => /^(verification|attempt):/.test(each) && !kept.has(each))) {
        const isStarting = open.has(placeOfCheck(owner.slice('attempt:'.length))?.verificationId ?? '');
        if (!isStarting) await snapshots.release(owner);
      }
      await snapshots.collect();
      await sessionTable.logs.sweep();
      await store.releaseFreePages();
    });
  }
}
