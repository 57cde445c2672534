import { median } from './time.mjs';

const round = (n) => (n >= 100 ? Math.round(n) : Number(n.toPrecision(3)));

function cell(values = ['-']) {
  if (typeof values[0] !== 'number') return [...new Set(values)].join(' / ');
  const [low, high] = [round(Math.min(...values)), round(Math.max(...values))];
  return `${round(median(values))}${low === high ? '' : ` (${low}-${high})`}`;
}

function printTable(head, rows) {
  if (rows.length === 0) return;
  for (const row of [head, head.map(() => '---'), ...rows]) console.log(`| ${row.join(' | ')} |`);
  console.log();
}

/** A figure with its target. `limit` may come from the same run, as a multiple of git's time does. */
export const atMost = (value, limit, target) => ({ value, target, sign: '≤', limit });
export const atLeast = (value, limit, target) => ({ value, target, sign: '≥', limit });

function verdict([row, { value, target, sign, limit }]) {
  if (!Number.isFinite(limit)) return [row, round(value), target, '-', 'nothing to compare with'];
  const isMet = sign === '≤' ? value <= limit : value >= limit;
  return [row, round(value), target, `${sign} ${round(limit)}`, isMet ? 'met' : 'MISSED'];
}

function medianOfTargeted(repeats) {
  const [value, limit] = ['value', 'limit'].map((field) => median(repeats.map((each) => each[field])));
  return { ...repeats[0], value, limit };
}

/** Prints the plain figures, and then those with a target. `results` is row → driver → one value a repeat. */
export function report({ title, drivers, compare }, results) {
  const rows = Object.entries(results);
  const hasTarget = ([, { spool }]) => spool?.[0]?.target !== undefined;
  console.log(`\n## ${title}\n`);
  printTable(
    ['', ...drivers],
    rows.filter((row) => !hasTarget(row)).map(([row, values]) => [row, ...drivers.map((name) => cell(values[name]))]),
  );
  const targeted = [
    ...rows.filter(hasTarget).map(([row, { spool }]) => [row, medianOfTargeted(spool)]),
    ...(compare?.((row, driver = 'spool') => median(results[row]?.[driver] ?? [])) ?? []),
  ];
  const measured = targeted.filter(([, { value }]) => Number.isFinite(value));
  printTable(['', 'Median', 'Target', 'That is', ''], measured.map(verdict));
}
