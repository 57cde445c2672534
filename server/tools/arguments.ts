import * as z from 'zod';
import { JsonObject } from '../contract/common.ts';
import { messageOf } from '../contract/errors.ts';
import type { ToolSchema } from '../contract/settings.ts';
import { type Tool, ToolError } from './tool.ts';

export function schemaOf({ name, description, input }: Tool): ToolSchema {
  const { properties, required = [] } = z.toJSONSchema(input, {
    io: 'input',
    // Bounds are checked here. Some servers refuse them, or turn them into a huge grammar.
    override: ({ jsonSchema }) => {
      for (const bound of ['minimum', 'maximum', 'minLength', 'maxLength', 'pattern']) delete jsonSchema[bound];
    },
  });
  return { name, description, parameters: { type: 'object', properties, required } };
}

export function parseObject(json: string, reviver?: (key: string, value: unknown) => unknown): JsonObject {
  try {
    // Some servers send no text at all for no arguments.
    return JsonObject.parse(JSON.parse(json.trim() || '{}', reviver) ?? {});
  } catch (error) {
    const problem = error instanceof SyntaxError ? `valid JSON (${messageOf(error)})` : 'an object';
    throw new ToolError(`The arguments are not ${problem}. Call again with one JSON object.`);
  }
}

export function parseArguments({ name, input }: Tool, json: string) {
  // Null stands for an absent argument.
  const { data, error } = input.safeParse(parseObject(json, (_key, value) => value ?? undefined));
  if (data) return data;
  const problems = error.issues.map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message));
  const names = Object.keys(input.shape).join(', ');
  throw new ToolError(`Bad arguments. ${problems.join('; ')}. Call ${name} again; it takes ${names}.`);
}
