import { addUsage, noUsage, type Usage } from '../contract/common.ts';
import type { Check, CheckStatus, Verification, VerificationStatus } from '../contract/reviews.ts';
import { type Dismissals, withDismissal } from './dismissals.ts';
import type { Verdict } from './verdicts.ts';
import type { CheckRecord, VerificationRecord } from './verification-table.ts';

/** How a verification stands, worked out from its stored facts and the dismissals of the moment. */
export interface Standing {
  record: VerificationRecord;
  verification: Verification;
  checks: CheckRecord[];
  /** The checks that nothing holds back and that nothing has been started for. */
  ready: CheckRecord[];
  /** The checks whose attempt has not ended. */
  active: CheckRecord[];
}

export interface Sources {
  verdict(id: string | null): Verdict | undefined;
  referenceOf(sessionId: string): string;
  dismissals: Dismissals;
}

const isActive = ({ attemptId, verdictId, error }: CheckRecord): boolean => !!attemptId && !verdictId && !error;
const isUnderWay = ({ status }: Check): boolean => status === 'QUEUED' || status === 'RUNNING';

/** The check by itself, whatever it waits for. */
function present(verification: VerificationRecord, record: CheckRecord, sources: Sources): Check {
  const verdict = sources.verdict(record.verdictId);
  const { shared, basis } = verdict ?? {};
  const findings = shared?.findings.map((finding) => withDismissal(finding, record.redAt, sources.dismissals)) ?? [];
  const isExcused = findings.length > 0 && !findings.some(({ blocking }) => blocking);
  const sessionId = verdict ? verdict.sessionId : record.sessionId;
  const wait = isActive(record) ? record.wait : null;
  return {
    id: record.id,
    eval: record.eval,
    kind: record.kind,
    status: shared ? (isExcused ? 'GREEN' : shared.verdict) : statusWithoutVerdict(verification, record),
    verdict: shared?.verdict ?? null,
    source: record.source,
    key: record.key,
    incremental: shared?.incremental ?? false,
    filesChanged: record.filesChanged === 1,
    blockedBy: [],
    notes: [...record.notes, ...(basis?.notes ?? []), ...(wait ? [`${wait.message} ${wait.hint ?? ''}`.trim()] : [])],
    error: record.error,
    runId: record.runId,
    sessionId,
    reference: shared?.reference ?? (sessionId && sources.referenceOf(sessionId)),
    origin: verdict
      ? { checkId: verdict.checkId, publisher: verdict.publisher, at: new Date(verdict.shared.createdAt).toISOString() }
      : null,
    result: shared?.result ?? null,
    output: verdict?.output ?? null,
    findings,
    fixed: basis?.fixed ?? [],
    usage: shared?.usage ?? record.usage ?? noUsage,
  };
}

function statusWithoutVerdict({ phase }: VerificationRecord, check: CheckRecord): CheckStatus {
  if (check.error) return 'ERROR';
  if (check.attemptId) return check.wait?.hint ? 'WAITING' : check.runStatus === 'queued' ? 'QUEUED' : 'RUNNING';
  if (!check.hasTask || phase === 'ended' || phase === 'cancelled') return 'UNREVIEWED';
  if (check.kind === 'human') return 'WAITING';
  return phase === 'running' ? 'QUEUED' : 'UNREVIEWED';
}

/** A verdict that was only looked up counts once all that the check waits for is GREEN. */
function heldBack(check: Check, awaited: Check[], dryRun: boolean): Check | undefined {
  // What is merely not run leaves a check with no verdict UNREVIEWED, and in a dry run holds nothing back.
  const overlooksUnreviewed = dryRun || check.verdict === null;
  const blockers = awaited.filter(
    (other) =>
      other.status !== 'GREEN' && !isUnderWay(other) && !(other.status === 'UNREVIEWED' && overlooksUnreviewed),
  );
  if (blockers.length === 0 && !awaited.some(isUnderWay)) return undefined;
  return {
    ...check,
    status: blockers.length > 0 ? 'BLOCKED' : 'QUEUED',
    blockedBy: blockers.map((blocker) => blocker.eval),
    ...{ verdict: null, source: null, incremental: false, notes: [], sessionId: null, reference: null, origin: null },
    ...{ result: null, output: null, findings: [], fixed: [], usage: noUsage },
  };
}

function statusOf({ phase }: VerificationRecord, checks: Check[]): VerificationStatus {
  if (phase === 'cancelled') return 'CANCELLED';
  const has = (status: CheckStatus) => checks.some((check) => check.status === status);
  if (phase === 'running') {
    const started = checks.filter(({ runId }) => runId !== null);
    return started.some(({ status }) => status === 'WAITING') && !started.some(isUnderWay) ? 'WAITING' : 'RUNNING';
  }
  const gravest = (['ERROR', 'RED', 'WAITING'] as const).find(has);
  return gravest ?? (checks.every(({ status }) => status === 'GREEN') ? 'GREEN' : 'INCOMPLETE');
}

const totalOf = (checks: Check[]): Usage => checks.reduce((total, { usage }) => addUsage(total, usage), noUsage);

export function standingOf(record: VerificationRecord, records: CheckRecord[], sources: Sources): Standing {
  const { id, workspace, plan, warnings, revision, createdAt, endedAt } = record;
  const dryRun = plan.request.dryRun ?? false;
  const checks: Check[] = [];
  const ready: CheckRecord[] = [];
  const counts: Verification['counts'] = {};
  for (const each of records) {
    const own = present(record, each, sources);
    const awaited = each.waitsFor.flatMap((number) => checks[number - 1] ?? []);
    const isBegun = each.source === 'executed' || each.source === 'joined' || each.error !== null;
    const check = (!isBegun && heldBack(own, awaited, dryRun)) || own;
    checks.push(check);
    counts[check.status] = (counts[check.status] ?? 0) + 1;
    const isFree = awaited.every(({ status }) => status === 'GREEN');
    if (isFree && !isBegun && each.hasTask && !each.verdictId && endedAt === null) ready.push(each);
  }
  const verification: Verification = {
    id,
    kind: plan.request.kind,
    workspace,
    subject: plan.subject,
    status: statusOf(record, checks),
    revision,
    dryRun,
    counts,
    usage: totalOf(checks.filter(({ source }) => source === 'executed')),
    saved: totalOf(checks.filter(({ source, verdict }) => source !== 'executed' && verdict !== null)),
    warnings,
    createdAt: new Date(createdAt).toISOString(),
    endedAt: endedAt === null ? null : new Date(endedAt).toISOString(),
    checks,
  };
  return { record, verification, checks: records, ready, active: records.filter(isActive) };
}
