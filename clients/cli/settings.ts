import { type Command, Option } from 'commander';
import { messageOf } from '../sdk/error.ts';
import type { Choices, JsonObject } from '../sdk/index.ts';
import { type Cli, usageError } from './cli.ts';
import { readTextFile } from './input.ts';

export interface SettingsFlags {
  model?: string;
  permissions?: string;
  config?: string[];
  outputSchema?: string;
  profile?: string;
  trust?: boolean;
}

/** The parser of an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const withSettingsFlags = (command: Command): Command =>
  command
    .option('-m, --model <provider/model>', 'the model, such as ollama/qwen3')
    .addOption(
      new Option('--permissions <level>', 'what tools may change').choices([
        'read-only',
        'workspace-write',
        'full-access',
      ]),
    )
    .option('-c, --config <key=value>', 'a key of config.toml, with a TOML value; repeatable', collect)
    .option('--profile <name>', 'the settings of [profiles.NAME]')
    .option('--trust', 'allow what the project asks for, this once')
    .option('--output-schema <file>', 'a JSON Schema that the answer must match');

export const choicesOf = async (flags: SettingsFlags, cli: Cli): Promise<Omit<Choices, 'env'>> => ({
  config: await settingsOf(flags, cli),
  profile: flags.profile,
  trust: flags.trust,
});

export async function readLockfile(path: string | undefined, cli: Cli): Promise<string | undefined> {
  return path === undefined ? undefined : readTextFile(cli.path(path));
}

/** The flags as config.toml's keys, or nothing if none was given. */
export async function settingsOf(flags: SettingsFlags, cli: Cli): Promise<JsonObject | undefined> {
  let settings: JsonObject = {};
  for (const assignment of flags.config ?? []) settings = merge(settings, await parseAssignment(assignment));
  for (const [table, key] of [
    [settings, 'instructions_file'],
    [settings, 'developer_instructions_file'],
    [settings.lockfile, 'export_dir'],
  ] as const) {
    if (isTable(table) && typeof table[key] === 'string' && !table[key].startsWith('~'))
      table[key] = cli.path(table[key]);
  }
  if (flags.model !== undefined) settings.model = flags.model;
  if (flags.permissions) settings.permissions = flags.permissions;
  if (flags.outputSchema !== undefined) settings.output_schema = await readSchema(cli.path(flags.outputSchema));
  return Object.keys(settings).length > 0 ? settings : undefined;
}

async function parseAssignment(assignment: string): Promise<JsonObject> {
  const { parse } = await import('smol-toml');
  const tryParse = (toml: string) => {
    try {
      return parse(toml);
    } catch {
      return undefined;
    }
  };
  const [key, value] = assignment.split(/=(.*)/s);
  // A shell strips quotes, so text that does not even begin like TOML is a string.
  const isText = !/^\s*["'[{]/.test(value ?? '');
  const parsed =
    value !== undefined && (tryParse(assignment) ?? (isText && tryParse(`${key} = ${JSON.stringify(value)}`)));
  if (parsed) return parsed;
  throw usageError(
    `-c ${assignment} is not a key with a TOML value.`,
    `Write it as in -c effort=high, -c budget.max_steps=20 or -c 'deny_read=["*.pem"]'.`,
  );
}

const isTable = (value: unknown): value is JsonObject => Object.prototype.toString.call(value) === '[object Object]';

function merge(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).map(([key, value]) => {
    const earlier = base[key];
    return [key, isTable(earlier) && isTable(value) ? merge(earlier, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

async function readSchema(path: string): Promise<unknown> {
  const text = await readTextFile(path);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw usageError(`${path} is not JSON: ${messageOf(error)}`, 'Give --output-schema a file with a JSON Schema.');
  }
}
