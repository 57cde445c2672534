import * as z from 'zod';
import type { Workspace } from '../workspace/workspace.ts';

export interface ToolContext {
  workspace: Workspace;
  signal: AbortSignal;
}

/** A failure that goes back to the model. The message tells it what to do next. */
export class ToolError extends Error {}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** It has no effects, so it may run beside others, and again after a crash. */
  readOnly: boolean;
  execute(input: z.output<Input>, context: ToolContext): Promise<string>;
}

export const defineTool = <Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> => tool;

/** Text that is handed to the operating system, as a path or as a program's argument. */
export const Argument = z
  .string()
  .max(4096)
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');
