import * as z from 'zod';
import { Approval, ApprovalAnswer, ApprovalRule } from './approvals.ts';
import { backupRoutes } from './backup.ts';
import { changeRoutes } from './changes.ts';
import { Environment, Flag, Folder, JsonObject, PageQuery, page } from './common.ts';
import { configRoutes, Difference } from './config.ts';
import { ContextReport, Transition } from './context.ts';
import { DaemonStatus, DoctorCheck, Health, KeyStatus, ModelList, SignOut } from './daemon.ts';
import { DaemonEvent, SessionEvent } from './events.ts';
import { reviewRoutes } from './review-routes.ts';
import { Run, SendRequest } from './runs.ts';
import { CreateSessionRequest, ForkRequest, SearchHit, Session, Summary } from './sessions.ts';
import { Pin } from './settings.ts';
import { signInRoutes } from './sign-in.ts';
import { teamRoutes } from './team.ts';
import { webRoutes } from './web.ts';

export interface Route {
  summary: string;
  query?: z.ZodType;
  body?: z.ZodType;
  response: z.ZodType;
  /** 200 when absent. */
  status?: number;
  /** For a response that is text, where it is not JSON. */
  mediaType?: string;
  /** Needs no token. */
  open?: true;
}

const Caller = z.strictObject({ env: Environment.optional() });
const Waitable = z.object({ wait: Flag.optional().describe('Answer once it is final or needs a person') });
const Doctor = z.object({ checks: z.array(DoctorCheck) });
const Seq = z.coerce.number<number>().int().min(0);

/** The whole API. The daemon's validation, its OpenAPI document and the SDK's types all come from here. */
export const routes = {
  'GET /v1/health': { summary: 'Whether a daemon listens here', response: Health, open: true },
  'GET /v1/openapi.json': { summary: 'This document', response: JsonObject },
  'GET /v1/daemon': { summary: "The daemon's state", response: DaemonStatus },
  'POST /v1/daemon/stop': {
    summary: 'Stop the daemon. Unfinished runs carry on at its next start.',
    body: z.strictObject({ ifIdle: z.boolean().optional().describe('Answer 409 while a run is unfinished') }),
    response: z.object({ pid: z.int() }),
    status: 202,
  },
  'GET /v1/doctor': { summary: 'Check the set-up', response: Doctor },
  'POST /v1/doctor': { summary: "Check the set-up, with the caller's environment", body: Caller, response: Doctor },
  'POST /v1/models': {
    summary: 'Ask the providers that are set up for their models',
    body: Caller.extend({ provider: z.string().optional() }),
    response: ModelList,
  },
  'POST /v1/auth': {
    summary: "Say where each provider's key comes from, and lend the caller's keys to runs that lack theirs",
    body: Caller,
    response: z.object({ items: z.array(KeyStatus) }),
  },
  'PUT /v1/auth/:provider': {
    summary: "Store a key for the provider's present origin",
    body: Caller.extend({
      key: z
        .string()
        .trim()
        .regex(/^[!-~]+$/, 'expected a key with no spaces or accents'),
    }),
    response: KeyStatus,
  },
  'DELETE /v1/auth/:provider': { summary: 'Remove a stored key', response: SignOut },
  ...signInRoutes,

  'POST /v1/sessions': { summary: 'Make a session', body: CreateSessionRequest, response: Session, status: 201 },
  'GET /v1/sessions': {
    summary: 'List sessions, the latest written to first',
    query: PageQuery.extend({
      workspace: Folder.optional(),
      parent: z.string().optional().describe("List this session's sub-agents, which are otherwise left out"),
      reviews: Flag.optional().describe("Include reviewers' sessions that nobody has written to"),
    }),
    response: page(Session),
  },
  'GET /v1/search': {
    summary: 'Find messages and replies that hold all the words, newest first',
    query: PageQuery.extend({ q: z.string().max(1000), workspace: Folder.optional() }),
    response: page(SearchHit),
  },
  'GET /v1/sessions/:id': {
    summary: 'Read a session. Here and below, :id is an id, a unique prefix, a run id or a reference.',
    query: z.object({ workspace: Folder.optional().describe('Where to look when :id is `last`') }),
    response: Session,
  },
  'DELETE /v1/sessions/:id': {
    summary: 'Remove a session that has no unfinished run',
    response: z.object({ removed: z.string() }),
  },
  'POST /v1/sessions/:id/move': {
    summary: 'Point a session at another workspace',
    body: z.strictObject({ workspace: Folder }),
    response: Session,
  },
  'GET /v1/sessions/:id/pin': { summary: 'What the session runs with', response: Pin },
  'POST /v1/sessions/:id/fork': {
    summary: 'Make a session that shares the log up to an event',
    body: ForkRequest,
    response: Session,
    status: 201,
  },
  'GET /v1/sessions/:id/lockfile': {
    summary: 'The pin as a lockfile',
    response: z.string(),
    mediaType: 'application/toml',
  },
  'POST /v1/sessions/:id/drift': {
    summary: 'How a session made now would differ from this one',
    body: Caller,
    response: z.object({ differences: z.array(Difference) }),
  },
  'GET /v1/sessions/:id/context': { summary: "What fills the model's window", response: ContextReport },
  'GET /v1/sessions/:id/steps/:step/request': {
    summary: 'The exact request of a past step, rebuilt from the log',
    response: JsonObject,
  },
  'GET /v1/sessions/:id/transitions': {
    summary: 'The starts of its segments, oldest first',
    query: PageQuery,
    response: page(Transition),
  },
  'POST /v1/sessions/:id/compact': {
    summary: 'Queue a compaction. Its answer is the summary.',
    query: Waitable,
    body: Caller.extend({ focus: z.string().max(10_000).optional().describe('What the summary must keep') }),
    response: Run,
    status: 202,
  },
  'POST /v1/sessions/:id/reset': {
    summary: 'Queue a reset: a new segment from durable material alone',
    query: Waitable,
    response: Run,
    status: 202,
  },
  'POST /v1/sessions/:id/exclude': {
    summary: 'Queue a repair that leaves one event out of what the model sees',
    query: Waitable,
    body: z.strictObject({ seq: z.int().min(1) }),
    response: Run,
    status: 202,
  },
  'GET /v1/sessions/:id/summary': { summary: 'Tokens, cost, tool calls and time', response: Summary },
  'GET /v1/sessions/:id/export': {
    summary: "The whole session as one document, with the providers' own items",
    response: z.object({
      session: Session,
      events: z.array(SessionEvent),
      blobs: z.record(z.string(), z.string()).describe('Pins and images by hash, in base64'),
    }),
  },
  'GET /v1/sessions/:id/events': {
    summary: 'A page of the log. With `Accept: text/event-stream`: the log, then live events and deltas.',
    query: PageQuery.extend({ after: Seq.default(0).describe('`Last-Event-ID` and `cursor` override it') }),
    response: page(SessionEvent),
  },
  'GET /v1/blobs/:hash': { summary: 'An image of a message', response: z.object({ data: z.base64() }) },

  'POST /v1/sessions/:id/runs': {
    summary: 'Send a message. Honours `Idempotency-Key`.',
    query: Waitable,
    body: SendRequest,
    response: Run,
    status: 202,
  },
  'GET /v1/sessions/:id/runs': {
    summary: "List a session's runs, oldest first",
    query: PageQuery,
    response: page(Run),
  },
  'GET /v1/runs': {
    summary: 'List runs, newest first',
    query: PageQuery.extend({ open: Flag.optional().describe('Only unfinished runs, oldest first') }),
    response: page(Run),
  },
  'GET /v1/runs/:id': { summary: 'Read a run', query: Waitable, response: Run },
  'POST /v1/runs/:id/cancel': { summary: 'Cancel a run. One that has ended stays as it is.', response: Run },
  'GET /v1/events': {
    summary: 'A live stream of changes to runs, approvals and verifications, as server-sent events',
    response: DaemonEvent,
  },

  'GET /v1/approvals': { summary: 'List open questions, oldest first', query: PageQuery, response: page(Approval) },
  'GET /v1/approvals/:id': { summary: 'Read an approval', response: Approval },
  'POST /v1/approvals/:id': { summary: 'Answer it. The first answer wins.', body: ApprovalAnswer, response: Approval },
  'GET /v1/approval-rules': {
    summary: 'What is always allowed in a workspace',
    query: z.object({ workspace: Folder }),
    response: page(ApprovalRule),
  },
  'DELETE /v1/approval-rules': {
    summary: "Remove a workspace's rules",
    query: z.object({ workspace: Folder }),
    response: z.object({ removed: z.int() }),
  },

  ...backupRoutes,
  ...configRoutes,
  ...changeRoutes,
  ...reviewRoutes,
  ...teamRoutes,
  ...webRoutes,
} as const satisfies Record<string, Route>;

export type Routes = typeof routes;
export type RouteName = keyof Routes;

/** `{ id: string }` for a path with `:id`. */
export type ParamsOf<Name extends string> = Name extends `${string}:${infer Rest}`
  ? Rest extends `${infer Param}/${infer Tail}`
    ? Record<Param, string> & ParamsOf<Tail>
    : Record<Rest, string>
  : unknown;

type Part<Name extends RouteName, Key extends string> = Routes[Name] extends Record<Key, infer Schema> ? Schema : never;

/** A part of a request as a client writes it, and as the daemon has it after validation. Never, if it has none. */
export type Sent<Name extends RouteName, Key extends 'query' | 'body'> = z.input<Part<Name, Key>>;
export type Received<Name extends RouteName, Key extends 'query' | 'body'> = z.output<Part<Name, Key>>;
export type ResponseOf<Name extends RouteName> = z.output<Routes[Name]['response']>;
