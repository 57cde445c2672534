import { cost, percent, tokens } from '../cli/terminal/format.ts';
import type { Session, Usage, VerificationSummary } from '../sdk/portable.ts';

export { ago, cost, counted, duration, percent, shortId, tokens } from '../cli/terminal/format.ts';

export const titleOf = ({ title }: Pick<Session, 'title'>): string => title || 'Untitled session';

export const folderName = (path: string): string => path.split('/').at(-1) || path;

export const sentenceCase = (name: string): string =>
  name.charAt(0).toUpperCase() + name.slice(1).toLowerCase().replaceAll('_', ' ');

export const totalTokens = (usage: Pick<Usage, 'inputTokens' | 'outputTokens'>): number =>
  usage.inputTokens + usage.outputTokens;

export const hitRate = ({ cacheReadTokens, inputTokens }: Usage): number =>
  inputTokens > 0 ? cacheReadTokens / inputTokens : 0;

export const joined = (...parts: (string | false | null | undefined)[]): string => parts.filter(Boolean).join(' · ');

/** Money where the price is known, else tokens, and nothing for nothing. */
export function spent(usage: Usage): string {
  if (usage.costUsd) return cost(usage.costUsd);
  return totalTokens(usage) > 0 ? `${tokens(totalTokens(usage))} tokens` : '';
}

export const usageText = (usage: Usage): string =>
  joined(
    totalTokens(usage) > 0 && `${tokens(totalTokens(usage))} tokens`,
    usage.cacheReadTokens > 0 && `${percent(hitRate(usage))} cached`,
    !!usage.costUsd && cost(usage.costUsd),
  );

/** For display only: a cost that is unknown counts as none. */
export function sumOf(usages: Usage[]): Usage {
  const sum = (key: keyof Usage) => usages.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  return {
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    cacheReadTokens: sum('cacheReadTokens'),
    cacheWriteTokens: sum('cacheWriteTokens'),
    reasoningTokens: sum('reasoningTokens'),
    costUsd: sum('costUsd'),
  };
}

export const countsText = ({ counts }: VerificationSummary): string =>
  Object.entries(counts)
    .map(([status, count]) => `${count} ${status.toLowerCase()}`)
    .join(', ');
