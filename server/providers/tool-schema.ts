import type { JsonObject } from '../contract/common.ts';
import type { ToolSchema } from '../contract/settings.ts';
import { asObject, asObjects } from './json.ts';

/**
 * Providers refuse these at the root of a tool's schema, where MCP servers do put them. So the root gets every
 * branch's properties, and the model reads the rules in the description; the tool checks its own arguments.
 */
const COMBINATORS = ['anyOf', 'oneOf', 'allOf', 'not', 'enum'];

/** What a model is told of a tool, in a form that every provider takes. */
export function declarationOf({ name, description, parameters }: ToolSchema) {
  const part = (isCombinator: boolean): JsonObject =>
    Object.fromEntries(Object.entries(parameters).filter(([key]) => COMBINATORS.includes(key) === isCombinator));
  const rules = part(true);
  const branches = [rules.anyOf, rules.oneOf, rules.allOf].flatMap(asObjects);
  const properties = Object.assign({}, ...[...branches, parameters].map((schema) => asObject(schema.properties)));
  const remark = Object.keys(rules).length > 0 ? `\nIts arguments must also match: ${JSON.stringify(rules)}` : '';
  return { name, description: description + remark, parameters: { ...part(false), type: 'object', properties } };
}
