import type { IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import Fastify, { type FastifyReply } from 'fastify';
import { check } from '../config/parse.ts';
import { errorStatus, internalError, SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { schemaController } from '../contract/no-compilers.ts';
import {
  type ParamsOf,
  type Received,
  type ResponseOf,
  type Route,
  type RouteName,
  routes,
} from '../contract/routes.ts';
import { invalidRequest, toSpoolError } from './errors.ts';
import { EventStream } from './event-stream.ts';
import { bearerOf, checkSite, checkToken } from './guard.ts';
import { PageAccess } from './page-access.ts';
import { servePage } from './page-files.ts';

/** A validated request. */
export interface Call<Name extends RouteName> {
  params: ParamsOf<Name>;
  query: Received<Name, 'query'>;
  body: Received<Name, 'body'>;
  headers: IncomingHttpHeaders;
  pageAccess: PageAccess;
  /** Registers what to do when the client has gone. */
  onClose(listener: () => void): void;
  /** Turns the response into a stream of events. */
  openStream(): EventStream;
}

/** The response itself, its JSON ready or in pieces, or a stream from `openStream`. */
type Answer<Name extends RouteName> = ResponseOf<Name> | Buffer | Readable | EventStream;

export type Handlers = { [Name in RouteName]: (call: Call<Name>) => Answer<Name> | Promise<Answer<Name>> };

export interface ServerOptions {
  home: string;
  token: string;
  host: string;
  handlers: Handlers;
  /** Resolves once all that a response may tell of is on disk. */
  committed(): Promise<void>;
  onFault(error: unknown): void;
}

export interface HttpServer {
  /** Returns the daemon's URL. */
  listen(port: number): Promise<string>;
  close(): Promise<void>;
}

/** Serves the contract's routes. Guards, validation, durability and error mapping are here, once, for all. */
export function createServer({ home, token, host, handlers, committed, onFault }: ServerOptions): HttpServer {
  const hostInUrl = host.includes(':') ? `[${host}]` : host;
  /** Each with the token that opened it. */
  const streams = new Map<EventStream, string>();
  let ownPort = 0;
  const pageAccess = new PageAccess(
    home,
    token,
    () => ownPort,
    (revoked) => {
      for (const [stream, bearer] of streams) if (bearer === revoked) stream.destroy();
    },
  );

  function refuse(reply: FastifyReply, thrown: unknown): void {
    let error = toSpoolError(thrown);
    if (!error) {
      onFault(thrown);
      error = internalError(thrown);
    }
    const { code, message, hint, details } = error;
    reply.code(errorStatus[code]).send({ error: { code, message, hint, details } });
  }

  function openStream(reply: FastifyReply): EventStream {
    if (streams.size >= limits.listeners) {
      throw new SpoolError(
        'rate_limited',
        `${limits.listeners} event streams are open.`,
        'Close some, and connect again.',
      );
    }
    const stream = new EventStream(reply.hijack().raw);
    streams.set(stream, bearerOf(reply.request.headers));
    stream.onClose(() => streams.delete(stream));
    return stream;
  }

  const app = Fastify({
    bodyLimit: limits.bodyBytes,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    schemaController,
    routerOptions: { maxParamLength: 1000 },
    frameworkErrors: (error, _request, reply) => refuse(reply, error),
  });
  app.setErrorHandler((error, _request, reply) => refuse(reply, error));
  app.setNotFoundHandler(({ method, url }) => {
    throw new SpoolError(
      'not_found',
      `There is no call ${method} ${url.split('?')[0]}.`,
      '/v1/openapi.json lists the calls.',
    );
  });
  app.addHook('onRequest', async ({ headers, routeOptions }) => {
    checkSite(headers, hostInUrl);
    if (!('open' in routeOptions.config && routeOptions.config.open)) checkToken(headers, token, pageAccess);
  });

  servePage(app);
  for (const name of Object.keys(routes) as RouteName[]) {
    const [method = '', url = ''] = name.split(' ');
    const route: Route = routes[name];
    const handle = handlers[name] as (call: Record<keyof Call<RouteName>, unknown>) => unknown;
    app.route({
      method,
      url,
      config: { open: route.open },
      async handler({ params, query, body, headers }, reply) {
        const answer = await handle({
          params,
          query: route.query && check(route.query, query, (problem) => invalidRequest(`In the query: ${problem}`)),
          body: route.body && check(route.body, body ?? {}, (problem) => invalidRequest(`In the body: ${problem}`)),
          headers,
          pageAccess,
          onClose: (listener: () => void) => reply.raw.once('close', listener),
          openStream: () => openStream(reply),
        });
        if (answer instanceof EventStream) return reply;
        await committed();
        if (route.mediaType || answer instanceof Readable || answer instanceof Buffer) {
          reply.type(`${route.mediaType ?? 'application/json'}; charset=utf-8`);
        }
        return reply.code(route.status ?? 200).send(answer);
      },
    });
  }

  return {
    async listen(port) {
      await app.listen({ host, port });
      ownPort = (app.server.address() as AddressInfo).port;
      const reachable = { '0.0.0.0': '127.0.0.1', '::': '[::1]' }[host] ?? hostInUrl;
      return `http://${reachable}:${ownPort}`;
    },
    async close() {
      // A clean end tells a listener that the daemon was stopped and did not crash.
      for (const stream of streams.keys()) stream.end();
      await app.close();
    },
  };
}
