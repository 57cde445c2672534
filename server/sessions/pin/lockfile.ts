import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'smol-toml';
import * as z from 'zod';
import { flatten } from '../../config/layers.ts';
import { checkConfig, keyPath, parseToml } from '../../config/parse.ts';
import { refuseUserKeys } from '../../config/projects.ts';
import { SettingsLayer } from '../../config/schema.ts';
import { JsonSchema } from '../../contract/common.ts';
import type { Difference } from '../../contract/config.ts';
import { SpoolError } from '../../contract/errors.ts';
import { Hashes, Name, type Pin, PinnedMcpServer } from '../../contract/settings.ts';
import { sha256 } from '../../store/hash.ts';
import { mayHoldSecret } from './secrets.ts';

const VERSION = 1;
export const LOCKFILE = 'The lockfile';

/** TOML has no null, and a provider reads a schema's keys in their order, so a lockfile holds it as JSON. */
const SchemaText = z
  .string()
  .transform((text, context): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      return void context.addIssue('expected JSON');
    }
  })
  .pipe(JsonSchema);

const Lockfile = z.strictObject({
  version: z.literal(VERSION),
  spool_version: z.string(),
  model_defaults: z.literal('omitted').optional(),
  config: SettingsLayer.omit({ instructions_file: true, developer_instructions_file: true }).extend({
    output_schema: SchemaText.optional(),
    mcp_servers: z.record(Name, PinnedMcpServer).optional(),
  }),
  hashes: z.strictObject({ tools: Hashes, agents_md: Hashes, skills: Hashes }).partial().optional(),
});
export type Lockfile = z.output<typeof Lockfile>;

export const isPortable = (words: string[] = []): boolean =>
  !words.some((word) => /(^|[=\s])[/~]/.test(word) || mayHoldSecret(word));

/** A program or an address that names this machine's paths, or a secret, is left for the other machine's config to give. */
function portable({ worktree, mcp_servers, ...config }: Pin['config']): Lockfile['config'] {
  const servers = Object.entries(mcp_servers).map(([name, { command, url, ...rest }]) => [
    name,
    (command || url) && isPortable(command ?? [url ?? '']) ? { ...(command ? { command } : { url }), ...rest } : rest,
  ]);
  return {
    ...config,
    sandbox: { ...config.sandbox, allow_read: config.sandbox.allow_read.filter((path) => isPortable([path])) },
    ...(worktree.setup && isPortable(worktree.setup) && { worktree }),
    ...(servers.length > 0 && { mcp_servers: Object.fromEntries(servers) }),
  };
}

export function lockOf(pin: Pin, saveModelDefaults = true): Lockfile {
  const config = portable(pin.config);
  if (!saveModelDefaults) for (const key of pin.catalogued) delete config[key];
  const tools = Object.fromEntries(pin.tools.map((tool) => [tool.name, sha256(JSON.stringify(tool))]));
  return {
    version: VERSION,
    spool_version: pin.spoolVersion,
    ...(!saveModelDefaults && { model_defaults: 'omitted' }),
    config,
    hashes: { tools, ...pin.hashes },
  };
}

const sorted = (value: unknown): unknown =>
  typeof value !== 'object' || value === null || Array.isArray(value)
    ? value
    : Object.fromEntries(
        Object.entries(value)
          .map(([key, each]) => [key, sorted(each)])
          .sort(([a], [b]) => (`${a}` < `${b}` ? -1 : 1)),
      );

export function writeLockfile({ config, ...rest }: Lockfile): string {
  const output_schema = config.output_schema && JSON.stringify(config.output_schema);
  return stringify(sorted({ ...rest, config: { ...config, output_schema } }));
}

export function parseLockfile(text: string): Lockfile {
  const values = parseToml(text, LOCKFILE);
  if (values.version !== VERSION) {
    throw new SpoolError(
      'invalid_lockfile',
      `The lockfile has ${values.version === undefined ? 'no version' : `version ${values.version}`}, and this Spool reads version ${VERSION}.`,
      'Upgrade Spool, or write the file again with `spool session lock`.',
    );
  }
  refuseUserKeys({ ...values, ...Object(values.config) }, LOCKFILE);
  return checkConfig(Lockfile, values, LOCKFILE);
}

function valuesOf({ config, hashes = {} }: Lockfile): Map<string, unknown> {
  const hashed = Object.entries(hashes).flatMap(([kind, each = {}]) =>
    Object.entries(each).map(([name, hash]) => [keyPath(['hashes', kind, name]), hash] as const),
  );
  // Through JSON, so that a table that TOML parsed equals a plain one.
  return new Map(
    JSON.parse(JSON.stringify([...flatten({ ...config, deny_read: config.deny_read?.toSorted() }), ...hashed])),
  );
}

export function differences(locked: Lockfile, now: Lockfile): Difference[] {
  const [before, after] = [valuesOf(locked), valuesOf(now)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => !isDeepStrictEqual(before.get(key), after.get(key)))
    .sort()
    .map((key) => ({ key, locked: before.get(key) ?? null, now: after.get(key) ?? null }));
}

/** Long values are shown from just before where they part. */
function describe({ key, locked, now }: Difference): string {
  const [a = '', b = ''] = [locked, now].map((value) => (value === null ? 'absent' : JSON.stringify(value)));
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const from = Math.max(a.length, b.length) > 100 ? Math.max(0, same - 20) : 0;
  const excerpt = (text: string) =>
    `${from > 0 ? '…' : ''}${text.slice(from, from + 100)}${text.length > from + 100 ? '…' : ''}`;
  return `\n  ${key}\n    locked: ${excerpt(a)}\n    now:    ${excerpt(b)}`;
}

/** Throws unless the pin is what the lockfile describes. */
export function requireMatch(locked: Lockfile, pin: Pin, allowVersionMismatch = false): void {
  if (locked.spool_version !== pin.spoolVersion && !allowVersionMismatch) {
    throw new SpoolError(
      'lockfile_mismatch',
      `The lockfile has spool_version ${locked.spool_version}, and this is Spool ${pin.spoolVersion}.`,
      'Use that version, or set `lockfile.allow_version_mismatch = true` to compare all but the version.',
    );
  }
  const found = differences(locked, lockOf(pin, !locked.model_defaults));
  if (found.length === 0) return;
  throw new SpoolError(
    'lockfile_mismatch',
    `The session would differ from the lockfile:${found.map(describe).join('')}`.toWellFormed(),
    'Undo the difference, or write a new lockfile with `spool session lock`.',
    { differences: found },
  );
}
