import * as z from 'zod';
import { defineTool } from './tool.ts';

export const agent = defineTool({
  name: 'agent',
  description: 'Give a task to a sub-agent in this workspace, and get its answer. Calls in one step run at once.',
  input: z.strictObject({
    task: z.string().regex(/\S/).describe('All that it needs to know: it sees none of this conversation.'),
    read_only: z.boolean().optional().describe('It may change nothing.'),
  }),
  // Its effects are those of the sub-agent's own calls, and a repeated call finds the same sub-agent.
  readOnly: true,
  execute: async ({ task, read_only = false }, { delegate }) => delegate(task, read_only),
});
