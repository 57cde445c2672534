import { hasCode } from '../sdk/error.ts';
import {
  type Approval,
  type ApprovalAnswer,
  type Client,
  type FollowOptions,
  follow,
  type Outcome,
  type Run,
} from '../sdk/index.ts';
import { unmasked } from '../sdk/unmasked.ts';
import { ask, canAsk } from './input.ts';
import { shortId } from './terminal/format.ts';
import type { Screen } from './terminal/screen.ts';
import { err, indent, oneLine } from './terminal/text.ts';

export const questionText = ({ question, subject }: Approval): string =>
  `${err(['bold', 'yellow'], oneLine(question))}\n${indent(unmasked(subject))}`;

export const choicesText = ({ rule }: Approval): string =>
  `[y] once  ${rule === null ? '' : `[a] always allow ${oneLine(unmasked(rule), 50)}  `}[n REASON] deny`;

/** Undefined for a line that is no answer. */
export function parseAnswer(line: string, { rule }: Approval): ApprovalAnswer | undefined {
  if (/^y(es)?$/i.test(line)) return { decision: 'once' };
  if (/^a(lways)?$/i.test(line) && rule !== null) return { decision: 'always' };
  // In "no network" the first word is part of the reason.
  const reason = line.replace(/^(n\b[\s,:.]*|no([,:.]\s*|$))/i, '');
  return /^no?\b/i.test(line) ? { decision: 'deny', reason: reason || undefined } : undefined;
}

/** Asks until there is an answer, here or from another client. False at the end of input. */
async function settle(client: Client, id: string, blocked: Run, signal: AbortSignal | undefined): Promise<boolean> {
  const approval = await client.call('GET /v1/approvals/:id', { params: { id } });
  const over = new AbortController();
  const either = signal ? AbortSignal.any([signal, over.signal]) : over.signal;
  // Whatever the session does next shows that someone else has answered.
  const watch = async (sessionId: string) => {
    const { lastSeq } = await client.call('GET /v1/sessions/:id', { params: { id: sessionId } });
    for await (const _ of client.events(sessionId, { after: lastSeq, signal: either })) {
      if ((await client.call('GET /v1/approvals/:id', { params: { id } })).status !== 'pending') return over.abort();
    }
  };
  watch(blocked.sessionId ?? approval.sessionId).catch(() => {});
  try {
    const asker = approval.runId === blocked.id ? '' : err('dim', `Sub-agent ${shortId(approval.sessionId)} asks:\n`);
    process.stderr.write(`\n${asker}${questionText(approval)}\n`);
    for (;;) {
      const line = await ask(`${choicesText(approval)}: `, either);
      signal?.throwIfAborted();
      if (over.signal.aborted) process.stderr.write(`${err('dim', 'answered elsewhere')}\n`);
      if (line === undefined) return over.signal.aborted;
      const body = parseAnswer(line, approval);
      if (body) return !!(await client.call('POST /v1/approvals/:id', { params: { id }, body }));
    }
  } catch (error) {
    if (hasCode(error, 'already_answered')) return true;
    throw error;
  } finally {
    over.abort();
  }
}

/** Follows a run, and puts its questions to the person at the terminal, if there is one. */
export async function followAsking(
  client: Client,
  run: Run,
  screen: Screen,
  { signal, onEvent }: FollowOptions,
): Promise<Outcome> {
  for (let { afterSeq } = run; ; ) {
    const outcome = await follow(
      client,
      { ...run, afterSeq },
      {
        signal,
        onEvent(event) {
          if ('seq' in event) afterSeq = event.seq;
          onEvent?.(event);
        },
      },
    );
    const { blockedBy } = outcome;
    const id = blockedBy?.waitingFor?.approvalId;
    if (!id || !canAsk()) return outcome;
    screen.close();
    if (!(await settle(client, id, blockedBy, signal))) return outcome;
  }
}
