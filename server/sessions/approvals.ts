import { EventEmitter } from 'node:events';
import type { Approval, ApprovalAnswer, ApprovalRule, Need } from '../contract/approvals.ts';
import type { Page, PageQuery } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { Wait } from '../contract/runs.ts';
import type { Queue } from '../queue/queue.ts';
import { randomId } from '../store/hash.ts';
import { toPage } from '../store/paging.ts';
import type { Store } from '../store/store.ts';
import type { SessionTable } from './session-table.ts';

/** The call that asks. `workspace` is whose rules hold for it. */
export interface Asker extends Pick<Approval, 'runId' | 'sessionId' | 'callId' | 'workspace'> {
  step: number;
}

type Row = Omit<Approval, 'createdAt'> & { position: number; afterCall: number; createdAt: number };

const COLUMNS = `position, id, run_id AS runId, session_id AS sessionId, call_id AS callId, workspace, kind, subject,
  question, rule, after_call AS afterCall, status, reason, created_at AS createdAt`;

const present = ({ position, afterCall, createdAt, ...row }: Row): Approval => ({
  ...row,
  createdAt: new Date(createdAt).toISOString(),
});

export const denial = ({ subject, reason }: Approval): string =>
  `The user denied this: ${subject}${reason ? `\nTheir reason: ${reason}` : ''}\nDo not look for a way around it.`;

export const waitFor = ({ id, question, subject }: Approval): Wait => ({
  reason: 'approval',
  message: `${question} ${subject}`,
  hint: `Run \`spool approve ${id}\` or \`spool deny ${id}\`.`,
  approvalId: id,
});

/** Questions to a person, and the rules that spare them. `change` fires after the commit. */
export class Approvals extends EventEmitter<{ change: [approval: Approval] }> {
  constructor(private readonly parts: { store: Store; queue: Queue; sessionTable: SessionTable }) {
    super();
    this.setMaxListeners(0);
  }

  /** The call's question about this need, which is put now unless it was before. */
  ask(asker: Asker, need: Need, afterCall = false): Approval {
    const { runId, step, callId, sessionId, workspace } = asker;
    const [earlier] = this.select(
      'run_id = ? AND step = ? AND call_id = ? AND kind = ? AND subject = ?',
      runId,
      step,
      callId,
      need.kind,
      need.subject,
    );
    if (earlier) return present(earlier);
    const [asked] = this.change(
      `INSERT INTO approvals (id, run_id, session_id, step, call_id, workspace, kind, subject, question, rule, after_call, status, created_at)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending', ?)`,
      ...[`ask_${randomId().slice(0, 8)}`, runId, sessionId, step, callId, workspace],
      ...[need.kind, need.subject, need.question, need.rule, Number(afterCall), Date.now()],
    );
    return present(asked as Row);
  }

  pendingOf(runId: string): Approval | undefined {
    return this.select("run_id = ? AND status = 'pending' ORDER BY position LIMIT 1", runId).map(present)[0];
  }

  approvedIn(runId: string, kind: Need['kind']): Need[] {
    return this.select("run_id = ? AND kind = ? AND status = 'approved'", runId, kind);
  }

  get(id: string): Approval {
    const [row] = this.select('id = ?', id);
    if (row) return present(row);
    throw new SpoolError('not_found', `There is no approval "${id}".`, '`spool approvals` shows the open ones.');
  }

  list({ cursor, limit }: PageQuery): Page<Approval> {
    const rows = this.select(
      "status = 'pending' AND position > ? ORDER BY position LIMIT +?",
      Number(cursor ?? 0),
      limit + 1,
    );
    return toPage(rows, limit, ({ position }) => position, present);
  }

  answer(id: string, { decision, reason }: ApprovalAnswer): Approval {
    const { store, queue, sessionTable } = this.parts;
    const { status, workspace, kind, rule } = this.get(id);
    if (status !== 'pending')
      throw new SpoolError(
        'already_answered',
        `${id} was ${status} already.`,
        '`spool approvals` shows the open ones.',
      );
    if (decision === 'always' && rule === null) {
      throw new SpoolError('invalid_request', 'No rule can safely stand for this one.', 'Approve it once.');
    }
    return store.write(() => {
      if (decision === 'always')
        store.run('INSERT OR IGNORE INTO approval_rules VALUES (?, ?, ?)', workspace, kind, rule);
      // A new rule answers the other open questions that it covers.
      const answered = this.change(
        `UPDATE approvals SET status = :status, reason = :reason
         WHERE status = 'pending' AND (id = :id OR (:always AND workspace = :workspace AND kind = :kind AND rule = :rule))`,
        {
          id,
          workspace,
          kind,
          rule,
          always: Number(decision === 'always'),
          reason: reason ?? null,
          status: decision === 'deny' ? 'denied' : 'approved',
        },
      );
      for (const row of answered) {
        const text =
          row.status === 'denied'
            ? denial(present(row))
            : `The user allowed this: ${row.subject}\nTry again what failed for lack of it.`;
        if (row.afterCall) sessionTable.holdNote(row.sessionId, { topic: 'approval', text });
        queue.wake(row.runId);
      }
      return this.get(id);
    });
  }

  withdraw(runId: string): void {
    if (this.pendingOf(runId))
      this.change("UPDATE approvals SET status = 'withdrawn' WHERE run_id = ? AND status = 'pending'", runId);
  }

  rules(workspace: string): ApprovalRule[] {
    return this.parts.store.all('SELECT kind, rule FROM approval_rules WHERE workspace = ?', workspace);
  }

  removeRules(workspace: string): number {
    return this.parts.store.run('DELETE FROM approval_rules WHERE workspace = ?', workspace).changes;
  }

  private select(where: string, ...parameters: unknown[]): Row[] {
    return this.parts.store.all(`SELECT ${COLUMNS} FROM approvals WHERE ${where}`, ...parameters);
  }

  private change(sql: string, ...parameters: unknown[]): Row[] {
    const { store } = this.parts;
    const rows = store.write(() => store.all<Row>(`${sql} RETURNING ${COLUMNS}`, ...parameters));
    for (const row of rows) store.afterCommit(() => this.emit('change', present(row)));
    return rows;
  }
}
