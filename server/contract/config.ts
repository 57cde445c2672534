import * as z from 'zod';
import { Environment, Folder, GivenSettings, JsonObject } from './common.ts';
import { limits } from './limits.ts';

/** What a caller chooses, over the config files. */
export const Choices = z.strictObject({
  config: GivenSettings.optional(),
  profile: z.string().optional(),
  trust: z.boolean().optional().describe('Allow what the project or the lockfile asks for, this once'),
  env: Environment.optional(),
});
export type Choices = z.infer<typeof Choices>;

export const LockfileText = z
  .string()
  .max(4 * limits.configFileBytes)
  .describe("A lockfile's TOML");

export const LayerName = z.enum(['defaults', 'model', 'user', 'project', 'profile', 'lockfile', 'flags']);
export type LayerName = z.infer<typeof LayerName>;

/** One thing that a project or a lockfile may do only with a person's trust. */
export const Grant = z.object({
  id: z.string().describe('Changes with its value'),
  key: z.string(),
  value: z.unknown(),
  effect: z.string(),
  trusted: z.boolean(),
});
export type Grant = z.infer<typeof Grant>;

export const Difference = z.object({
  key: z.string(),
  locked: z.unknown().describe('Null when absent'),
  now: z.unknown().describe('Null when absent'),
});
export type Difference = z.infer<typeof Difference>;

export const ShownSetting = z.object({
  key: z.string(),
  value: z.unknown(),
  layer: LayerName,
  untrusted: z.boolean().describe('It has no effect until `spool trust`'),
});
export type ShownSetting = z.infer<typeof ShownSetting>;

const Trust = z.object({ workspace: z.string(), grants: z.array(Grant) });

export const configRoutes = {
  'POST /v1/config': {
    summary: 'Resolve the config as a new session would, with the layer of each value',
    body: Choices.extend({ workspace: Folder, lockfile: LockfileText.optional() }),
    response: z.object({ workspace: z.string(), items: z.array(ShownSetting) }),
  },
  'GET /v1/config/schema': {
    summary: 'The JSON Schema of config.toml or spool.toml, for editors',
    query: z.object({ file: z.enum(['user', 'project']).default('project') }),
    response: JsonObject,
  },
  'POST /v1/init': {
    summary: 'Write a first spool.toml',
    body: Choices.extend({ workspace: Folder }),
    response: z.object({ path: z.string(), text: z.string() }),
    status: 201,
  },
  'POST /v1/trust': {
    summary: "List what a project's config, or a lockfile, asks to be trusted with, and trust the named grants",
    body: z.strictObject({
      workspace: Folder,
      lockfile: LockfileText.optional(),
      grant: z
        .array(z.string().length(64))
        .max(10_000)
        .default([])
        .describe('The ids of grants that a person has seen'),
    }),
    response: Trust,
  },
  'DELETE /v1/trust': {
    summary: 'Take back all trust in a workspace',
    query: z.object({ workspace: Folder }),
    response: z.object({ removed: z.int() }),
  },
} as const;
