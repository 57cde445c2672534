import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import type { Endpoint } from './endpoint.ts';
import { connectionError, cutStreamError, refusalError, silenceError, strangeAnswerError } from './failures.ts';
import { parseJson } from './json.ts';
import { ProviderError } from './provider-error.ts';
import { type ReplyDecoder, StreamError } from './reply-decoder.ts';
import { post } from './sdk.ts';
import { readBody, succeeded } from './transport.ts';
import type { OnDelta, WireReply } from './wire.ts';
import { wires } from './wires.ts';

const LONGEST_EVENT = 16 * 1024 * 1024;
const LONGEST_STRANGE_ANSWER = 64 * 1024;
/** How long a stream may stay open after its last event, so that its socket can be used again. */
const LINGER_MS = 1000;

/** Feeds the decoder until it has ended or the stream has, for whatever reason. */
function decode(endpoint: Endpoint, response: IncomingMessage, decoder: ReplyDecoder, onProgress: () => void) {
  return new Promise<void>((resolve, reject) => {
    let hasEvents = false;
    let hasProgress = false;
    let opening = '';
    const parser = createParser({
      maxBufferSize: LONGEST_EVENT,
      onEvent(message) {
        hasEvents = true;
        if (decoder.push(message)) hasProgress = true;
      },
      onError(error) {
        if (error.type === 'max-buffer-size-exceeded') throw new StreamError('The stream held an event without end.');
      },
    });
    const feed = (chunk: string) => {
      try {
        hasProgress = false;
        parser.feed(chunk);
      } catch (error) {
        response.destroy();
        reject(error instanceof StreamError ? refusalError(endpoint, { body: error.body }) : error);
      }
      if (hasProgress) onProgress();
      if (!hasEvents && opening.length < LONGEST_STRANGE_ANSWER) opening += chunk;
      if (!decoder.ended) return;
      response.off('data', feed);
      const linger = setTimeout(() => response.destroy(), LINGER_MS).unref();
      response.once('close', () => clearTimeout(linger));
      resolve();
    };
    response.setEncoding('utf8').on('data', feed);
    response.once('close', () => {
      const isDocument = response.complete && !hasEvents && /^\s*[<{[]/.test(opening);
      if (isDocument) reject(strangeAnswerError(endpoint, parseJson(opening), 'an event stream'));
      else resolve();
    });
  });
}

export interface RequestOptions {
  signal: AbortSignal;
  onDelta: OnDelta;
  sessionId?: string;
}

/** One attempt at one reply. Throws a ProviderError, or the signal's reason. */
export async function requestReply(
  endpoint: Endpoint,
  body: Buffer,
  { signal, onDelta }: RequestOptions,
): Promise<WireReply> {
  signal.throwIfAborted();
  const attempt = new AbortController();
  const cancel = () => attempt.abort(signal.reason);
  signal.addEventListener('abort', cancel);
  const idle = setTimeout(() => attempt.abort(silenceError(endpoint)), endpoint.idleTimeoutMs);
  try {
    const response = await post(endpoint, body, attempt.signal).catch((error) => {
      throw connectionError(endpoint, error);
    });
    if (!succeeded(response)) {
      const { statusCode: status, headers } = response;
      throw refusalError(endpoint, { status, headers, body: await readBody(response).catch(() => '') });
    }
    const decoder = wires[endpoint.wire].decoder(onDelta);
    await decode(endpoint, response, decoder, () => idle.refresh());
    const reply = decoder.finish();
    if (!reply) throw cutStreamError(endpoint);
    return reply;
  } catch (error) {
    throw attempt.signal.aborted && error instanceof ProviderError ? attempt.signal.reason : error;
  } finally {
    clearTimeout(idle);
    signal.removeEventListener('abort', cancel);
  }
}
