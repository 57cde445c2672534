import { demand } from './dialect.ts';
import type { Json } from './steps.ts';

const STANDARD =
  'type title description default examples properties required additionalProperties items enum const anyOf allOf ' +
  'format pattern minItems $defs definitions $ref';

/** A schema and all within it, each with its depth. */
function within(schema: Json, depth = 1): [Json, number][] {
  if (typeof schema !== 'object' || schema === null) return [];
  const { properties, $defs, definitions, items, anyOf = [], oneOf = [], allOf = [] } = schema;
  const children = [...Object.values({ ...properties, ...$defs, ...definitions }), items, ...anyOf, ...oneOf, ...allOf];
  return [[schema, depth], ...children.flatMap((child) => within(child, depth + 1))];
}

const isObjectType = ({ type }: Json): boolean => [type].flat().includes('object');

const optional = ({ properties = {}, required = [] }: Json): string[] =>
  Object.keys(properties).filter((name) => !required.includes(name));

export function judgeRoot(schema: Json): void {
  demand(schema?.type === 'object', 'the root of a schema must be an object');
  demand(!schema.anyOf && !schema.oneOf && !schema.allOf, 'anyOf, oneOf or allOf at the root of a schema');
}

export function judgeOpenAiSchema(root: Json, strict: boolean | undefined): void {
  judgeRoot(root);
  for (const [schema, depth] of strict ? within(root) : []) {
    demand(depth <= 10, 'a strict schema has over 10 levels');
    demand(!schema.allOf && !schema.not && !schema.if, 'allOf, not or if in a strict schema');
    demand(!isObjectType(schema) || schema.additionalProperties === false, 'an open object in a strict schema');
    demand(optional(schema).length === 0, 'a property that is not required in a strict schema');
  }
}

function isRecursive(root: Json, schema: Json = root, path: string[] = []): boolean {
  return within({ ...schema, $defs: undefined, definitions: undefined }).some(([{ $ref }]) => {
    if (!$ref) return false;
    const target = $ref.split('/').reduce((at: Json, key: string) => (key === '#' ? root : at[key]), root);
    return path.includes($ref) || isRecursive(root, target, [...path, $ref]);
  });
}

/** The strict tools and the output schema of one request. */
export function judgeAnthropicSchemas(roots: Json[]): void {
  const schemas = roots.flatMap((root) => within(root)).map(([schema]) => schema);
  demand(!roots.some((root) => isRecursive(root)), 'a recursive schema');
  for (const schema of schemas) {
    for (const key of Object.keys(schema)) demand(STANDARD.split(' ').includes(key), `the keyword ${key} in a schema`);
    demand(!(schema.minItems > 1), 'minItems over 1');
    demand(!isObjectType(schema) || schema.additionalProperties === false, 'an open object in a schema');
  }
  demand(schemas.flatMap(optional).length <= 24, 'over 24 optional parameters');
  demand(schemas.filter(({ anyOf, type }) => anyOf || Array.isArray(type)).length <= 16, 'over 16 union parameters');
}
