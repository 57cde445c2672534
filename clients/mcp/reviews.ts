import { realpathSync } from 'node:fs';
import { type ApiClient, type Check, cancel, follow, SpoolError, type Verification } from '../sdk/index.ts';

const FOR_A_PERSON = 'Only the user may sign this off. Tell them that it waits.';

/** What an agent can act on, since all that it is given takes room in its context. */
function checkSummary(check: Check) {
  const { id, status, kind, source, findings, error, output, blockedBy, notes, filesChanged, sessionId } = check;
  return {
    ...{ id, eval: check.eval, kind, status, source, findings, canAskReviewer: sessionId !== null },
    ...(error && { error }),
    ...(status === 'RED' && output && { output }),
    ...(status === 'RED' && findings.length === 0 && { result: check.result }),
    ...(blockedBy.length > 0 && { blockedBy }),
    ...(filesChanged && { filesChanged }),
    notes: kind === 'human' && status === 'WAITING' ? [...notes, FOR_A_PERSON] : notes,
  };
}

export const summaryOf = ({ id, status, subject, checks, warnings, usage, saved }: Verification) => ({
  ...{ id, status, subject, warnings, costUsd: usage.costUsd, savedUsd: saved.costUsd },
  checks: checks.map(checkSummary),
});

/** Takes a check and not a session, so that no caller can write to an agent that has tools with effects. */
export async function askReviewer(client: ApiClient, folder: string, id: string, input: string, signal: AbortSignal) {
  const { workspace } = await client.call('GET /v1/checks/:id', { params: { id } });
  if (!`${realpathSync(folder)}/`.startsWith(`${workspace}/`)) {
    throw new SpoolError('not_found', `The check ${id} belongs to another workspace.`, 'Name one that `verify` gave.');
  }
  const accepted = await client.send(id, { input });
  const { run, blockedBy } = await follow(client, accepted, { signal }).catch(async (error) => {
    if (signal.aborted) await cancel(client, accepted.id);
    throw error;
  });
  if (run.status === 'done') return { answer: run.answer, filesChanged: run.filesChanged };
  const { message = `The question was ${run.status}.`, hint = '' } = blockedBy?.waitingFor ?? run.error ?? {};
  throw new SpoolError(run.error?.code ?? run.status, message, hint);
}
