import parseDuration from 'parse-duration';
import * as z from 'zod';
import { JsonObject } from './common.ts';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const toMilliseconds = (duration: string): number => parseDuration(duration) ?? 0;

const durationExpected = 'expected a duration of up to 24 days with its unit, such as "90s" or "1h 30m"';
export const Duration = z
  .string(durationExpected)
  .regex(/^(\d+(\.\d+)? ?(ms|s|m|h|d) ?)+$/, { error: durationExpected, abort: true })
  .refine((text) => toMilliseconds(text) > 0 && toMilliseconds(text) <= LONGEST_TIMER_MS, durationExpected);

export const Count = z.int().positive();

export const WireName = z.enum(['responses', 'messages', 'chat']);
export type WireName = z.infer<typeof WireName>;

export const ModelName = z.string().regex(/^[\w-]+\/\S+$/, 'expected provider/model, such as "ollama/qwen3"');

export const Permissions = z.enum(['read-only', 'workspace-write', 'full-access']);
export type Permissions = z.infer<typeof Permissions>;

/** How a model is asked. What is absent is left to the provider. */
export const ModelSettings = z
  .strictObject({
    effort: z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']).describe('Reasoning effort.'),
    reasoning_summary: z.enum(['auto', 'concise', 'detailed', 'none']).describe('How much reasoning is shown.'),
    verbosity: z.enum(['low', 'medium', 'high']).describe('Length of answers, where the model supports it.'),
    service_tier: z.string().min(1).describe("The provider's service tier, such as `flex` or `priority`."),
    temperature: z.number().min(0).max(2).describe('Sampling temperature. Reasoning models ignore it.'),
    max_output_tokens: z.int().min(16).describe('The longest reply, reasoning included.'),
    context_window: Count.describe('The most input tokens that a request may hold.'),
  })
  .partial();
export type ModelSettings = z.infer<typeof ModelSettings>;

export const Budget = z.strictObject({
  max_steps: Count.describe('Model requests in one run.'),
  max_cost_usd: z.number().positive().describe('Cost of one run, where the price is known.'),
  max_tokens: Count.optional().describe('Input and output tokens of one run.'),
  timeout: Duration.optional().describe('Time that one run may spend running; waiting is not counted.'),
});
export type Budget = z.infer<typeof Budget>;

/** The settings of a session, fully resolved. */
export const Settings = z.strictObject({
  model: ModelName.describe("provider/model. The model's id may hold more slashes."),
  ...ModelSettings.shape,
  instructions: z.string().regex(/\S/, 'expected some text').describe('Replaces the base instructions.'),
  developer_instructions: z.string().optional().describe('Added after the base instructions.'),
  output_schema: JsonObject.optional().describe('A JSON Schema that every answer must match.'),
  permissions: Permissions.describe('What tools may change.'),
  deny_read: z.array(z.string().min(1)).describe('Globs of files that no tool may see.'),
  budget: Budget,
});
export type Settings = z.infer<typeof Settings>;

export const ToolSchema = z.object({ name: z.string(), description: z.string(), parameters: JsonObject });
export type ToolSchema = z.infer<typeof ToolSchema>;

/** All that a session runs with. */
export const Pin = z.object({
  config: Settings,
  tools: z.array(ToolSchema),
  modelDefaults: z
    .array(ModelSettings.keyof())
    .describe('The keys of `config` that follow the model when it is switched'),
});
export type Pin = z.infer<typeof Pin>;
