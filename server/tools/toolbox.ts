import * as z from 'zod';
import { codeOf, messageOf } from '../contract/errors.ts';
import type { ToolCall } from '../contract/events.ts';
import type { ToolSchema } from '../contract/settings.ts';
import { PathError } from '../workspace/workspace.ts';
import { glob } from './glob.ts';
import { grep } from './grep.ts';
import { list } from './list.ts';
import { read } from './read.ts';
import { Pending, type Tool, type ToolContext, ToolError, type ToolResult } from './tool.ts';

const tools: Tool[] = [read, list, glob, grep];
const toolNamed = (name: string): Tool | undefined => tools.find((tool) => tool.name === name);

/** An error can quote the model's own arguments, which have no bound. */
const FAILURE_LENGTH = 2000;

let schemas: ToolSchema[] | undefined;

export function toolSchemas(): ToolSchema[] {
  schemas ??= tools.map(({ name, description, input }) => {
    const { properties, required = [] } = z.toJSONSchema(input, {
      io: 'input',
      // Bounds are checked here. Some servers refuse them, or turn them into a huge grammar.
      override: ({ jsonSchema }) => {
        for (const bound of ['minimum', 'maximum', 'minLength', 'maxLength']) delete jsonSchema[bound];
      },
    });
    return { name, description, parameters: { type: 'object', properties, required } };
  });
  return schemas;
}

/** A call to an unknown tool does nothing, so it counts as read-only. */
export const isReadOnly = (name: string): boolean => toolNamed(name)?.readOnly ?? true;

/** Every failure is a result for the model. Only an abort throws. */
export async function runTool(call: ToolCall, context: ToolContext): Promise<ToolResult> {
  context.signal.throwIfAborted();
  try {
    const tool = toolNamed(call.name);
    if (!tool) {
      throw new ToolError(`There is no tool "${call.name}". Use one of: ${tools.map(({ name }) => name).join(', ')}.`);
    }
    const text = await tool.execute(parseArguments(tool, call.arguments), context);
    return typeof text === 'string' ? { text: text.toWellFormed(), failed: false } : text;
  } catch (error) {
    context.signal.throwIfAborted();
    if (error instanceof Pending) throw error;
    return { text: explain(error, context).slice(0, FAILURE_LENGTH).toWellFormed(), failed: true };
  }
}

function parseArguments({ name, input }: Tool, json: string) {
  let given: unknown;
  try {
    // Null stands for an absent argument, and some servers send no text at all for none.
    given = JSON.parse(json.trim() || '{}', (_key, value) => value ?? undefined) ?? {};
  } catch (error) {
    throw new ToolError(`The arguments are not valid JSON (${messageOf(error)}). Call again with one JSON object.`);
  }
  const { data, error } = input.safeParse(given);
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message));
  const names = Object.keys(input.shape).join(', ');
  throw new ToolError(`Bad arguments. ${problems.join('; ')}. Call ${name} again; it takes ${names}.`);
}

function explain(error: unknown, { workspace }: ToolContext): string {
  if (error instanceof ToolError || error instanceof PathError) return error.message;
  const { path, syscall } = error as NodeJS.ErrnoException;
  const code = codeOf(error);
  if (!path || syscall?.startsWith('spawn'))
    return `The tool could not run (${code ?? messageOf(error)}). Try another way.`;
  return code === 'ENOENT' || code === 'ENOTDIR'
    ? `${workspace.fromRoot(path)} does not exist. Paths start at the workspace root; use glob or list to find it.`
    : `${workspace.fromRoot(path)} cannot be opened (${code}). Carry on without it.`;
}

export class Toolbox {
  readonly mcp = { discover: async (..._: unknown[]) => ({ schemas: [] as ToolSchema[], warnings: [] as string[] }) };
  readonly schemas = toolSchemas;
  readonly run = runTool;
  constructor(_parts: object, more: Tool[]) {
    tools.push(...more);
  }
  isReadOnly = (name: string, _pin: unknown) => isReadOnly(name);
  forget = async (_sessionId: string) => {};
  examine = async () => ({ message: 'No tool runs commands' });
}
