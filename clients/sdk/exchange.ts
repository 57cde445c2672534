import type { Problem } from '../../server/contract/common.ts';
import type { ParamsOf, ResponseOf, RouteName, Sent } from '../../server/contract/routes.ts';
import { hasCode, messageOf, SpoolError, UnreachableError } from './error.ts';
import type { Endpoint, HttpResponse } from './transport.ts';

/** The daemon hangs up on a larger body, which would hide its reason. */
export const MAX_BODY_BYTES = 32 * 1024 * 1024;

export const tooLarge = (what: string): SpoolError =>
  new SpoolError(
    'too_large',
    `${what} is larger than the ${MAX_BODY_BYTES / 2 ** 20} MiB that one request may hold.`,
    'Send less, or put the text in a file in the workspace and name that file.',
  );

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

function unreachable({ url }: Endpoint, error: unknown, signal?: AbortSignal): unknown {
  return signal?.aborted ? signal.reason : new UnreachableError(url, messageOf(error), !hasCode(error, 'ECONNREFUSED'));
}

/** The body as text, piece by piece. */
export async function* readBody(endpoint: Endpoint, response: HttpResponse, signal?: AbortSignal) {
  try {
    yield* response.text;
  } catch (error) {
    throw unreachable(endpoint, error, signal);
  }
}

async function readJson(endpoint: Endpoint, response: HttpResponse, signal?: AbortSignal): Promise<unknown> {
  let text = '';
  for await (const piece of readBody(endpoint, response, signal)) text += piece;
  if (response.contentType.startsWith('application/toml')) return text;
  try {
    return JSON.parse(text);
  } catch {
    throw new UnreachableError(endpoint.url, `something else answered, with HTTP ${response.status}`, true);
  }
}

/** Resolves once a successful response begins. */
export async function open(endpoint: Endpoint, route: RouteName, request: RawRequest): Promise<HttpResponse> {
  const [method = '', template = ''] = route.split(' ');
  const { signal } = request;
  const path = pathOf(template, request);
  const content = request.body ?? (method === 'POST' ? {} : undefined);
  const body = content === undefined ? undefined : new TextEncoder().encode(JSON.stringify(content));
  if (body && body.length > MAX_BODY_BYTES) throw tooLarge('The request');
  const headers = {
    ...(endpoint.token && { authorization: `Bearer ${endpoint.token}` }),
    ...(body && { 'content-type': 'application/json' }),
    ...request.headers,
  };
  const response = await endpoint.send({ method, path, headers, body, signal }).catch((error: unknown) => {
    throw unreachable(endpoint, error, signal);
  });

  const { status } = response;
  if (status < 300) return response;
  const { error } = Object(await readJson(endpoint, response, signal)) as { error?: Problem };
  if (error?.code) throw new SpoolError(error.code, error.message, error.hint, status, error.details);
  // A daemon that is closing answers 503 before any route sees the request.
  throw new UnreachableError(endpoint.url, `HTTP ${status}`, status !== 503);
}

/** One attempt at one call. */
export async function callOnce<Name extends RouteName>(endpoint: Endpoint, route: Name, request: RawRequest = {}) {
  return (await readJson(endpoint, await open(endpoint, route, request), request.signal)) as ResponseOf<Name>;
}
