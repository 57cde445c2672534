import { request as httpRequest, type IncomingMessage } from 'node:http';
import type { Problem } from '../../server/contract/common.ts';
import type { ParamsOf, ResponseOf, RouteName, Sent } from '../../server/contract/routes.ts';
import { hasCode, messageOf, SpoolError, UnreachableError } from './error.ts';

/** The daemon hangs up on a larger body, which would hide its reason. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;

export const tooLarge = (what: string): SpoolError =>
  new SpoolError(
    'too_large',
    `${what} is larger than the ${MAX_BODY_BYTES / 2 ** 20} MiB that one request may hold.`,
    'Send less, or put the text in a file in the workspace and name that file.',
  );

export interface Address {
  url: string;
  token?: string;
}

export interface RawRequest {
  params?: Record<string, string>;
  query?: object;
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

/** Required if the route cannot do without it, and forbidden if the route has no such part. */
type Part<Key extends string, Value> = [Value] extends [never]
  ? { [K in Key]?: never }
  : Record<never, never> extends Value
    ? { [K in Key]?: Value }
    : { [K in Key]: Value };

export type RequestOf<Name extends RouteName> = Pick<RawRequest, 'headers' | 'signal'> &
  Part<'params', unknown extends ParamsOf<Name> ? never : ParamsOf<Name>> &
  Part<'query', Sent<Name, 'query'>> &
  Part<'body', Sent<Name, 'body'>>;

function pathOf(template: string, { params = {}, query = {} }: RawRequest): string {
  const path = template.replace(/:(\w+)/g, (_, name: string) => {
    if (params[name]) return encodeURIComponent(params[name]);
    throw new SpoolError('invalid_request', `The ${name} is empty.`, 'Check the variable that should hold it.');
  });
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

function unreachable({ url }: Address, error: unknown, signal?: AbortSignal): unknown {
  return signal?.aborted ? signal.reason : new UnreachableError(url, messageOf(error), !hasCode(error, 'ECONNREFUSED'));
}

/** The body as text, piece by piece. */
export async function* readBody(address: Address, response: IncomingMessage, signal?: AbortSignal) {
  try {
    yield* response.setEncoding('utf8') as AsyncIterable<string>;
  } catch (error) {
    throw unreachable(address, error, signal);
  }
}

async function readJson(address: Address, response: IncomingMessage, signal?: AbortSignal): Promise<unknown> {
  let text = '';
  for await (const piece of readBody(address, response, signal)) text += piece;
  if (response.headers['content-type']?.startsWith('application/toml')) return text;
  try {
    return JSON.parse(text);
  } catch {
    throw new UnreachableError(address.url, `something else answered, with HTTP ${response.statusCode}`, true);
  }
}

/** Resolves once a successful response begins. Unlike fetch, node:http has no time limit, no proxy and a fast start. */
export async function open(address: Address, route: RouteName, request: RawRequest): Promise<IncomingMessage> {
  const [method = '', template = ''] = route.split(' ');
  const { signal } = request;
  const base = new URL(address.url);
  const path = base.pathname.replace(/\/$/, '') + pathOf(template, request);
  const content = request.body ?? (method === 'POST' ? {} : undefined);
  const body = content === undefined ? undefined : Buffer.from(JSON.stringify(content));
  if (body && body.length > MAX_BODY_BYTES) throw tooLarge('The request');
  const headers = {
    ...(address.token && { authorization: `Bearer ${address.token}` }),
    ...(body && { 'content-type': 'application/json' }),
    ...request.headers,
  };
  const send = base.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    send(base, { method, path, headers, signal, agent: false }, resolve)
      .on('error', (error) => reject(unreachable(address, error, signal)))
      .end(body);
  });

  const status = response.statusCode ?? 0;
  if (status < 300) return response;
  const { error } = Object(await readJson(address, response, signal)) as { error?: Problem };
  if (error?.code) throw new SpoolError(error.code, error.message, error.hint, status, error.details);
  // A daemon that is closing answers 503 before any route sees the request.
  throw new UnreachableError(address.url, `HTTP ${status}`, status !== 503);
}

/** One attempt at one call. */
export async function exchange<Name extends RouteName>(address: Address, route: Name, request: RawRequest = {}) {
  return (await readJson(address, await open(address, route, request), request.signal)) as ResponseOf<Name>;
}
