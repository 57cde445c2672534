import * as z from 'zod';
import { Argument, defineTool } from './tool.ts';

export const skill = defineTool({
  name: 'skill',
  description: 'Read one of the listed skills.',
  input: z.strictObject({ name: Argument, file: Argument.optional().describe("Another file in the skill's folder.") }),
  readOnly: true,
  execute: ({ name, file }, { readSkill }) => readSkill(name, file),
});
