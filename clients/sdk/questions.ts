import type { Approval, ApprovalAnswer } from '../../server/contract/approvals.ts';
import type { Wait } from '../../server/contract/runs.ts';
import type { ApiClient, StreamEvent } from './api-client.ts';
import { hasCode } from './error.ts';
import { activeRun, standing } from './follow.ts';

/** What a session's run needs a person for. */
export interface Question {
  wait: Wait;
  /** Absent when the person must act elsewhere, as for a missing key. */
  approval?: Approval;
  /** Aborts once the run no longer waits for this, whoever answered. */
  over: AbortSignal;
}

/** Does nothing if another client answered first. */
export async function answer(client: ApiClient, { id }: Approval, body: ApprovalAnswer): Promise<void> {
  try {
    await client.call('POST /v1/approvals/:id', { params: { id }, body, repeatable: true });
  } catch (error) {
    if (!hasCode(error, 'already_answered')) throw error;
  }
}

interface OpenQuestion {
  question: Question;
  runId: string;
  controller: AbortController;
  /** Until the stream has come this far, the call that it is about may not have been shown. */
  dueAtSeq: number;
  isPut: boolean;
}

/** Tells from a session's stream when a question opens and when it is over. */
export class Questions {
  private open: OpenQuestion | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly sessionId: string,
  ) {}

  get current(): Question | undefined {
    return this.open?.isPut ? this.open.question : undefined;
  }

  async notice(event: StreamEvent): Promise<void> {
    if (event.type === 'connection' && event.state === 'open') {
      await this.check((await activeRun(this.client, this.sessionId))?.id);
    } else if (event.type === 'waiting' && event.hint) await this.check(event.runId);
    else if (this.open && 'seq' in event) await this.check(this.open.runId);
  }

  /** The question to put after the event `seq`. Each is given once. */
  due(seq: number): Question | undefined {
    if (!this.open || this.open.isPut || seq < this.open.dueAtSeq) return undefined;
    this.open.isPut = true;
    return this.open.question;
  }

  close(): void {
    const { open } = this;
    this.open = undefined;
    open?.controller.abort();
  }

  private async check(runId: string | null | undefined): Promise<void> {
    const { client } = this;
    const blocked = runId ? (await standing(client, runId)).blockedBy : undefined;
    const wait = blocked?.waitingFor;
    if (wait && wait.hint === this.open?.question.wait.hint) return;
    this.close();
    if (!wait) return;
    const [{ lastSeq }, approval] = await Promise.all([
      client.call('GET /v1/sessions/:id', { params: { id: this.sessionId } }),
      wait.approvalId ? client.call('GET /v1/approvals/:id', { params: { id: wait.approvalId } }) : undefined,
    ]);
    if (approval && approval.status !== 'pending') return;
    const controller = new AbortController();
    const question = { wait, approval, over: controller.signal };
    this.open = { question, runId: blocked.id, controller, dueAtSeq: lastSeq, isPut: false };
  }
}
