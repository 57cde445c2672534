import type { Usage } from '../contract/common.ts';
import { type Ending, failure } from '../contract/runs.ts';
import type { Budget } from '../contract/settings.ts';

export interface Spent {
  steps: number;
  usage: Usage;
}

export const budgetSpent = (key: string, limit: number | string | undefined): Ending =>
  failure(
    'budget_exceeded',
    `The run reached its limit of ${key} = ${limit}.`,
    `Send another message to go on from here, or raise the limit with -c ${key}=VALUE.`,
  );

/** Why the run may take no further step, if it may not. */
export function overBudget(budget: Budget, { steps, usage }: Spent): Ending | undefined {
  const used = {
    max_steps: steps,
    max_cost_usd: usage.costUsd ?? 0,
    max_tokens: usage.inputTokens + usage.outputTokens,
  };
  const key = (['max_steps', 'max_cost_usd', 'max_tokens'] as const).find(
    (key) => used[key] >= (budget[key] ?? Infinity),
  );
  return key && budgetSpent(`budget.${key}`, budget[key]);
}
