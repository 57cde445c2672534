import { type Client, cancel, type Outcome, type Run } from '../sdk/index.ts';
import { followAsking } from './approval.ts';
import { type Cli, exitCodes } from './cli.ts';
import { duration, shortId, usageLine } from './terminal/format.ts';
import { Screen } from './terminal/screen.ts';
import { err, plain } from './terminal/text.ts';
import { Transcript } from './terminal/transcript.ts';

/**
 * Stays with a run until it ends or needs a person, and sets the exit code.
 * Ctrl-C is caught from before `accept`, so that it cancels even a run whose acceptance is still on its way.
 */
export async function attend(cli: Cli, client: Client, accept: () => Promise<Run>, detach = false): Promise<void> {
  const interruption = new AbortController();
  const { signal } = interruption;
  process.once('SIGINT', () => interruption.abort());
  const accepted = await accept().catch((error) =>
    signal.aborted ? process.exit(exitCodes.interrupted) : Promise.reject(error),
  );
  if (detach && !signal.aborted) {
    await cli.print(accepted, () => accepted.id);
    if (process.stderr.isTTY) cli.note(`Accepted. Get the answer with: spool wait ${accepted.id}`);
    return;
  }

  if (accepted.filesChanged)
    cli.explain('warning', { message: 'The files have changed since this review. The reviewer is told.' });
  const screen = new Screen(process.stderr);
  const transcript = new Transcript(screen, {
    answers: process.stdout.isTTY && !cli.json,
    activity: process.stderr.isTTY,
  });
  let outcome: Outcome;
  try {
    screen.status('Queued');
    outcome = await followAsking(client, accepted, screen, { signal, onEvent: (event) => transcript.add(event) });
  } catch (error) {
    if (!signal.aborted) throw error;
    screen.interrupted();
    screen.status('Cancelling');
    outcome = { run: await cancel(client, accepted.id) };
  } finally {
    screen.close();
  }

  const { run } = outcome;
  await cli.print(run, () => (run.answer && !transcript.hasShown(run.answer) ? plain(run.answer) : undefined));
  const code = conclude(cli, outcome);
  process.exitCode = signal.aborted ? exitCodes.interrupted : code;
}

function conclude(cli: Cli, { run, blockedBy }: Outcome): number {
  if (process.stderr.isTTY) process.stderr.write('\n');
  if (blockedBy) {
    const { message = 'The run needs a person.', hint = '' } = blockedBy.waitingFor ?? {};
    const whose = blockedBy.id === run.id ? '' : `Run ${blockedBy.number} of this session comes first. `;
    cli.explain('waiting', { message: whose + message, hint: `${hint} Then: spool wait ${run.id}`.trim() });
    return exitCodes.needsPerson;
  }
  if (run.status === 'failed' && run.error) cli.explain('error', run.error);
  if (process.stderr.isTTY) process.stderr.write(`${closingLine(run)}\n`);
  else if (run.status === 'cancelled') cli.note(`Cancelled run ${run.id}.`);
  return run.status === 'done' ? exitCodes.done : exitCodes.error;
}

function closingLine({ status, usage, createdAt, endedAt, sessionId }: Run): string {
  const mark =
    status === 'done' ? err('green', '✓') : status === 'failed' ? err('red', '✗ Failed') : err('yellow', '■ Cancelled');
  const time = duration(Date.parse(endedAt ?? createdAt) - Date.parse(createdAt));
  const facts = [time, usage.inputTokens > 0 && usageLine(usage), sessionId && `session ${shortId(sessionId)}`];
  return `${mark} ${err('dim', facts.filter(Boolean).join(' · '))}`;
}
