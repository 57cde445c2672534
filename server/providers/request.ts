import type { IncomingMessage } from 'node:http';
import { type Endpoint, withFreshKey } from './endpoint.ts';
import { connectionError, cutStreamError, refusalError, silenceError } from './failures.ts';
import { ProviderError } from './provider-error.ts';
import { readStream } from './read-stream.ts';
import type { OnDelta, WireReply } from './reply-decoder.ts';
import { post } from './sdk.ts';
import { readBody, succeeded } from './transport.ts';
import { wires } from './wires.ts';

export interface RequestOptions {
  signal: AbortSignal;
  onDelta: OnDelta;
  sessionId?: string;
}

async function openStream(endpoint: Endpoint, body: Buffer, signal: AbortSignal): Promise<IncomingMessage> {
  const response = await post(endpoint, body, signal).catch((error) => {
    throw connectionError(endpoint, error);
  });
  if (succeeded(response)) return response;
  const { statusCode: status, headers } = response;
  throw refusalError(endpoint, { status, headers, body: await readBody(response).catch(() => '') });
}

/** A ChatGPT plan wants to be told the session. No other provider is. */
const inSession = (endpoint: Endpoint, sessionId: string | undefined): Endpoint =>
  endpoint.renewKey && sessionId
    ? { ...endpoint, headers: { ...endpoint.headers, 'session-id': sessionId } }
    : endpoint;

/** One attempt at one reply. Throws a ProviderError, or the signal's reason. */
export async function requestReply(
  endpoint: Endpoint,
  body: Buffer,
  { signal, onDelta, sessionId }: RequestOptions,
): Promise<WireReply> {
  signal.throwIfAborted();
  const attempt = new AbortController();
  const cancel = () => attempt.abort(signal.reason);
  signal.addEventListener('abort', cancel);
  const idle = setTimeout(() => attempt.abort(silenceError(endpoint)), endpoint.idleTimeoutMs);
  try {
    return await withFreshKey(inSession(endpoint, sessionId), attempt.signal, async (keyed) => {
      const response = await openStream(keyed, body, attempt.signal);
      const decoder = wires[keyed.wire].decoder(onDelta);
      await readStream(keyed, response, decoder, () => idle.refresh());
      const reply = decoder.finish();
      if (!reply) throw cutStreamError(keyed);
      return reply;
    });
  } catch (error) {
    throw attempt.signal.aborted && error instanceof ProviderError ? attempt.signal.reason : error;
  } finally {
    clearTimeout(idle);
    signal.removeEventListener('abort', cancel);
  }
}
