import http, { type Agent, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { getProxyForUrl } from 'proxy-from-env';
import type { Endpoint } from './endpoint.ts';
import { parseJson } from './json.ts';

/** The Messages wire is written against this version, whatever the SDK's own is. */
const ANTHROPIC_VERSION = '2026-10-21';
/** The timeout closes spare sockets only. */
const POOL = { keepAlive: true, timeout: 60_000 };
const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/;

/** A spare socket that the server had closed fails at once. After this long, the server may have begun to work. */
const STALE_SOCKET_MS = 2000;

/** All that the transport needs of an endpoint. */
type Recipient = Partial<Endpoint>;

export const isLoopback = ({ hostname }: URL): boolean => LOOPBACK.test(hostname);

const agents = new Map<string, Promise<Agent>>();

/** Loaded on first use: a daemon that serves local models needs no TLS. */
const moduleFor = async (url: URL) => (url.protocol === 'https:' ? await import('node:https') : http);

async function createAgent(url: URL, proxy: string): Promise<Agent> {
  if (!proxy) return new (await moduleFor(url)).Agent(POOL);
  if (url.protocol === 'https:') return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, POOL);
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, POOL);
}

function agentFor(url: URL): Promise<Agent> {
  const proxy = isLoopback(url) ? '' : getProxyForUrl(url.href);
  const agent = agents.get(url.protocol + proxy) ?? createAgent(url, proxy);
  agents.set(url.protocol + proxy, agent);
  return agent;
}

function headersFor({ wire, apiKey, headers }: Recipient, url: URL): OutgoingHttpHeaders {
  const isMessages = wire === 'messages';
  return {
    'user-agent': 'spool',
    'content-type': 'application/json',
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    ...(isMessages && { 'anthropic-version': ANTHROPIC_VERSION }),
    // Anthropic takes a bearer token, but gateways may know only its older header.
    ...(isMessages && apiKey && url.hostname !== 'api.anthropic.com' && { 'x-api-key': apiKey }),
    ...headers,
  };
}

/** The URL of a path of the API, such as "/models". A query in the base URL stays. */
export function apiUrl({ baseUrl, wire }: Endpoint, path: string): URL {
  const url = new URL(baseUrl);
  const base = url.pathname.replace(/\/+$/, '');
  url.pathname = (wire === 'messages' && !base.endsWith('/v1') ? `${base}/v1` : base) + path;
  return url;
}

/**
 * A POST of `body`, or a GET. Unlike Node's fetch, it has no time limit of its own and follows no
 * redirect, which would carry the key to another origin.
 */
export async function send(to: Recipient, url: URL, signal: AbortSignal, body?: Buffer): Promise<IncomingMessage> {
  const [{ request }, agent] = await Promise.all([moduleFor(url), agentFor(url)]);
  const options = { method: body ? 'POST' : 'GET', headers: headersFor(to, url), agent };
  const sentAt = performance.now();
  return new Promise((resolve, reject) => {
    const attempt = () => {
      if (signal.aborted) return reject(signal.reason);
      let isAnswered = false;
      const outgoing = request(url, options, (response) => {
        isAnswered = true;
        resolve(response);
      });
      // Node's own `signal` option reports nothing while a proxy has yet to open the tunnel.
      const abort = () => {
        reject(signal.reason);
        outgoing.destroy();
      };
      signal.addEventListener('abort', abort);
      outgoing.on('close', () => signal.removeEventListener('abort', abort));
      outgoing.on('error', (error: NodeJS.ErrnoException) => {
        const wasClosed = outgoing.reusedSocket && !isAnswered && ['ECONNRESET', 'EPIPE'].includes(error.code ?? '');
        // Each pass uses up a spare socket, so this ends.
        if (wasClosed && performance.now() - sentAt < STALE_SOCKET_MS) attempt();
        else reject(error);
      });
      outgoing.end(body);
    };
    attempt();
  });
}

export const succeeded = ({ statusCode = 0 }: IncomingMessage): boolean => statusCode >= 200 && statusCode < 300;

/** A body as JSON, or else as text. Reading stops once it is past `limit` characters. */
export async function readBody(response: IncomingMessage, limit = 64 * 1024): Promise<unknown> {
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) {
    text += chunk;
    if (text.length > limit) break;
  }
  return parseJson(text) ?? text;
}
