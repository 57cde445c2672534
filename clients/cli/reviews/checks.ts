import type { Check, Verification } from '../../sdk/index.ts';
import { counted, usageLine } from '../terminal/format.ts';

export const lacksVerdict = ({ status }: Check): boolean => status !== 'GREEN' && status !== 'RED';

/** The parts of a change come and go, so they all count as one rule. */
export const ruleOf = ({ kind }: Verification, check: Check): string => (kind === 'review' ? kind : check.eval);

/** Why a check is not GREEN, where no finding says so. */
export function reasonOf({ status, kind, error, blockedBy, notes, result }: Check): string {
  // A message of several lines ends with a command's output.
  if (error) return [error.message, error.hint].join(error.message.includes('\n') ? '\n' : ' ');
  if (status === 'BLOCKED') return `Blocked by ${blockedBy.join(', ')}.`;
  if (status !== 'RED') return notes.join(' ') || `It is ${status}.`;
  if (kind === 'command') return `The command exited with code ${result?.exitCode}.`;
  return `Signed off as RED. ${result?.note ?? ''}`.trim();
}

export function tally({ counts }: Pick<Verification, 'counts'>): string {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const parts = Object.entries(counts).map(([status, count]) => `${count} ${status}`);
  return [counted(total, 'check'), parts.join(', ')].filter(Boolean).join(': ');
}

export function spending({ usage, saved }: Verification): string[] {
  const spent = usage.inputTokens > 0 ? `Spent ${usageLine(usage)}` : 'Nothing spent';
  return saved.inputTokens > 0 ? [spent, `Reuse saved ${usageLine(saved)}`] : [spent];
}
