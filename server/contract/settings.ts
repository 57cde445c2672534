import parseDuration from 'parse-duration';
import * as z from 'zod';
import { JsonObject, JsonSchema } from './common.ts';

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

export const allowsMore = (a: Permissions, b: Permissions): boolean =>
  Permissions.options.indexOf(a) > Permissions.options.indexOf(b);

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
  max_steps: Count.describe("Model requests in one run, its sub-agents' included."),
  max_cost_usd: z.number().positive().describe('Cost of one run, where the price is known.'),
  max_tokens: Count.optional().describe('Input and output tokens of one run.'),
  timeout: Duration.optional().describe('Time that one run may spend running, or waiting for its sub-agents.'),
});
export type Budget = z.infer<typeof Budget>;

export const Name = z.string().regex(/^[\w-]+$/, 'expected a name of letters, digits, _ and -');

export const Command = z
  .array(z.string().regex(/^[^\0]*$/), 'expected a list: the program, then its arguments')
  .refine(([program]) => !!program, 'expected a list: the program, then its arguments');

export const Headers = z.record(Name, z.string().regex(/^[ -~]*$/, 'expected plain ASCII'));

/** What a pin holds of an MCP server. */
export const PinnedMcpServer = z.strictObject({
  command: Command.optional().describe('The program and its arguments, for a server on stdio.'),
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe('For a server on streamable HTTP.'),
  allow: z.array(z.string()).optional().describe('Tools that need no approval; `"*"` names all.'),
  timeout: Duration.optional().describe('How long one call may take.'),
});

export const McpServer = PinnedMcpServer.extend({
  env: z.record(z.string(), z.string()).optional().describe("Added to the program's environment. Never pinned."),
  headers: Headers.optional().describe('Sent with every request. Never pinned.'),
}).refine(({ command, url }) => !command !== !url, 'expected either command or url');
export type McpServer = z.infer<typeof McpServer>;

/** The tables of a session's settings. A layer may give any part of one. */
export const tables = {
  budget: Budget,
  context: z.strictObject({
    compact_at: z
      .union([z.number().min(0.1).max(1), z.literal(false)], 'expected a share from 0.1 to 1, or false')
      .describe("The share of the model's input limit at which history is compacted; `false` turns that off."),
    compact_prompt: z.string().regex(/\S/, 'expected some text').describe('Asks the model for its summary.'),
    reset: z.enum(['off', 'on_stall', 'on_compaction']).describe('When to start afresh from durable material.'),
    stall_threshold: z.int().min(0).describe('Stalls that lead to a reset; 0 never resets.'),
    checkpoint_files: z.array(z.string().min(1)).describe('Files that the model is told to read after a reset.'),
  }),
  agents: z.strictObject({
    max_concurrent: Count.describe('Sub-agents of one run at once.'),
    max_depth: z.int().min(0).max(8).describe('Levels of sub-agents.'),
    timeout: Duration.optional().describe('Time that one sub-agent may spend running.'),
  }),
  sandbox: z.strictObject({
    allow_hosts: z.array(z.string().min(1)).describe('Hosts that commands reach unasked, such as `*.example.com`.'),
    allow_read: z.array(z.string().min(1)).describe('More folders that commands may read, such as `../shared`.'),
  }),
  shell: z.strictObject({
    pass_env: z.array(z.string().min(1)).describe('Variables that commands get although they look like secrets.'),
    timeout: Duration.describe('How long a command may take, unless the model asks for longer.'),
  }),
  worktree: z.strictObject({
    setup: Command.optional().describe('Run in each new worktree, such as `["npm", "ci"]`.'),
  }),
  features: z.strictObject({
    agents_md: z.boolean().describe('Show AGENTS.md files to the model.'),
    skills: z.boolean().describe('Offer skills.'),
    subagents: z.boolean().describe('Offer the `agent` tool.'),
  }),
};

/** Each of these slips would hide nothing, and nobody would notice. */
const DeniedGlob = z
  .string()
  .min(1)
  .max(1000)
  .refine((glob) => glob === glob.trim(), 'expected no space at either end')
  .refine((glob) => !/\\([\p{L}\p{N}.*_]|$)/u.test(glob), 'expected / between folders, not a backslash')
  .refine((glob) => !/^(~|\.\.|\$HOME)\//.test(glob), 'expected a glob within the workspace');

/** The settings of a session, fully resolved. */
export const Settings = z.strictObject({
  model: ModelName.describe("provider/model. The model's id may hold more slashes."),
  ...ModelSettings.shape,
  instructions: z.string().regex(/\S/, 'expected some text').describe('Replaces the base instructions.'),
  developer_instructions: z.string().optional().describe('Added after the base instructions.'),
  output_schema: JsonSchema.optional().describe('A JSON Schema that every answer must match.'),
  permissions: Permissions.describe('What tools may change.'),
  deny_read: z.array(DeniedGlob).describe('Globs of files that nothing may see. A layer only adds.'),
  ...tables,
  mcp_servers: z.record(Name, PinnedMcpServer),
});
export type Settings = z.infer<typeof Settings>;

export const ToolSchema = z.object({
  name: z.string(),
  description: z.string(),
  parameters: JsonObject,
  mcp: z.object({ server: z.string(), tool: z.string() }).optional().describe('Where an MCP tool comes from'),
});
export type ToolSchema = z.infer<typeof ToolSchema>;

export const Hashes = z.record(z.string(), z.string());

export const Baseline = z
  .object({
    profile: z.string().optional(),
    user: Permissions,
    effective: Permissions,
    allowed: z.array(z.string()).describe('Each host, passed variable and MCP tool that needed no approval'),
    grants: z.record(z.string(), z.string()).optional().describe('The trust that it rests on: grant ids by key'),
  })
  .describe('What the config files allowed when it was pinned. If they come to allow less, so does the session.');
export type Baseline = z.infer<typeof Baseline>;

/** All that a session runs with. */
export const Pin = z.object({
  spoolVersion: z.string().describe('The Spool that resolved it'),
  config: Settings,
  tools: z.array(ToolSchema),
  hashes: z.object({ agents_md: Hashes, skills: Hashes }).describe('As they were when the session was made'),
  modelDefaults: z
    .array(ModelSettings.keyof())
    .describe('The keys of `config` that follow the model when it is switched'),
  catalogued: z.array(ModelSettings.keyof()).describe('Those of them that came from the model catalogue'),
  baseline: Baseline,
});
export type Pin = z.infer<typeof Pin>;
