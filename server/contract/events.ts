import * as z from 'zod';
import { Approval } from './approvals.ts';
import { Problem, Timestamp, Usage } from './common.ts';
import { Manifest } from './context.ts';
import { VerificationEvent } from './reviews.ts';
import { FinalStatus, Run, Wait } from './runs.ts';

export const ToolCall = z.object({
  id: z.string(),
  name: z.string(),
  arguments: z.string().describe('JSON as the model wrote it, so possibly malformed'),
});
export type ToolCall = z.infer<typeof ToolCall>;

export const ReplyContent = z.object({
  text: z.string(),
  reasoning: z.string().describe('The readable summary, or empty'),
  calls: z.array(ToolCall),
});
export type ReplyContent = z.infer<typeof ReplyContent>;

export const Stop = z.enum(['complete', 'length', 'refused']);
export type Stop = z.infer<typeof Stop>;

export const Image = z.object({
  blob: z.string().describe('Read it from /v1/blobs/:hash'),
  mediaType: z.string(),
  offset: z.int().describe('Where it stands in the text'),
});
export type Image = z.infer<typeof Image>;

export const PlanItem = z.object({ text: z.string(), status: z.enum(['pending', 'in_progress', 'done']) });
export type PlanItem = z.infer<typeof PlanItem>;

export const FileEdit = z.object({ path: z.string(), patch: z.string().describe('A unified diff; cut when long') });
export type FileEdit = z.infer<typeof FileEdit>;

const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ seq: z.int(), type: z.literal(type), runId: z.string().nullable(), at: Timestamp, ...shape });

/** One entry of a session's log. Later releases add types: skip those that you do not know. */
export const SessionEvent = z.discriminatedUnion('type', [
  event('pinned', { pin: z.string().describe('Hash of the pin from here on'), model: z.string() }),
  event('transition', Manifest.shape).describe('A new segment starts: its requests need not extend the earlier ones'),
  event('run_start', { number: z.int() }),
  event('message', {
    text: z.string(),
    images: z.array(Image).optional(),
    steerRunId: z.string().optional().describe('Set when it was steered into the run'),
    from: z.enum(['agent', 'review']).optional().describe('Set when no person wrote it'),
    followUp: z.int().optional().describe("1, 2, … among a person's questions to a reviewer"),
  }),
  event('note', {
    topic: z.string(),
    text: z.string(),
    stamp: z.string().optional().describe('Of a fact that is told again when it changes'),
  }).describe('What Spool told the model'),
  event('plan', { items: z.array(PlanItem) }).describe('The whole task list, from here on'),
  event('agent', { callId: z.string(), sessionId: z.string() }).describe('A call started this sub-agent'),
  event('reply', {
    step: z.int().describe('1, 2, … in its session'),
    model: z.string(),
    ...ReplyContent.shape,
    stop: Stop,
    purpose: z.literal('summary').optional().describe('Set when it was asked for by a compaction'),
    usage: Usage,
    durationMs: z.int(),
  }),
  event('tool_start', { callId: z.string(), name: z.string() }),
  event('tool_result', {
    callId: z.string(),
    name: z.string(),
    text: z.string(),
    failed: z.boolean(),
    edit: FileEdit.optional(),
    running: z.literal(true).optional().describe('Its command goes on in the background'),
  }),
  event('waiting', Wait.shape).describe('The run gave up its slot, such as to retry a request later'),
  event('warning', { message: z.string() }).describe('For the person; the model does not see it'),
  event('run_end', { status: FinalStatus, error: Problem.optional() }),
]);
export type SessionEvent = z.infer<typeof SessionEvent>;
export type SessionEventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;

/** Part of a reply that is still streaming. Never stored, and skipped for a listener that is behind. */
export const Delta = z.object({
  type: z.literal('delta'),
  runId: z.string(),
  channel: z.enum(['text', 'reasoning']),
  offset: z.int().describe('Where `text` starts in its channel, in UTF-16 units. 0 starts an attempt.'),
  text: z.string(),
});
export type Delta = z.infer<typeof Delta>;

/** Output of a tool call that is still running. Never stored. */
export const ToolOutput = z.object({
  type: z.literal('tool_output'),
  runId: z.string(),
  callId: z.string(),
  text: z.string(),
});
export type ToolOutput = z.infer<typeof ToolOutput>;

export const DaemonEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('run'), run: Run }),
  z.object({ type: z.literal('approval'), approval: Approval }),
  VerificationEvent,
]);
export type DaemonEvent = z.infer<typeof DaemonEvent>;
