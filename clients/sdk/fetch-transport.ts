import { callOnce } from './exchange.ts';
import type { Endpoint, HttpRequest, HttpResponse, Transport } from './transport.ts';

/** For a browser: a daemon at a fixed address, whose return it waits for but cannot bring about. */
export function fetchTransport({ url, token }: Pick<Endpoint, 'url' | 'token'>): Transport {
  const send = async ({ path, ...request }: HttpRequest): Promise<HttpResponse> => {
    const response = await fetch(url + path, request);
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    async function* text() {
      // Safari cannot iterate over a stream.
      for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) yield piece.value;
    }
    return {
      status: response.status,
      contentType: response.headers.get('content-type') ?? '',
      text: text(),
      close: () => reader?.cancel().catch(() => {}),
    };
  };
  return {
    env: {},
    endpoint: () => ({ url, token, send }),
    isBack: () =>
      callOnce({ url, send }, 'GET /v1/health').then(
        ({ status }) => status === 'ok',
        () => false,
      ),
  };
}
