import * as z from 'zod';
import { Timestamp } from './common.ts';

export const MANIFEST_VERSION = 1;

export const TransitionKind = z.enum([
  'compaction',
  'compaction_reset',
  'stall_reset',
  'manual_reset',
  'model_switch',
  'settings_change',
  'repair',
]);
export type TransitionKind = z.infer<typeof TransitionKind>;

/** A transition as its event holds it. It is the boundary too, so neither exists without the other. */
export const Manifest = z.object({
  version: z.literal(MANIFEST_VERSION),
  kind: TransitionKind,
  step: z.int().describe('The last step before it'),
  trigger: z.string(),
  stallCount: z.int(),
  checkpoints: z.array(z.string()).describe('Files that the model is told to read'),
  keepFrom: z.int().describe('The first event that the new segment shows'),
  opening: z.string().describe('What the model reads before that: a summary or an orientation, or nothing'),
  density: z.number().positive().optional().describe('Tokens a byte, as the model had been counting them'),
  excluded: z.array(z.int()).describe('Events whose content is left out'),
  imagesExcluded: z.array(z.int()).describe('Messages whose images are left out'),
});
export type Manifest = z.infer<typeof Manifest>;

export const Transition = Manifest.extend({
  sessionId: z.string(),
  runId: z.string().nullable(),
  triggeredAt: Timestamp,
  boundarySeq: z.int(),
});
export type Transition = z.infer<typeof Transition>;

export const ContextReport = z.object({
  model: z.string(),
  limit: z.int().nullable().describe("The model's input limit, where it is known"),
  compactAt: z.int().nullable(),
  tokens: z.int().describe("The provider's last count, plus an estimate of what is new"),
  parts: z.array(z.object({ name: z.string(), tokens: z.int() })).describe('Estimates that add up to `tokens`'),
});
export type ContextReport = z.infer<typeof ContextReport>;
