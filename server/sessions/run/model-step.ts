import type { Outcome } from '../../contract/runs.ts';
import { costOf } from '../../providers/catalogue.ts';
import { endpointOf, howToGiveKey, originOf } from '../../providers/credentials.ts';
import { ProviderError } from '../../providers/provider-error.ts';
import type { Provider } from '../../providers/registry.ts';
import { requestReply } from '../../providers/request.ts';
import { truncationWarning } from '../../providers/truncation.ts';
import type { Store } from '../../store/store.ts';
import type { MessageRun } from '../message-run.ts';
import type { Feed } from '../views/feed.ts';
import type { ActiveRun } from './active-run.ts';
import type { NewReply } from './recorder.ts';
import type { Retries } from './retries.ts';
import type { RunKeys } from './run-keys.ts';

export interface ModelStepParts {
  store: Store;
  feed: Feed;
  retries: Retries;
  runKeys: RunKeys;
}

export interface Attempt {
  body: Buffer;
  /** Listeners are not shown it as it streams. */
  quiet?: boolean;
  /** Changes what will be sent, in answer to a refusal. False if nothing can be done about it. */
  remedy(error: ProviderError): boolean;
}

/** Makes one request. Returns its reply; or how the run ends or waits; or nothing, if it is to go round again. */
export async function attempt(
  parts: ModelStepParts,
  active: ActiveRun,
  { body, quiet, remedy }: Attempt,
): Promise<NewReply | Outcome | undefined> {
  const { run, record, provider, signal } = active;
  const pause = parts.retries.pauseOf(provider);
  if (pause) return pause;
  const access = parts.runKeys.accessFor(run, provider);
  if (!access) return waitForKey(run, provider);

  await parts.store.committed();
  const startedAt = performance.now();
  try {
    const { items, stop, tokens } = await requestReply(endpointOf(provider, access), body, {
      signal,
      sessionId: run.sessionId,
      onDelta: quiet ? () => {} : parts.feed.deltas(run.sessionId, run.id),
    });
    const durationMs = Math.round(performance.now() - startedAt);
    const { model } = active.pin.config;
    const usage = { ...tokens, costUsd: await costOf(model, tokens) };
    const warning = truncationWarning(provider, body, tokens.inputTokens);
    if (warning) record.warning(warning);
    return { model, wire: provider.wire, items, stop, usage, durationMs };
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (parts.store.write(() => remedy(error))) return undefined;
    const attempts = (active.working.attempts ?? 0) + 1;
    record.working({ attempts });
    return parts.retries.after(error, attempts, provider);
  }
}

function waitForKey({ id, state }: MessageRun, provider: Provider): Outcome {
  const origin = originOf(provider.baseUrlIsFixed ? provider.baseUrl : state.route.baseUrl);
  const message = `The run needs a key for ${provider.name} at ${origin}. A caller's key does not outlive the daemon.`;
  return {
    status: 'waiting',
    wait: { reason: 'key', message, hint: `${howToGiveKey(provider)} Then run \`spool wait ${id}\`.` },
  };
}
