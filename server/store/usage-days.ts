import type { UsageDay } from '../contract/web.ts';
import type { Store } from './store.ts';

type Row = Pick<UsageDay, 'day' | 'steps' | 'unpricedSteps'> &
  UsageDay['usage'] &
  Record<'savedInput' | 'savedOutput' | 'savedCost', number>;

const LAST_DAYS = `
  WITH RECURSIVE ages (age) AS (SELECT ? - 1 UNION ALL SELECT age - 1 FROM ages WHERE age > 0),
    days (day) AS (SELECT date('now', 'localtime', -age || ' days') FROM ages)
  SELECT day, total(steps) AS steps, total(unpriced_steps) AS unpricedSteps, total(input_tokens) AS inputTokens,
    total(output_tokens) AS outputTokens, total(cache_read_tokens) AS cacheReadTokens,
    total(cache_write_tokens) AS cacheWriteTokens, total(reasoning_tokens) AS reasoningTokens,
    total(cost_usd) AS costUsd, total(saved_input_tokens) AS savedInput, total(saved_output_tokens) AS savedOutput,
    total(saved_cost_usd) AS savedCost
  FROM days LEFT JOIN usage_days USING (day) GROUP BY day ORDER BY day`;

/** One entry for each of the last `count` days, idle ones too. Triggers keep the sums. */
export const usageByDay = (store: Store, count: number): UsageDay[] =>
  store
    .all<Row>(LAST_DAYS, count)
    .map(({ day, steps, unpricedSteps, savedInput, savedOutput, savedCost, ...usage }) => ({
      day,
      steps,
      unpricedSteps,
      usage,
      saved: { inputTokens: savedInput, outputTokens: savedOutput, costUsd: savedCost },
    }));
