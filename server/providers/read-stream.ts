import type { IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import type { Endpoint } from './endpoint.ts';
import { refusalError, strangeAnswerError } from './failures.ts';
import { parseJson } from './json.ts';
import { type ReplyDecoder, StreamError } from './reply-decoder.ts';

const LONGEST_EVENT = 16 * 1024 * 1024;
const LONGEST_DOCUMENT = 64 * 1024;
/** How long a stream may stay open after its last event, so that its socket can be used again. */
const LINGER_MS = 1000;

function release(response: IncomingMessage): void {
  if (response.complete) return;
  const linger = setTimeout(() => response.destroy(), LINGER_MS).unref();
  response.once('close', () => clearTimeout(linger));
}

/** JSON on a line that is no event: an error in a server's own style, or an event that was damaged. */
const strayError = (line: string) =>
  new StreamError(parseJson(line.replace(/^error:/, '')) ?? 'The stream held a line that is no event.');

/** Feeds the decoder until it has ended or the stream has, for whatever reason. */
export function readStream(
  endpoint: Endpoint,
  response: IncomingMessage,
  decoder: ReplyDecoder,
  onProgress: () => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    let hasEvents = false;
    let hasProgress = false;
    /** What has come, until the first event shows that this is a stream and not a document. */
    let opening = '';
    let stray = '';
    const fail = (error: unknown) =>
      reject(error instanceof StreamError ? refusalError(endpoint, { body: error.body }) : error);
    const parser = createParser({
      maxBufferSize: LONGEST_EVENT,
      onEvent(message) {
        if (decoder.ended) return;
        if (stray) throw strayError(stray);
        hasEvents = true;
        if (decoder.push(message)) hasProgress = true;
      },
      onError({ type, line = '' }) {
        if (type === 'max-buffer-size-exceeded') throw new StreamError('The stream held an event without end.');
        if (line.includes('{')) stray ||= line;
      },
    });
    const feed = (chunk: string) => {
      hasProgress = false;
      try {
        // The parser knows a byte order mark only as bytes, and would drop the line that it starts.
        parser.feed(hasEvents || opening ? chunk : chunk.replace(/^\ufeff/, ''));
      } catch (error) {
        response.destroy();
        return fail(error);
      }
      if (!hasEvents && opening.length < LONGEST_DOCUMENT) opening += chunk;
      if (hasProgress) onProgress();
      if (!decoder.ended) return;
      response.off('data', feed);
      release(response);
      resolve();
    };
    response.setEncoding('utf8').on('data', feed);
    response.once('close', () => {
      const isDocument = response.complete && !hasEvents && /^\s*[<{[]/.test(opening);
      if (isDocument) reject(strangeAnswerError(endpoint, parseJson(opening), 'an event stream'));
      else if (stray) fail(strayError(stray));
      else resolve();
    });
  });
}
