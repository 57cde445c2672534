import type { Check, Finding, Verification } from '../../sdk/index.ts';
import { oneLine, plain } from '../terminal/text.ts';
import { reasonOf, spending, tally } from './checks.ts';

const escapeData = (text: string) => plain(text).replace(/[%\n]/g, encodeURIComponent);
const escapeProperty = (text: string) => escapeData(text).replace(/[:,]/g, encodeURIComponent);
const escapeMarkdown = (text: string) => oneLine(text).replace(/[\\`*_[\]<>|~&@$!]/g, '\\$&');

function workflowCommand(level: string, properties: Record<string, string | number>, message: string): string {
  const list = Object.entries(properties).map(([name, value]) => `${name}=${escapeProperty(`${value}`)}`);
  return `::${level} ${list.join(',')}::${escapeData(message)}`;
}

const standing = ({ findings }: Check): Finding[] => findings.filter(({ dismissed }) => !dismissed);
const needsReason = (check: Check): boolean => check.status !== 'GREEN' && standing(check).length === 0;

function annotationsOf(check: Check): string[] {
  if (needsReason(check)) {
    const level = check.status === 'RED' || check.status === 'ERROR' ? 'error' : 'warning';
    const text = `${reasonOf(check)}\n${check.output ?? ''}`.trim();
    return [workflowCommand(level, { title: `${check.eval} is ${check.status}` }, text)];
  }
  return standing(check).map(({ id, blocking, priority, path, line, title, detail }) =>
    workflowCommand(
      blocking ? 'error' : priority === 'P3' ? 'notice' : 'warning',
      { file: path, line, title: `${priority} ${title}` },
      `${detail || title}\n\n${check.eval}, finding ${id}`,
    ),
  );
}

/** Workflow commands, which GitHub Actions shows beside the lines of a pull request. */
export const toAnnotations = (verification: Verification): string =>
  [
    ...verification.warnings.map((warning) => workflowCommand('warning', { title: 'Spool' }, warning)),
    ...verification.checks.flatMap(annotationsOf),
    `${verification.status}. ${tally(verification)}.`,
  ].join('\n');

export function toJobSummary(verification: Verification): string {
  const row = (cells: string[]) => `| ${cells.map(escapeMarkdown).join(' | ')} |`;
  const table = (headings: string[], rows: string[][]) =>
    rows.length > 0 ? [row(headings), `|${'---|'.repeat(headings.length)}`, ...rows.map(row)].join('\n') : [];
  const { checks, status } = verification;
  const checkRows = checks.map((check) => [
    check.eval,
    check.status,
    check.source ?? '',
    needsReason(check) ? reasonOf(check) : '',
  ]);
  const findingRows = checks
    .flatMap(standing)
    .map(({ id, priority, path, line, title }) => [priority, `${path}:${line}`, title, id]);
  const blocks = [
    `## Spool: ${status}`,
    table(['Check', 'Status', 'Source', 'Why'], checkRows),
    table(['Priority', 'Where', 'Finding', 'Id'], findingRows),
    escapeMarkdown(`${[tally(verification), ...spending(verification)].join('. ')}.`),
  ];
  return `${blocks.flat().join('\n\n')}\n`;
}
