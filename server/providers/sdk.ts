import type { IncomingMessage } from 'node:http';
import type { Endpoint } from './endpoint.ts';
import { apiUrl, send } from './transport.ts';

const PATHS = { responses: '/responses', messages: '/messages', chat: '/chat/completions' };

/** One request's own part of the shared `fetch`. The SDKs hand it on from `fetchOptions`. */
interface Exchange {
  exchange(url: URL, body: Buffer): Promise<void>;
}

interface Client {
  post(url: string, options: object): { asResponse(): Promise<Response> };
}

// The SDKs fill what is left out from the environment or from disk, and add headers from the environment
// for any origin. So they get placeholders, and the transport sends the endpoint's own key and headers.
const OPTIONS = {
  apiKey: 'unused',
  baseURL: 'http://unused.invalid',
  maxRetries: 0,
  timeout: 2 ** 31 - 1,
  logLevel: 'off',
  async fetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
    const { exchange, body } = init as Exchange & { body: Buffer };
    await exchange(new URL(String(url)), body);
    // The real response stays a Node stream, which reads faster than a web stream does.
    return new Response();
  },
} as const;

let openAi: Promise<Client> | undefined;
let anthropic: Promise<Client> | undefined;

/** No option turns this variable off, and a malformed line in it would fail every request. */
function withoutVariable(name: string, create: () => Client): Client {
  const value = process.env[name];
  delete process.env[name];
  const client = create();
  if (value !== undefined) process.env[name] = value;
  return client;
}

function clientFor({ wire }: Endpoint): Promise<Client> {
  if (wire === 'messages') {
    anthropic ??= import('@anthropic-ai/sdk/client').then(({ BaseAnthropic }) =>
      withoutVariable('ANTHROPIC_CUSTOM_HEADERS', () => new BaseAnthropic({ ...OPTIONS, openTelemetry: false })),
    );
    return anthropic;
  }
  openAi ??= import('openai/client').then(({ OpenAI }) =>
    withoutVariable('OPENAI_CUSTOM_HEADERS', () => new OpenAI(OPTIONS)),
  );
  return openAi;
}

/** Posts a ready body through the wire's SDK. Resolves at the response's headers, whatever its status. */
export async function post(endpoint: Endpoint, body: Buffer, signal: AbortSignal): Promise<IncomingMessage> {
  const client = await clientFor(endpoint);
  return new Promise((resolve, reject) => {
    // Settled here, since the SDKs would wrap a network error and lose its code.
    const fetchOptions: Exchange = {
      exchange: (url, bytes) => send(endpoint, url, signal, bytes).then(resolve, reject),
    };
    const headers = { 'content-type': 'application/json' };
    const url = apiUrl(endpoint, PATHS[endpoint.wire]).href;
    client.post(url, { body, headers, stream: true, fetchOptions }).asResponse().catch(reject);
  });
}
