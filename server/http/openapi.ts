import * as z from 'zod';
import { type JsonObject, Problem } from '../contract/common.ts';
import { type Route, routes } from '../contract/routes.ts';
import { spoolVersion } from '../store/package.ts';

function schemaOf(schema: z.ZodType, io: 'input' | 'output') {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

const json = (schema: JsonObject, mediaType = 'application/json') => ({ [mediaType]: { schema } });

function operationOf(
  path: string,
  { summary, query, body, response, status = 200, mediaType, open }: Route,
): JsonObject {
  const { properties = {}, required = [] } = query ? schemaOf(query, 'input') : {};
  return {
    summary,
    ...(open && { security: [] }),
    parameters: [
      ...[...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
    ],
    ...(body && { requestBody: { content: json(schemaOf(body, 'input')) } }),
    responses: {
      [status]: { description: 'Success', content: json(schemaOf(response, 'input'), mediaType) },
      default: { description: 'An error', content: json({ $ref: '#/components/schemas/Error' }) },
    },
  };
}

export function openApiDocument(): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const [name, route] of Object.entries(routes)) {
    const [method = '', path = ''] = name.split(' ');
    const template = path.replace(/:(\w+)/g, '{$1}');
    paths[template] = { ...paths[template], [method.toLowerCase()]: operationOf(path, route) };
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Spool', version: spoolVersion },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { Error: schemaOf(z.object({ error: Problem }), 'input') },
    },
  };
}
