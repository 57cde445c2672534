import { dirname } from 'node:path';
import type { JsonObject } from '../contract/common.ts';
import type { LayerName } from '../contract/config.ts';
import { tables } from '../contract/settings.ts';
import { configError, readTypedFile } from './parse.ts';
import { SettingsLayer } from './schema.ts';
import { typedPath } from './typed-path.ts';

export interface Layer {
  name: LayerName;
  /** Its file, or what else to call it in an error. */
  source: string;
  /** It came with a project or a lockfile, so part of it may need trust. */
  foreign: boolean;
  /** The user's own profile of this name is part of what it is held against. */
  profile?: string | undefined;
  settings: SettingsLayer;
}

/** Instructions that are still to be read. */
export class InFile {
  constructor(readonly path: string) {}
}

/** The unit that one layer takes from another: a top-level key, a key of a table, or a whole MCP server. */
export interface Setting {
  key: string;
  value: unknown;
  layer: Layer;
}

const isTable = (key: string): boolean => key in tables || key === 'mcp_servers';

/** The session settings in `values`, by their dotted keys. */
export function flatten(values: JsonObject): [key: string, value: unknown][] {
  return Object.entries(values).flatMap(([key, value]): [string, unknown][] => {
    if (value === undefined || !Object.hasOwn(SettingsLayer.shape, key)) return [];
    if (!isTable(key)) return [[key, value]];
    return Object.entries(value as JsonObject).map(([inner, each]) => [`${key}.${inner}`, each]);
  });
}

export function nest(entries: Iterable<readonly [key: string, value: unknown]>): JsonObject {
  const values: JsonObject = { worktree: {}, mcp_servers: {} };
  for (const [path, value] of entries) {
    const [key = '', inner] = path.split('.');
    values[key] = inner === undefined ? value : { ...(values[key] as JsonObject), [inner]: value };
  }
  return values;
}

export function settingsOf(layer: Layer): Setting[] {
  return flatten(layer.settings).map(([key, value]) => {
    if (!key.endsWith('instructions_file')) return { key, value, layer };
    const inline = key.slice(0, -'_file'.length);
    if (inline in layer.settings) throw configError(layer.source, `${inline} and ${key} are both set.`, 'Keep one.');
    if (!layer.source.startsWith('/') && !`${value}`.startsWith('/')) {
      throw configError(layer.source, `${key}: expected an absolute path.`);
    }
    return { key: inline, value: new InFile(typedPath(`${value}`, dirname(layer.source))), layer };
  });
}

/** Later layers win, key by key. `deny_read` only adds. */
export function merge(layers: Layer[]): Map<string, Setting> {
  const merged = new Map<string, Setting>();
  for (const setting of layers.flatMap(settingsOf)) {
    const earlier = merged.get(setting.key);
    if (setting.key === 'deny_read') {
      setting.value = [...new Set([earlier?.value ?? [], setting.value].flat())].sort();
    }
    merged.set(setting.key, setting);
  }
  return merged;
}

/** Its value, read from the file that it names if need be. */
export function readSetting({ key, value, layer }: Setting): unknown {
  if (!(value instanceof InFile)) return value;
  const text = readTypedFile(value.path);
  if (text !== undefined && /\S/.test(text)) return text;
  const problem = text === undefined ? 'does not exist' : 'is empty';
  throw configError(layer.source, `${key}_file: ${value.path} ${problem}.`);
}

/** `over` wins, as a later layer does. Neither names a file. */
export const overlay = <Base extends SettingsLayer>(base: Base, over: SettingsLayer): Base =>
  nest(
    [...merge([base, over].map((settings) => ({ name: 'flags', source: '', foreign: false, settings })))].map(
      ([key, { value }]) => [key, value],
    ),
  ) as Base;
