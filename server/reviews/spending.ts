import { EventEmitter, once } from 'node:events';
import { noUsage, type Problem } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { Ending } from '../contract/runs.ts';
import type { Pin } from '../contract/settings.ts';
import { costOf } from '../providers/catalogue.ts';
import type { ModelRequest } from '../sessions/role.ts';
import type { Parts } from './parts.ts';
import { BYTES_A_TOKEN } from './prompt.ts';
import type { Standing } from './standing.ts';
import type { Means, Request } from './task.ts';
import type { VerificationRecord, VerificationTable } from './verification-table.ts';

const DEFAULT_MAX_COST_USD = 10;
const TYPICAL_REQUEST_BYTES = 90_000;
/** Reasoning included. The providers' own limits are so far above any review's that few could run at once. */
const LONG_REPLY_TOKENS = 32_000;
/** OpenRouter says what it charged, also for a model that has no list price here. */
const UNLISTED_REQUEST_USD = 1;
const WITHOUT_A_PRICE = 'Leave out --max-cost, and bound each review with -c budget.max_tokens=N.';

const limitOf = ({ plan }: VerificationRecord): number => plan.request.maxCostUsd ?? DEFAULT_MAX_COST_USD;

/** What a request costs with nothing cached and a long reply. Null for a model of unknown price. */
async function allowanceFor({ config: { model, max_output_tokens = Infinity } }: Pin, bytes: number) {
  const [inputTokens, outputTokens] = [
    Math.ceil(bytes / BYTES_A_TOKEN),
    Math.min(max_output_tokens, LONG_REPLY_TOKENS),
  ];
  const usd = await costOf(model, { ...noUsage, inputTokens, outputTokens, costUsd: undefined });
  return usd ?? (model.startsWith('openrouter/') ? UNLISTED_REQUEST_USD : null);
}

/** What to set aside for a review that is yet to start. Refuses a limit that was asked for and could not be kept. */
export async function expectedUsd(pin: Pin, { maxCostUsd }: Request): Promise<number> {
  const usd = await allowanceFor(pin, TYPICAL_REQUEST_BYTES);
  if (usd !== null || maxCostUsd === undefined) return usd ?? 0;
  const message = `--max-cost cannot be kept, as the price of ${pin.config.model} is unknown.`;
  throw new SpoolError('invalid_request', message, WITHOUT_A_PRICE);
}

/** Failures that every further request of a verification would meet too. */
export const haltsVerification = ({ code }: Problem): boolean => code === 'bad_key' || code === 'quota_exhausted';

/** Why a verification may make no more requests, if it may not. */
export function whyStopped(table: VerificationTable, verification: VerificationRecord): Problem | undefined {
  if (verification.halt) return verification.halt;
  const { usd, unpriced } = table.spent(verification);
  if (unpriced > 0 && verification.plan.request.maxCostUsd !== undefined) {
    const message = '--max-cost cannot be kept, as the provider did not say what a request used.';
    return { code: 'max_cost_reached', message, hint: WITHOUT_A_PRICE };
  }
  if (usd < limitOf(verification)) return undefined;
  return {
    code: 'max_cost_reached',
    message: `The verification reached its limit of $${limitOf(verification)}.`,
    hint: 'Verify again to go on, as finished reviews are reused, or raise --max-cost.',
  };
}

/** How many more reviews may start now, so that what is left goes to finishing some and not to beginning all. */
export function affordableReviews({ record, checks, active }: Standing, { reviewers }: Means): number {
  const reviews = checks.filter(({ kind, attemptId }) => kind === 'agent' && attemptId);
  const spent = reviews.reduce((sum, { usage }) => sum + (usage?.costUsd ?? 0), 0);
  const underWay = active.filter(({ kind }) => kind === 'agent').length;
  const guesses = Object.values(reviewers).map((reviewer) => reviewer.expectedUsd);
  const expected = Math.max(spent / Math.max(1, reviews.length - underWay), ...guesses);
  return Math.max(1, Math.floor((limitOf(record) - spent) / expected) || 1) - underWay;
}

/**
 * A request's price is known only once it ends, so each has an allowance set aside for it, and waits while the
 * others' take up all that is left. However many reviews run at once, only the last request can pass the limit.
 */
export class Allowances {
  /** By run. A review keeps its allowance between its requests, and so goes on before a waiting one starts. */
  private readonly held = new Map<string, { usd: number; payers: string[] }>();
  private readonly changes = new EventEmitter().setMaxListeners(0);

  constructor(private readonly parts: Parts) {
    parts.queue.on('change', ({ id, status, endedAt }) => (status === 'waiting' || endedAt !== null) && this.free(id));
    parts.queue.on('resumed', () => this.held.clear());
  }

  /** A review goes on while any verification wants it and may pay for it. */
  async admit({ run, pin, signal }: ModelRequest, bytes: number): Promise<Ending | undefined> {
    const { attempts, table } = this.parts;
    const usd = (await allowanceFor(pin, bytes)) ?? 0;
    const { id } = attempts.ofRun(run.id);
    for (;;) {
      const wanting = table.wanting(id);
      const reasons = wanting.map((verification) => whyStopped(table, verification));
      const [error] = reasons;
      if (!reasons.includes(undefined)) return error ? { status: 'failed', error } : { status: 'cancelled' };
      if (wanting.some((verification, index) => !reasons[index] && this.hasRoom(verification, run.id))) {
        return void this.held.set(run.id, { usd, payers: wanting.map((verification) => verification.id) });
      }
      this.free(run.id);
      await once(this.changes, 'freed', { signal });
    }
  }

  private hasRoom(verification: VerificationRecord, runId: string): boolean {
    let { usd } = this.parts.table.spent(verification);
    for (const [other, held] of this.held)
      if (other !== runId && held.payers.includes(verification.id)) usd += held.usd;
    return usd < limitOf(verification);
  }

  private free(runId: string): void {
    if (this.held.delete(runId)) this.changes.emit('freed');
  }
}
