import { callOnce } from '../../sdk/exchange.ts';
import type { HttpRequest, HttpResponse, Transport } from '../../sdk/portable.ts';
import type { FromView, ToView } from '../messages.ts';

/** Reaches the daemon through the extension. */
export function relayedTransport(post: (message: FromView) => void): Transport {
  const inboxes = new Map<number, ReadableStreamDefaultController<ToView>>();
  // Not from 0: a view that is moved to another window starts again, while answers to its past self may still come.
  let lastId = Date.now();
  addEventListener('message', ({ data }: MessageEvent<ToView>) => inboxes.get(data.id)?.enqueue(data));

  async function send({ method, path, headers, body, signal }: HttpRequest): Promise<HttpResponse> {
    signal?.throwIfAborted();
    const id = ++lastId;
    const inbox = new ReadableStream<ToView>({ start: (controller) => void inboxes.set(id, controller) }).getReader();
    function close(): void {
      inboxes.get(id)?.close();
      if (inboxes.delete(id)) post({ type: 'abort', id });
      signal?.removeEventListener('abort', close);
    }
    async function next(): Promise<ToView> {
      const { value } = await inbox.read();
      if (value?.type === 'end' || value?.type === 'failure') close();
      if (!value || value.type === 'failure') throw new Error(value?.message ?? 'the request was closed');
      return value;
    }
    async function* text() {
      for (let message = await next(); message.type === 'text'; message = await next()) yield message.text;
    }
    signal?.addEventListener('abort', close);
    post({ type: 'request', id, method, path, headers, body: body && new TextDecoder().decode(body) });
    const head = await next();
    if (head.type !== 'head') throw new Error('the answer has no head');
    return { status: head.status, contentType: head.contentType, text: text(), close };
  }

  const endpoint = { url: 'its local address', send };
  return {
    env: {},
    endpoint: () => endpoint,
    isBack: () => callOnce(endpoint, 'GET /v1/health').then(Boolean, () => false),
  };
}
