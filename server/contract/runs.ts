import * as z from 'zod';
import { Problem, Timestamp, Usage } from './common.ts';
import { Choices } from './config.ts';

export const FinalStatus = z.enum(['done', 'failed', 'cancelled']);
export type FinalStatus = z.infer<typeof FinalStatus>;

export const RunStatus = z.enum(['queued', 'running', 'waiting', ...FinalStatus.options]);
export type RunStatus = z.infer<typeof RunStatus>;

export const Wait = z.object({
  reason: z.enum(['retry', 'key', 'config', 'approval', 'agents']),
  message: z.string(),
  hint: z.string().optional().describe('What a person must do. Absent when the run will go on by itself.'),
  until: Timestamp.optional(),
  approvalId: z.string().optional().describe('Its own, or that of one of its sub-agents'),
});
export type Wait = z.infer<typeof Wait>;

export const Run = z.object({
  id: z.string(),
  sessionId: z.string().nullable().describe('Null for a command eval'),
  number: z.int().describe('1, 2, … in its session'),
  status: RunStatus,
  preview: z.string().describe('The start of its message'),
  waitingFor: Wait.nullable().describe('Null for a waiting run that only needs a free slot'),
  needsPerson: z.boolean(),
  steered: z.string().nullable().describe('The run that took this message in; both end together'),
  afterSeq: z.int().describe("Its events come after this one in the session's log"),
  answer: z.string().nullable(),
  error: Problem.nullable(),
  usage: Usage,
  filesChanged: z.boolean(),
  createdAt: Timestamp,
  endedAt: Timestamp.nullable(),
});
export type Run = z.infer<typeof Run>;

export const InputPart = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('image'), data: z.string().describe('PNG, JPEG, GIF or WebP, in base64') }),
]);
export type InputPart = z.infer<typeof InputPart>;

export const Busy = z.enum(['queue', 'steer', 'interrupt', 'reject']);
export type Busy = z.infer<typeof Busy>;

export const SendRequest = z.strictObject({
  input: z.union([z.string(), z.array(InputPart)], 'expected text, or a list of text and image parts'),
  busy: Busy.default('queue').describe('What to do when the session already has a run'),
  ...Choices.shape,
});
export type SendRequest = z.infer<typeof SendRequest>;

export type Ending = { status: 'done' | 'cancelled'; error?: undefined } | { status: 'failed'; error: Problem };

/** How one stretch of running ends. A wait without a time lasts until something wakes the run. */
export type Outcome = Ending | { status: 'waiting'; wait: Wait };

export const failure = (code: string, message: string, hint: string): Ending => ({
  status: 'failed',
  error: { code, message, hint },
});
