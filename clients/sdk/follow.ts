import type { Run } from '../../server/contract/runs.ts';
import type { ApiClient, StreamEvent } from './api-client.ts';
import { hasCode } from './error.ts';

export interface Outcome {
  run: Run;
  /** The run that needs a person: this one, or the one that holds its session's lock. */
  blockedBy?: Run;
}

export interface FollowOptions {
  /** Gets the run's own events and deltas, and changes of the connection. */
  onEvent?: (event: StreamEvent) => void;
  /** Ends the following, not the run. */
  signal?: AbortSignal;
}

const readRun = (client: ApiClient, id: string) => client.call('GET /v1/runs/:id', { params: { id } });

/** Resolves once the run is final or cannot go on without a person. */
export async function follow(client: ApiClient, run: Run, { onEvent, signal }: FollowOptions = {}): Promise<Outcome> {
  if (run.endedAt) return { run };
  if (!run.sessionId) {
    return { run: await client.call('GET /v1/runs/:id', { params: { id: run.id }, query: { wait: 'true' }, signal }) };
  }
  // A steered message has no events of its own: it shares those of the run that took it in.
  let followed = run.id;
  for await (const event of client.events(run.sessionId, { after: run.afterSeq, signal })) {
    if (event.type === 'message' && event.steerRunId === run.id) followed = event.runId ?? followed;
    const ours = event.type === 'connection' || event.runId === followed || event.runId === run.id;
    if (ours) onEvent?.(event);
    if (ours && event.type === 'run_end') break;
    if (event.type === 'connection' ? event.state === 'open' : event.type === 'waiting' && event.hint) {
      const now = await standing(client, run.id);
      if (now.blockedBy) return now;
    }
  }
  return { run: await readRun(client, run.id) };
}

/** Resolves once the run has ended, which it may have done by itself. */
export async function cancel(client: ApiClient, id: string): Promise<Run> {
  const run = await client.call('POST /v1/runs/:id/cancel', { params: { id }, repeatable: true });
  return run.endedAt ? run : client.call('GET /v1/runs/:id', { params: { id: run.id }, query: { wait: 'true' } });
}

/** The run as it stands, once this caller has given any key that it misses. */
export async function standing(client: ApiClient, id: string): Promise<Outcome> {
  const now = await look(client, id);
  // Only once it is missed: a key that was lent ahead may have gone to a daemon that has since died.
  if (now.blockedBy?.waitingFor?.reason !== 'key') return now;
  await lendKeys(client);
  return look(client, id);
}

/** The run that holds the session's lock, or is next to. */
export async function activeRun(client: ApiClient, sessionId: string | null): Promise<Run | undefined> {
  for await (const run of client.list('GET /v1/runs', { query: { open: 'true' } })) {
    if (run.sessionId === sessionId) return run;
  }
  return undefined;
}

/** A daemon holds callers' keys in memory only, so a new one has to be given them again. */
export async function lendKeys(client: ApiClient): Promise<void> {
  try {
    await client.call('POST /v1/auth', { body: { env: client.env }, repeatable: true });
  } catch (error) {
    // The run itself reports a broken config, if that holds it up.
    if (!hasCode(error, 'invalid_config')) throw error;
  }
}

async function look(client: ApiClient, id: string): Promise<Outcome> {
  const run = await readRun(client, id);
  return { run, blockedBy: await blockerOf(client, run) };
}

async function blockerOf(client: ApiClient, run: Run): Promise<Run | undefined> {
  if (run.needsPerson && run.waitingFor) return run;
  if (run.endedAt || run.number === 1 || (run.status !== 'queued' && !run.steered)) return undefined;
  const active = await activeRun(client, run.sessionId);
  return active?.needsPerson ? active : undefined;
}
