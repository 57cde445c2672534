import rateLimit from '@fastify/rate-limit';
import Fastify, { type FastifyInstance, type FastifyRequest } from 'fastify';
import type * as z from 'zod';
import { check } from '../../config/parse.ts';
import { codeOf, errorStatus, messageOf, SpoolError } from '../../contract/errors.ts';
import { schemaController } from '../../contract/no-compilers.ts';
import { LookupRequest, PublishRequest, teamLimits } from '../../contract/team-store.ts';
import { spoolVersion } from '../../store/package.ts';
import type { Database } from './database.ts';
import { Records } from './records.ts';
import { type Token, Tokens } from './tokens.ts';

const REQUEST_TIMEOUT_MS = 30_000;

export interface TeamServerOptions {
  /** For each token and call, on this replica. Requests with no valid token are counted by address. */
  requestsPerMinute: number;
  tls?: { cert: Buffer; key: Buffer };
}

const invalid = (problem: string) => new SpoolError('invalid_request', problem, 'See docs/team.md for the API.');

const bodyOf = <Schema extends z.ZodType>(schema: Schema, { body }: FastifyRequest) =>
  check(schema, body, (problem) => invalid(`In the body: ${problem}`));

const unauthorized = () =>
  new SpoolError('unauthorized', 'The token is missing, wrong or revoked.', "Ask the store's operator for one.");

/** Only the operator is told what is wrong behind the service. */
function explain(error: unknown): SpoolError {
  if (error instanceof SpoolError && error.code !== 'store_unavailable') return error;
  if (codeOf(error) === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return new SpoolError('too_large', `The request is over ${teamLimits.bodyBytes} bytes.`, 'Send less in one call.');
  }
  if (codeOf(error)?.startsWith('FST_ERR_CTP_')) return invalid(`${messageOf(error)}.`);
  console.error(new Date().toISOString(), error instanceof SpoolError ? error.message : error);
  return error instanceof SpoolError
    ? new SpoolError(error.code, 'The team store cannot use its database.', 'Try again later.')
    : new SpoolError('internal', 'The team store failed.', 'Its log has the details.');
}

export async function createTeamServer(database: Database, options: TeamServerOptions): Promise<FastifyInstance> {
  const [tokens, records] = [new Tokens(database), new Records(database)];
  const holders = new WeakMap<FastifyRequest, Token | undefined>();
  const holderOf = (request: FastifyRequest): Token => {
    const holder = holders.get(request);
    if (!holder) throw unauthorized();
    return holder;
  };

  const app = Fastify({
    bodyLimit: teamLimits.bodyBytes,
    requestTimeout: REQUEST_TIMEOUT_MS,
    https: options.tls ?? null,
    schemaController,
  });
  app.setErrorHandler((thrown, _request, reply) => {
    const { code, message, hint } = explain(thrown);
    reply.code(errorStatus[code]).send({ error: { code, message, hint } });
  });
  app.setNotFoundHandler(() => {
    throw new SpoolError('not_found', 'The team store has no such call.', 'See docs/team.md for the API.');
  });
  await app.register(rateLimit, { global: false });

  // These run before the body is read.
  const onRequest = [
    async (request: FastifyRequest) => {
      holders.set(request, await tokens.find(request.headers.authorization?.replace(/^bearer /i, '') ?? ''));
    },
    app.rateLimit({
      max: options.requestsPerMinute,
      timeWindow: 60_000,
      // By call, so that much publishing never costs a token its lookups.
      keyGenerator: (request) => `${holders.get(request)?.id ?? request.ip} ${request.routeOptions.url}`,
      errorResponseBuilder: (_request, { max, after }) =>
        new SpoolError('rate_limited', `Over ${max} requests a minute.`, `Try again in ${after}.`),
    }),
    async (request: FastifyRequest) => void holderOf(request),
  ];

  app.get('/v1/health', async () => {
    await database.query('SELECT 1');
    return { status: 'ok', version: spoolVersion };
  });
  app.get('/v1/whoami', { onRequest }, async (request) => {
    const { name, scopes } = holderOf(request);
    return { name, scopes };
  });
  app.post('/v1/lookup', { onRequest }, async (request, reply) => {
    if (!holderOf(request).scopes.includes('read')) {
      throw new SpoolError('forbidden', 'The token lacks the scope read.', 'Ask for one that has it.');
    }
    return reply.type('application/json').send(await records.lookup(bodyOf(LookupRequest, request).keys));
  });
  app.post('/v1/records', { onRequest }, async (request) => {
    const outcome = await records.publish(bodyOf(PublishRequest, request).records, holderOf(request));
    if (outcome === 'revoked') throw unauthorized();
    return outcome;
  });
  return app;
}
