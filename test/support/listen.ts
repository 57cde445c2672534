import { get, type IncomingMessage } from 'node:http';
import { createParser } from 'eventsource-parser';
import { onTestFinished } from 'vitest';
import type { DaemonEvent, Delta, SessionEvent } from '../../server/contract/events.ts';
import type { TestSpool } from './spool.ts';

export interface Heard {
  id: string | undefined;
  data: SessionEvent | Delta | DaemonEvent;
}

/** Opens an event stream. `heard` grows until the test ends; `response.pause()` stops reading. */
export async function listen(spool: TestSpool, path: string, headers: Record<string, string> = {}) {
  const { url, token } = spool.daemon;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(
      url + path,
      { headers: { authorization: `Bearer ${token}`, accept: 'text/event-stream', ...headers } },
      resolve,
    ).on('error', reject);
  });
  onTestFinished(() => void response.destroy());
  const heard: Heard[] = [];
  const parser = createParser({ onEvent: ({ id, data }) => heard.push({ id, data: JSON.parse(data) }) });
  response
    .setEncoding('utf8')
    .on('data', parser.feed)
    .on('error', () => {});
  return { heard, response };
}
