import type { JsonObject } from '../contract/common.ts';
import { asObject, isObject } from './json.ts';

// Providers enforce only a part of JSON Schema, and reject a request whose schema goes past it.

const words = (text: string) => new Set<unknown>(text.split(' '));
const SHARED = 'type title description properties required additionalProperties items enum const anyOf format';
const OPENAI_KEYWORDS = words(`${SHARED} $defs $ref pattern minimum maximum multipleOf minItems maxItems`);
// Without $ref there is no recursion, which Anthropic rejects.
const ANTHROPIC_KEYWORDS = words(`${SHARED} default`);
const FORMATS = words('date-time time date duration email hostname ipv4 ipv6 uuid');

interface Subschema {
  schema: JsonObject;
  depth: number;
}

function subschemas(value: unknown, depth = 1): Subschema[] {
  const schema = asObject(value);
  const children = [
    ...Object.values(asObject(schema.properties)),
    ...Object.values(asObject(schema.$defs)),
    ...(Array.isArray(schema.anyOf) ? schema.anyOf : []),
    ...('items' in schema ? [schema.items] : []),
  ];
  return [{ schema, depth }, ...children.flatMap((child) => subschemas(child, depth + 1))];
}

function optionalProperties({ properties, required }: JsonObject): string[] {
  return Object.keys(asObject(properties)).filter((name) => !(Array.isArray(required) && required.includes(name)));
}

function isEnforceable(schema: JsonObject, keywords: Set<unknown>): boolean {
  const types = [schema.type].flat();
  const isClosed = schema.additionalProperties === false && isObject(schema.properties);
  return (
    Object.keys(schema).every((keyword) => keywords.has(keyword)) &&
    ('$ref' in schema ? Object.keys(schema).length === 1 : 'type' in schema || 'anyOf' in schema) &&
    (!('format' in schema) || FORMATS.has(schema.format)) &&
    (!types.includes('object') || isClosed) &&
    (!types.includes('array') || 'items' in schema)
  );
}

const withoutDialect = ({ $schema: _, ...schema }: JsonObject): JsonObject => schema;

const hasObjectRoot = (schema: JsonObject): boolean =>
  schema.type === 'object' && !['anyOf', 'oneOf', 'allOf', 'not', 'enum'].some((keyword) => keyword in schema);

/** The `json_schema` of both OpenAI wires, or undefined when they would reject the schema. */
export function openAiFormat(outputSchema: JsonObject | undefined): JsonObject | undefined {
  if (!outputSchema || !hasObjectRoot(outputSchema)) return undefined;
  const root = withoutDialect(outputSchema);
  const strict = subschemas(root).every(
    ({ schema, depth }) =>
      depth <= 10 && isEnforceable(schema, OPENAI_KEYWORDS) && optionalProperties(schema).length === 0,
  );
  return { name: 'answer', schema: root, strict };
}

/** The `output_config.format` of Messages, or undefined when it would reject the schema. */
export function anthropicFormat(outputSchema: JsonObject | undefined): JsonObject | undefined {
  if (!outputSchema || !hasObjectRoot(outputSchema)) return undefined;
  const root = withoutDialect(outputSchema);
  const schemas = subschemas(root).map(({ schema }) => schema);
  const accepted =
    schemas.every((schema) => isEnforceable(schema, ANTHROPIC_KEYWORDS)) &&
    schemas.flatMap(optionalProperties).length <= 24 &&
    schemas.filter((schema) => 'anyOf' in schema || Array.isArray(schema.type)).length <= 16;
  return accepted ? { type: 'json_schema', schema: root } : undefined;
}
