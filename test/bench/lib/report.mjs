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

function verdict({ row, driver = 'spool', target, atMost, atLeast }, figure) {
  const value = figure(row, driver);
  const bound = (atMost ?? atLeast)(figure);
  const name = driver === 'spool' ? row : `${row}: ${driver}`;
  if (!Number.isFinite(bound)) return [name, round(value), target, '-', 'nothing to compare with'];
  const isMet = atMost ? value <= bound : value >= bound;
  return [name, round(value), target, `${atMost ? '≤' : '≥'} ${round(bound)}`, isMet ? 'met' : 'MISSED'];
}

/** Prints every figure, and then those that have a target. `results` is row → driver → one value a repeat. */
export function report({ title, targets = [] }, drivers, results) {
  const figure = (row, driver = 'spool') => median(results[row]?.[driver] ?? []);
  console.log(`\n## ${title}\n`);
  printTable(
    ['', ...drivers],
    Object.entries(results).map(([row, byDriver]) => [row, ...drivers.map((driver) => cell(byDriver[driver]))]),
  );
  const measured = targets.filter(({ row, driver }) => Number.isFinite(figure(row, driver)));
  printTable(
    ['', 'Median', 'Target', 'That is', ''],
    measured.map((target) => verdict(target, figure)),
  );
}
