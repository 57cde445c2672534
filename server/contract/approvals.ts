import * as z from 'zod';
import { Timestamp } from './common.ts';

/** What a tool call needs a person for. */
export const Need = z.object({
  kind: z.enum(['command', 'host', 'write', 'mcp']),
  subject: z.string().describe('The exact command, host, path or call'),
  question: z.string().describe('One sentence for the person, without the subject'),
  rule: z.string().nullable().describe('What `always` allows: every need of this kind with the same rule'),
});
export type Need = z.infer<typeof Need>;

export const Decision = z.enum(['once', 'always', 'deny']);
export type Decision = z.infer<typeof Decision>;

export const Approval = Need.extend({
  id: z.string(),
  runId: z.string(),
  sessionId: z.string(),
  callId: z.string(),
  workspace: z.string(),
  status: z.enum(['pending', 'approved', 'denied', 'withdrawn']),
  reason: z.string().nullable().describe('Why it was denied'),
  createdAt: Timestamp,
});
export type Approval = z.infer<typeof Approval>;

export const ApprovalAnswer = z.strictObject({
  decision: Decision,
  reason: z.string().max(10_000).optional().describe('For a denial; the model sees it'),
});
export type ApprovalAnswer = z.infer<typeof ApprovalAnswer>;

export const ApprovalRule = z.object({ kind: Need.shape.kind, rule: z.string() });
export type ApprovalRule = z.infer<typeof ApprovalRule>;
