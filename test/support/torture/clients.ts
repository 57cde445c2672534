import { once } from 'node:events';
import type { Approval } from '../../../server/contract/approvals.ts';
import type { Page } from '../../../server/contract/common.ts';
import type { Verification } from '../../../server/contract/reviews.ts';
import type { Run } from '../../../server/contract/runs.ts';
import type { Session } from '../../../server/contract/sessions.ts';
import { wireNames } from '../fake-model.ts';
import { writeFiles } from '../files.ts';
import { gate } from '../gate.ts';
import { listen } from '../listen.ts';
import type { TestSpool } from '../spool.ts';
import type { Dice } from './dice.ts';
import type { Witness } from './witness.ts';

const SESSIONS_IN_USE = 6;
const MOST_OPEN_RUNS = 14;
const WEIGHTS = { send: 24, create: 2, fork: 2, compact: 2, cancel: 1, undo: 1, remove: 1, verify: 2, prune: 1 };
/** What a fair request can be told, given the others that run beside it. */
const FAIR_REFUSALS = /session_busy|_not_found|already_answered|undo_conflict|no history yet|ends at event/;

/** People and editors that keep a daemon busy, and tell the witness what it acknowledged. */
export class Clients {
  private up = gate();
  private isUp = false;
  private readonly inUse: string[] = [];
  private readonly listeners: { sessionId: string; heard: Awaited<ReturnType<typeof listen>>['heard'] }[] = [];
  private serial = 0;

  constructor(
    private readonly spool: TestSpool,
    private readonly witness: Witness,
    private readonly dice: Dice,
    private readonly reviewed: string,
  ) {}

  async daemonIsUp(): Promise<void> {
    for (const sessionId of this.inUse.slice(-3)) {
      const { heard, response } = await listen(this.spool, `/v1/sessions/${sessionId}/events`);
      response.on('data', () => this.witness.emit('heard'));
      this.listeners.push({ sessionId, heard });
    }
    this.isUp = true;
    this.up.open();
  }

  daemonIsDown(): void {
    if (this.isUp) this.up = gate();
    this.isUp = false;
    for (const { sessionId, heard } of this.listeners.splice(0)) {
      for (const { data: event } of heard) if ('seq' in event) this.witness.heard.push({ sessionId, event });
    }
  }

  /** One thing that a person might do. With much work open, they wait for the model instead. */
  async act(signal: AbortSignal): Promise<void> {
    const open = await this.call<Page<Run>>('GET /v1/runs?open=true');
    await this.answerQuestions();
    if (open && open.items.length >= MOST_OPEN_RUNS) {
      const patience = AbortSignal.any([signal, AbortSignal.timeout(100)]);
      return void (await once(this.witness, 'replied', { signal: patience }).catch(() => {}));
    }
    const action = this.inUse.length < 3 ? 'create' : this.dice.weighted(WEIGHTS);
    await this[action](this.inUse.length > 0 ? this.dice.pick(this.inUse) : '');
  }

  async answerQuestions(): Promise<void> {
    for (const { id } of (await this.call<Page<Approval>>('GET /v1/approvals'))?.items ?? []) {
      const decision = this.dice.weighted({ once: 3, deny: 1 });
      if (await this.call(`POST /v1/approvals/${id}`, { decision }))
        this.witness.decisions.set(id, decision === 'once' ? 'approved' : 'denied');
    }
  }

  private async send(sessionId: string): Promise<void> {
    const text = `message ${this.serial++}`;
    const body = { input: text, busy: this.dice.weighted({ queue: 12, steer: 2, interrupt: 1 }), env: this.spool.env };
    // One whose answer was lost is sent again, as the SDK does. So are a few others, as if it had been.
    for (let answers = this.dice.below(8) ? 1 : 2; answers > 0; ) {
      const run = await this.call<Run>(`POST /v1/sessions/${sessionId}/runs`, body, text);
      if (run) this.witness.runs.set(run.id, { sessionId, text });
      if (run !== undefined) answers--;
    }
  }

  private async create(): Promise<void> {
    const config = {
      model: `${this.dice.pick(wireNames)}/model`,
      permissions: this.dice.pick(['full-access', 'workspace-write']),
    };
    this.use(await this.call('POST /v1/sessions', { workspace: this.spool.workspace, config }));
  }

  private async fork(id: string): Promise<void> {
    const source = await this.call<Session>(`GET /v1/sessions/${id}`);
    if (!source) return;
    const config = this.dice.below(2) ? { model: `${this.dice.pick(wireNames)}/model` } : {};
    this.use(await this.call(`POST /v1/sessions/${id}/fork`, { at: 1 + this.dice.below(source.lastSeq), config }));
  }

  private async compact(sessionId: string): Promise<void> {
    const run = await this.call<Run>(`POST /v1/sessions/${sessionId}/compact`, { focus: `point ${this.serial++}` });
    if (run) this.witness.runs.set(run.id, { sessionId });
  }

  private async cancel(): Promise<void> {
    const latest = [...this.witness.runs.keys()].slice(-10);
    if (latest.length > 0) await this.call(`POST /v1/runs/${this.dice.pick(latest)}/cancel`);
  }

  private async undo(): Promise<void> {
    await this.call(`POST /v1/sessions/${this.dice.pick([...this.witness.sessions])}/undo`, { force: true });
  }

  private async remove(): Promise<void> {
    const { sessions, doomed } = this.witness;
    const retired = [...sessions].filter((id) => !this.inUse.includes(id) && !doomed.has(id));
    if (retired.length < 2) return;
    const id = this.dice.pick(retired);
    doomed.add(id);
    await this.call(`DELETE /v1/sessions/${id}`);
  }

  private async verify(): Promise<void> {
    if (this.dice.below(4)) writeFiles(this.reviewed, { 'notes/a.md': `Version ${this.serial++}.\n` });
    const body = { workspace: this.reviewed, trust: true, env: this.spool.env };
    const verification = await this.call<Verification>('POST /v1/verifications', body);
    if (verification) this.witness.verifications.push(verification.id);
  }

  private async prune(): Promise<void> {
    await this.call('POST /v1/prune', {});
  }

  private use(session: Session | null | undefined): void {
    if (!session) return;
    this.witness.sessions.add(session.id);
    if (this.inUse.push(session.id) > SESSIONS_IN_USE) this.inUse.shift();
  }

  /** Null for a refusal, and undefined if the daemon died before it answered. */
  private async call<Answer>(route: string, body?: unknown, key?: string): Promise<Answer | null | undefined> {
    await this.up;
    const answer = await this.spool
      .fetch(route, body, key ? { 'idempotency-key': key } : {})
      .then(async (response) => ({ ok: response.ok, text: await response.text() }))
      .catch(() => undefined);
    if (!answer) return undefined;
    if (!answer.ok && !FAIR_REFUSALS.test(answer.text)) this.witness.breaches.push(`${route}: ${answer.text}`);
    if (!answer.ok) return null;
    if (route.startsWith('GET')) return JSON.parse(answer.text);
    this.witness.count(route.replace(/(run_|ask_)?[0-9a-f]{8,}/, ':id'));
    this.witness.emit('acknowledged');
    return JSON.parse(answer.text);
  }
}
