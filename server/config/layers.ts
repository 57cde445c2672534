import type { JsonObject } from '../contract/common.ts';
import type { SettingsLayer } from './schema.ts';

const isTable = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** `over` wins. Tables merge key by key, `deny_read` only adds, and a schema is one value. */
export function overlay<Base extends SettingsLayer>(base: Base, over: SettingsLayer): Base {
  const merged: JsonObject = { ...base };
  for (const [key, value] of Object.entries(over)) {
    const old = merged[key];
    if (key === 'deny_read') merged[key] = [...new Set([...(base.deny_read ?? []), ...(over.deny_read ?? [])])];
    else if (key !== 'output_schema' && isTable(old) && isTable(value)) merged[key] = { ...old, ...value };
    else if (value !== undefined) merged[key] = value;
  }
  return merged as Base;
}
