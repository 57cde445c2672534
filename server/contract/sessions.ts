import * as z from 'zod';
import { Environment, JsonObject, Timestamp, Usage } from './common.ts';

export const Folder = z
  .string()
  .regex(/^\/[^\0]*$/, 'expected an absolute path')
  .describe('The workspace, or any folder within it');

export const Session = z.object({
  id: z.string(),
  reference: z.string().describe('user@host/<state folder id>/<session id>'),
  workspace: z.string(),
  title: z.string(),
  model: z.string(),
  parentId: z.string().nullable(),
  forkedFrom: z.object({ sessionId: z.string(), seq: z.int() }).nullable(),
  createdAt: Timestamp,
  updatedAt: Timestamp,
  lastSeq: z.int(),
  usage: Usage,
});
export type Session = z.infer<typeof Session>;

export const CreateSessionRequest = z.strictObject({
  workspace: Folder,
  config: JsonObject.optional().describe("Session settings, with config.toml's keys"),
  env: Environment.optional(),
});
export type CreateSessionRequest = z.infer<typeof CreateSessionRequest>;

export const Summary = z.object({
  steps: z.int(),
  followUps: z.int().describe('Messages after the first'),
  usage: Usage,
  cacheHitRate: z.number().describe('The share of input tokens read from the cache'),
  toolCalls: z.record(z.string(), z.object({ calls: z.int(), failed: z.int() })),
  durationMs: z.int().describe('Time spent running'),
  recentSteps: z
    .array(z.object({ step: z.int(), model: z.string(), usage: Usage, durationMs: z.int() }))
    .describe('The latest 100, oldest first'),
});
export type Summary = z.infer<typeof Summary>;

export const SearchHit = z.object({
  sessionId: z.string(),
  title: z.string(),
  workspace: z.string(),
  seq: z.int(),
  type: z.enum(['message', 'reply']),
  at: Timestamp,
  snippet: z.string(),
});
export type SearchHit = z.infer<typeof SearchHit>;
