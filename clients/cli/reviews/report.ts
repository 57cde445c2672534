import type { Check, CheckStatus, Finding, Verification } from '../../sdk/index.ts';
import { ago, counted } from '../terminal/format.ts';
import { indent, oneLine, out, plain, type Style } from '../terminal/text.ts';
import { reasonOf, spending, tally } from './checks.ts';

const OUTPUT_LINES = 30;

const COLOURS: Record<CheckStatus | Verification['status'], Extract<Style, string>> = {
  ...{ GREEN: 'green', RED: 'red', ERROR: 'red', QUEUED: 'dim', RUNNING: 'cyan' },
  ...{ BLOCKED: 'yellow', WAITING: 'yellow', UNREVIEWED: 'yellow', INCOMPLETE: 'yellow', CANCELLED: 'yellow' },
};

export const colourOf = (status: keyof typeof COLOURS) => COLOURS[status];

/** Whose verdict it is. */
export function sourceOf({ id, source, origin, incremental }: Check): string {
  const whose = origin?.publisher ?? (origin?.checkId !== id && origin?.checkId);
  const from = whose && origin ? ` from ${whose}, ${ago(origin.at)}` : '';
  return [source && source + from, incremental && 'incremental'].filter(Boolean).join(', ');
}

export function findingLines({ id, priority, path, line, title, detail, blocking, dismissed }: Finding): string {
  const place = `${oneLine(path)}:${line}`;
  if (dismissed)
    return out(
      'dim',
      `${place} ${priority} ${oneLine(title)} [${oneLine(id)}] dismissed: ${oneLine(dismissed.reason)}`,
    );
  const heading = `${out('cyan', place)} ${out(blocking ? 'red' : 'yellow', priority)} ${out('bold', oneLine(title))}`;
  return [`${heading} ${out('dim', `[${oneLine(id)}]`)}`, indent(plain(detail.trim()))].filter(Boolean).join('\n');
}

function outputOf({ output, status, id }: Check): string[] {
  const lines = status === 'RED' && output?.trim() ? plain(output).trimEnd().split('\n') : [];
  const cut = lines.length - OUTPUT_LINES;
  return cut > 0 ? [out('dim', `${counted(cut, 'line')} before these: spool check ${id}`), ...lines.slice(cut)] : lines;
}

function detailsOf(check: Check): string[] {
  const { status, findings, fixed, notes, filesChanged, kind, id, source } = check;
  const hasReason = status === 'ERROR' || status === 'BLOCKED' || (status === 'RED' && findings.length === 0);
  return [
    ...(hasReason ? [plain(reasonOf(check))] : []),
    ...(status === 'ERROR' ? [] : notes.map(plain)),
    ...outputOf(check),
    ...findings.map(findingLines),
    ...(source === 'executed' ? fixed : []).map(({ id, title }) => out('green', `fixed: ${oneLine(title)} [${id}]`)),
    ...(filesChanged ? [out('yellow', 'Its files have changed since: this verdict is for them as they were.')] : []),
    ...(status === 'WAITING' && kind === 'human' ? [`Decide with: spool signoff ${id} green|red`] : []),
  ];
}

export function checkLines(check: Check, nameWidth = 0): string {
  const status = out(['bold', colourOf(check.status)], check.status.padEnd(10));
  const facts = [check.sessionId && check.id, sourceOf(check)].filter(Boolean).join('  ');
  const heading = `${status} ${oneLine(check.eval).padEnd(nameWidth)}  ${out('dim', oneLine(facts))}`.trimEnd();
  return [heading, ...detailsOf(check).map((text) => indent(text))].join('\n');
}

const needsAttention = ({ status, findings }: Check): boolean => status !== 'GREEN' || findings.length > 0;

function nextSteps({ checks }: Verification): string[] {
  const check = checks.find(({ findings }) => findings.some(({ blocking }) => blocking));
  const finding = check?.findings.find(({ blocking }) => blocking);
  if (!check || !finding) return [];
  return [
    ...(check.sessionId ? [`Ask why:    spool session send ${check.id} "Why?"`] : []),
    'Fix them:   spool fix',
    `Accept one: spool dismiss ${oneLine(finding.id)} --reason "..."`,
  ];
}

/** Each check with its source and findings, then what was spent and what reuse saved. */
export function report(verification: Verification, { hints = true } = {}): string {
  const { checks, status, subject, dryRun, counts } = verification;
  if (checks.length === 0) return `Nothing to review in ${oneLine(subject)}.`;
  const nameWidth = Math.min(60, Math.max(...checks.map((check) => check.eval.length)));
  const outcome = dryRun
    ? `${out('bold', 'Dry run')}  ${counts.UNREVIEWED ?? 0} of ${counted(checks.length, 'check')} would run`
    : `${out(['bold', colourOf(status)], status)}  ${tally(verification)}`;
  const closing = [...(dryRun ? [] : spending(verification)), ...(hints ? nextSteps(verification) : [])];
  return [
    // What needs attention comes last, where a terminal still shows it.
    ...checks
      .toSorted((a, b) => Number(needsAttention(a)) - Number(needsAttention(b)))
      .map((check) => checkLines(check, nameWidth)),
    '',
    `${outcome} ${out('dim', `(${oneLine(subject)})`)}`,
    ...closing.map((line) => out('dim', line)),
  ].join('\n');
}
