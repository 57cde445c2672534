import type { Problem } from '../contract/common.ts';
import type { Standing } from './standing.ts';
import type { Means } from './task.ts';
import type { VerificationRecord, VerificationTable } from './verification-table.ts';

/** Failures that every further request of a verification would meet too. */
export const haltsVerification = ({ code }: Problem): boolean => code === 'bad_key' || code === 'quota_exhausted';

/** Why a verification may make no more requests, if it may not. */
export function whyStopped(table: VerificationTable, verification: VerificationRecord): Problem | undefined {
  const { maxCostUsd } = verification.plan.request;
  if (verification.halt) return verification.halt;
  if (table.spentUsd(verification) < maxCostUsd) return undefined;
  return {
    code: 'max_cost_reached',
    message: `The verification reached its limit of $${maxCostUsd}.`,
    hint: 'Verify again to go on, as finished reviews are reused, or raise --max-cost.',
  };
}

/**
 * How many more reviews may start now. A price is known only after a request, so reviews that all started at
 * once could each overrun the limit. Near it they go one at a time.
 */
export function affordableReviews({ record, checks, active }: Standing, { reviewers }: Means): number {
  const reviews = checks.filter(({ kind, attemptId }) => kind === 'agent' && attemptId);
  const costs = reviews.map(({ usage }) => usage?.costUsd ?? 0);
  const spent = costs.reduce((sum, cost) => sum + cost, 0);
  const underWay = active.filter(({ kind }) => kind === 'agent').length;
  const ended = reviews.length - underWay;
  const guess = Math.max(0, ...Object.values(reviewers).map(({ expectedUsd }) => expectedUsd));
  const expected = ended > 0 && spent > 0 ? spent / ended : guess;
  return Math.max(1, Math.floor((record.plan.request.maxCostUsd - spent) / expected) || 1) - underWay;
}
