import { appendFileSync } from 'node:fs';
import { type Client, followVerification, type Verification } from '../../sdk/index.ts';
import { type Cli, exitCodes } from '../cli.ts';
import { cost } from '../terminal/format.ts';
import { Screen } from '../terminal/screen.ts';
import { jsonText, oneLine } from '../terminal/text.ts';
import { toAnnotations, toJobSummary } from './github.ts';
import { report } from './report.ts';
import { toSarif } from './sarif.ts';

export interface OutputFlags {
  format?: 'text' | 'sarif' | 'github';
  detach?: boolean;
}

const EXIT_CODES: Record<Verification['status'], number> = {
  ...{ GREEN: exitCodes.done, RED: exitCodes.red, ERROR: exitCodes.error, CANCELLED: exitCodes.error },
  ...{ WAITING: exitCodes.needsPerson, INCOMPLETE: exitCodes.needsPerson, RUNNING: exitCodes.needsPerson },
};

/** A dry run that finds work to do has done its own. */
const exitCodeOf = ({ status, dryRun }: Verification): number => (dryRun ? exitCodes.done : EXIT_CODES[status]);

/** A status line in a terminal. In a log, a line for each check as it ends. */
function progressOn(screen: Screen, cli: Cli): (verification: Verification) => void {
  const told = new Set<string>();
  return ({ checks, status, usage }) => {
    if (status !== 'RUNNING') return;
    const running = checks.filter((check) => check.status === 'RUNNING').map((check) => check.eval);
    const ended = checks.filter((check) => check.status !== 'RUNNING' && check.status !== 'QUEUED');
    const spent = usage.costUsd ? ` · ${cost(usage.costUsd)}` : '';
    screen.status(`${ended.length} of ${checks.length} checks${spent} · ${running.join(', ') || 'queued'}`);
    for (const check of process.stderr.isTTY || cli.json ? [] : ended) {
      if (check.runId && !told.has(check.id)) cli.note(`${check.status} ${oneLine(check.eval)}`);
      told.add(check.id);
    }
  };
}

/**
 * Stays with a verification until it ends or needs a person.
 * Ctrl-C is caught from before `accept`, so that it cancels even one whose acceptance is still on its way.
 */
export async function watchVerification(cli: Cli, client: Client, accept: () => Promise<Verification>, detach = false) {
  const interruption = new AbortController();
  const { signal } = interruption;
  const interrupt = () => interruption.abort();
  process.once('SIGINT', interrupt);
  const screen = new Screen(process.stderr);
  try {
    const accepted = await accept();
    if (detach && !signal.aborted) return { verification: accepted, code: exitCodes.done };
    const verification = await followVerification(client, accepted, {
      signal,
      onChange: progressOn(screen, cli),
    }).catch((error) => {
      if (!signal.aborted) throw error;
      screen.interrupted();
      return client.call('POST /v1/verifications/:id/cancel', { params: { id: accepted.id }, repeatable: true });
    });
    return { verification, code: signal.aborted ? exitCodes.interrupted : exitCodeOf(verification) };
  } finally {
    process.off('SIGINT', interrupt);
    screen.close();
  }
}

/** Follows a verification, prints it, and sets the exit code. */
export async function attendVerification(
  cli: Cli,
  client: Client,
  accept: () => Promise<Verification>,
  { format, detach }: OutputFlags = {},
) {
  const { verification, code } = await watchVerification(cli, client, accept, detach);
  process.exitCode = code;
  if (detach && code === exitCodes.done) {
    await cli.print(verification, () => verification.id);
    if (process.stderr.isTTY) cli.note(`Accepted. Get the result with: spool wait ${verification.id}`);
    return;
  }
  const summaryFile = format === 'github' && process.env.GITHUB_STEP_SUMMARY;
  if (summaryFile) appendFileSync(summaryFile, toJobSummary(verification));
  await cli.print(verification, () => {
    if (format === 'github') return toAnnotations(verification);
    for (const message of verification.warnings) cli.explain('warning', { message });
    return format === 'sarif' ? jsonText(toSarif(verification, client.daemonVersion)) : report(verification);
  });
  if (code === exitCodes.interrupted) cli.note(`Cancelled verification ${verification.id}.`);
}
