import { readdirSync, readFileSync, statSync } from 'node:fs';
import { closest, distance } from 'fastest-levenshtein';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import type { JsonObject } from '../contract/common.ts';
import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';

const MOST_KEYS_LISTED = 10;

export const configError = (source: string, problem: string, hint = 'Correct it and try again.'): SpoolError =>
  new SpoolError('invalid_config', `${source}: ${problem}`, hint);

/** A file that a person typed, as if it were saved with no BOM and with LF. Undefined if there is none. */
export function readTypedFile(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    // The sandbox guards a file that is absent by mounting an empty folder in its place.
    if (!stats || (stats.isDirectory() && readdirSync(path).length === 0)) return undefined;
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > limits.configFileBytes) throw new Error(`it is over ${limits.configFileBytes} bytes`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path)).replaceAll('\r\n', '\n');
  } catch (error) {
    if (codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA')
      throw configError(path, 'it is not UTF-8.', 'Save it as UTF-8.');
    throw configError(path, `cannot be read: ${messageOf(error)}.`);
  }
}

/** Changes whenever the file does. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
  } catch {
    return '';
  }
}

export function parseToml(text: string, source: string): JsonObject {
  try {
    return parse(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message quotes the file, which may hold a secret.
    const [cause = ''] = error.message.split('\n');
    const hint = cause.endsWith('invalid value') ? 'Text goes in straight quotes, as in effort = "low".' : undefined;
    throw configError(`${source}, line ${error.line}`, `${cause}.`, hint);
  }
}

export const keyPath = (path: PropertyKey[]): string =>
  path.map((part) => (/^[\w-]+$/.test(String(part)) ? String(part) : JSON.stringify(part))).join('.');

export function suggest(typed: string, known: string[]): string {
  const nearest = known.length > 0 ? closest(typed, known) : undefined;
  return nearest && distance(typed, nearest) <= Math.max(2, typed.length / 2) ? ` Did you mean ${nearest}?` : '';
}

function describe(issue: z.core.$ZodIssue): string {
  const message = issue.code === 'invalid_key' ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  const where = keyPath(issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path);
  return `${where && `${where}: `}${message.replace(/^Invalid (input|option): /, '').replace(/[^.?]$/, '$&.')}`;
}

function unknownKeyMessage(issue: z.core.$ZodRawIssue, root: z.ZodType): string | undefined {
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const [key = ''] = issue.keys;
  const known = Object.keys(issue.inst.shape);
  // As when a line is added to the end of a file, and so to its last table.
  const isMisplaced = root instanceof z.ZodObject && Object.hasOwn(root.shape, key);
  const advice =
    suggest(key, known) ||
    (isMisplaced && ` ${key} belongs at the top, before any table.`) ||
    (known.length > 0 && known.length <= MOST_KEYS_LISTED && ` Expected ${known.join(', ')}.`);
  return `unknown key.${advice || ''}`;
}

/** The valid value, or what is wrong with it, key by key. */
export function check<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  refuse: (problem: string) => Error,
): z.output<Schema> {
  const result = schema.safeParse(value, { error: (issue) => unknownKeyMessage(issue, schema), jitless: true });
  if (result.success) return result.data;
  throw refuse([...new Set(result.error.issues.slice(0, 5).map(describe))].join(' '));
}

export const checkConfig = <Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  source: string,
): z.output<Schema> => check(schema, value, (problem) => configError(source, problem));
