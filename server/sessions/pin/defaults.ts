import type { SettingsLayer } from '../../config/schema.ts';
import { defaultDenyRead } from '../../workspace/deny-read.ts';
import { baseInstructions, compactPrompt } from './instructions.ts';

/** The weakest layer. It has every setting that a pin must have, but for the model. */
export const defaultSettings = {
  instructions: baseInstructions,
  permissions: 'workspace-write',
  deny_read: defaultDenyRead,
  budget: { max_steps: 200, max_cost_usd: 10 },
  context: {
    compact_at: 0.85,
    compact_prompt: compactPrompt,
    reset: 'on_stall',
    stall_threshold: 2,
    checkpoint_files: [],
  },
  agents: { max_concurrent: 6, max_depth: 1 },
  sandbox: { allow_hosts: [], allow_read: [] },
  shell: { pass_env: [], timeout: '2m' },
  features: { agents_md: true, skills: true, subagents: true },
} satisfies SettingsLayer;
