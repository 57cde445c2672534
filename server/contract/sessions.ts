import * as z from 'zod';
import { Folder, Timestamp, Usage } from './common.ts';
import { Choices, LockfileText } from './config.ts';

export const Session = z.object({
  id: z.string(),
  reference: z.string().describe('user@host/<state folder id>/<session id>'),
  workspace: z.string(),
  title: z.string(),
  model: z.string(),
  parentId: z.string().nullable().describe('Of a sub-agent'),
  isReview: z.boolean(),
  worktree: z.object({ repository: z.string(), branch: z.string() }).nullable(),
  forkedFrom: z.object({ sessionId: z.string(), seq: z.int() }).nullable(),
  createdAt: Timestamp,
  updatedAt: Timestamp,
  lastSeq: z.int(),
  usage: Usage,
});
export type Session = z.infer<typeof Session>;

export const CreateSessionRequest = z.strictObject({
  workspace: Folder,
  ...Choices.shape,
  lockfile: LockfileText.optional(),
  worktree: z.boolean().optional().describe('Work on a new branch, in a git worktree of its own'),
});
export type CreateSessionRequest = z.infer<typeof CreateSessionRequest>;

export const ForkRequest = Choices.extend({
  at: z.int().min(1).optional().describe('The last event that the fork shares. Default: the latest.'),
});
export type ForkRequest = z.infer<typeof ForkRequest>;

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
