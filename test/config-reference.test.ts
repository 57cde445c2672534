import { expect, test } from 'vitest';
import type { ShownSetting } from '../server/contract/config.ts';
import type { Json } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

const cell = (text: string) => text.replaceAll('|', '\\|');

function typeOf(schema: Json): string {
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  const choices = schema.enum ?? ('const' in schema && [schema.const]);
  if (choices) return choices.map((choice: unknown) => `\`${choice}\``).join(', ');
  return { array: 'list', object: 'table', string: 'text' }[schema.type as string] ?? schema.type;
}

/** Each key under a schema, with NAME where the user names a table. */
function keysOf(schema: Json, path: string[] = []): [key: string, schema: Json][] {
  const named = schema.additionalProperties;
  if (schema.oneOf) return schema.oneOf.flatMap((variant: Json) => keysOf(variant, path));
  if (named?.properties || named?.oneOf) return keysOf(named, [...path, 'NAME']);
  if (!schema.properties) return [[path.join('.'), schema]];
  return Object.entries(schema.properties).flatMap(([key, inner]) => keysOf(inner, [...path, key]));
}

test('the reference page is what the schema gives; `vitest -u` rewrites it', async () => {
  const spool = await startSpool();
  const keysIn = async (file: string) =>
    keysOf(await spool.api(`GET /v1/config/schema?file=${file}`)).filter(([key]) => !key.startsWith('profiles.'));
  const [user, project] = [await keysIn('user'), await keysIn('project')];
  const { items } = await spool.api<{ items: ShownSetting[] }>('POST /v1/config', { workspace: spool.workspace });
  const table = (keys: [string, Json][]) => {
    const rows = keys.map(([key, schema]) => {
      const fallback = JSON.stringify(items.find((item) => item.key === key)?.value ?? schema.default) ?? '';
      const shown = fallback.length > 40 ? 'Built in' : fallback && `\`${fallback}\``;
      return `| \`${key}\` | ${cell(typeOf(schema))} | ${shown} | ${cell(schema.description ?? '')} |`;
    });
    return ['| Key | Type | Default | Meaning |', '|---|---|---|---|', ...new Set(rows)].join('\n');
  };
  const isIn =
    (keys: [string, Json][]) =>
    ([key]: [string, Json]) =>
      keys.some(([other]) => other === key);

  await expect(`# Configuration reference

Generated from the schema. [Configuration](configuration.md) says how the layers combine, and \`spool config show --json\`
prints the built-in values. A duration is text with its unit, such as \`"90s"\` or \`"1h 30m"\`.

## Session settings

For any layer, and under \`[profiles.NAME]\`.

${table(user.filter(isIn(project)))}

## config.toml only

${table(user.filter((entry) => !isIn(project)(entry)))}

## spool.toml only

${table(project.filter((entry) => !isIn(user)(entry)))}
`).toMatchFileSnapshot('../docs/config-reference.md');
});
