import * as z from 'zod';
import { PlanItem } from '../contract/events.ts';
import { defineTool } from './tool.ts';

export const Plan = z.strictObject({ items: z.array(PlanItem.extend({ text: z.string().min(1).max(1000) })).max(100) });

export const plan = defineTool({
  name: 'plan',
  description: 'Set your task list, whole. The user sees it, and it outlives compaction.',
  input: Plan,
  readOnly: true,
  async execute({ items }, { setPlan }) {
    setPlan(items);
    return `${items.filter(({ status }) => status === 'done').length} of ${items.length} done.`;
  },
});
