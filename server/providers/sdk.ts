import type { IncomingMessage } from 'node:http';
import type { Endpoint } from './endpoint.ts';
import { apiUrl, send } from './transport.ts';

const PATHS = { responses: '/responses', messages: '/messages', chat: '/chat/completions' };
const NO_TIMEOUT = 2 ** 31 - 1;

/** One request's own part of the shared `fetch`. */
interface Exchange {
  exchange(): Promise<void>;
}

interface Client {
  post(url: string, options: object): { asResponse(): Promise<Response> };
}

// The SDKs fill what is left out from the environment or from disk, so they get placeholders.
const OPTIONS = { apiKey: 'unused', baseURL: 'http://unused.invalid', maxRetries: 0, logLevel: 'off' } as const;

/** The SDKs add headers from the environment, for any origin. So they build none: the transport does. */
function createClient(variable: string, create: (options: { fetch: typeof fetch }) => Client): Client {
  // The real response stays a Node stream, which reads faster than a web stream does.
  const answered = new Response();
  // No option turns this variable off, and a malformed line in it would fail the constructor.
  const value = process.env[variable];
  delete process.env[variable];
  const client = create({ fetch: (_url, init) => (init as Exchange).exchange().then(() => answered) });
  if (value !== undefined) process.env[variable] = value;
  return Object.assign(client, {
    buildRequest: async ({ path, fetchOptions }: { path: string; fetchOptions: Exchange }) => ({
      url: path,
      timeout: NO_TIMEOUT,
      req: { method: 'POST', headers: answered.headers, ...fetchOptions },
    }),
  });
}

let openAi: Promise<Client> | undefined;
let anthropic: Promise<Client> | undefined;

function clientFor({ wire }: Endpoint): Promise<Client> {
  if (wire === 'messages') {
    anthropic ??= import('@anthropic-ai/sdk/client').then(({ BaseAnthropic }) =>
      createClient(
        'ANTHROPIC_CUSTOM_HEADERS',
        (own) => new BaseAnthropic({ ...OPTIONS, ...own, openTelemetry: false }),
      ),
    );
    return anthropic;
  }
  openAi ??= import('openai/client').then(({ OpenAI }) =>
    createClient('OPENAI_CUSTOM_HEADERS', (own) => new OpenAI({ ...OPTIONS, ...own })),
  );
  return openAi;
}

/** Posts a ready body through the wire's SDK. Resolves at the response's headers, whatever its status. */
export async function post(endpoint: Endpoint, body: Buffer, signal: AbortSignal): Promise<IncomingMessage> {
  const client = await clientFor(endpoint);
  const url = apiUrl(endpoint, PATHS[endpoint.wire]);
  return new Promise((resolve, reject) => {
    // Settled here, since the SDKs would wrap a network error and lose its code.
    const fetchOptions: Exchange = { exchange: () => send(endpoint, url, signal, body).then(resolve, reject) };
    client.post(url.href, { stream: true, fetchOptions }).asResponse().catch(reject);
  });
}
