import * as z from 'zod';
import { Argument, defineTool } from './tool.ts';

export const recall = defineTool({
  name: 'recall',
  description: "Search this session's whole history, also what you no longer see.",
  input: z.strictObject({
    query: Argument.describe('Some words; or a hit\'s number, such as "#12", to read it whole.'),
  }),
  readOnly: true,
  execute: ({ query }, context) => context.recall(query.trim()),
});
