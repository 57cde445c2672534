import * as z from 'zod';
import {
  Command,
  Count,
  Duration,
  Headers,
  McpServer,
  ModelName,
  ModelSettings,
  Name,
  Settings,
  tables,
  WireName,
} from '../contract/settings.ts';
import { Artifacts } from './artifacts.ts';
import { SavedReviews } from './saved-reviews.ts';

const File = z.string().regex(/^[^\0]+$/, 'expected a path');

/** Session settings as one layer gives them: any may be left out. */
export const SettingsLayer = Settings.extend({
  instructions_file: File.describe('Holds `instructions`. Relative to the file that names it.'),
  developer_instructions_file: File.describe('Holds `developer_instructions`.'),
  budget: tables.budget.partial(),
  context: tables.context.partial(),
  agents: tables.agents.partial(),
  sandbox: tables.sandbox.partial(),
  shell: tables.shell.partial(),
  features: tables.features.partial(),
  mcp_servers: z.record(Name, McpServer),
}).partial();
export type SettingsLayer = z.infer<typeof SettingsLayer>;

const Profiles = z.record(Name, SettingsLayer).default({}).describe('Sets of session settings, chosen by `--profile`.');

/** spool.toml at the workspace root. */
export const ProjectConfig = SettingsLayer.extend({ profiles: Profiles, artifacts: Artifacts.default({}) });
export type ProjectConfig = z.infer<typeof ProjectConfig>;

export const LockfileControls = z
  .strictObject({
    export_dir: File.describe('Gets `<session id>.config.lock.toml` for each new session. Made if missing.'),
    allow_version_mismatch: z.boolean().describe('Replay a lockfile that another version of Spool wrote.'),
    save_model_defaults: z.boolean().describe('`false` leaves out what came from the model catalogue.'),
  })
  .partial();
export type LockfileControls = z.infer<typeof LockfileControls>;

/** What a caller gives, with -c or as `config`. */
export const Flags = SettingsLayer.extend({ lockfile: LockfileControls.optional() });

const urlExpected = 'expected an http or https URL with no user name, password or query';
export const BaseUrl = z.url({ protocol: /^https?$/, error: urlExpected }).regex(/^https?:\/\/[^@?#]+$/, urlExpected);

export const ProviderConfig = z
  .strictObject({
    wire: WireName.describe('The protocol that it speaks.'),
    base_url: BaseUrl.describe('For `messages`, with or without /v1.'),
    api_key_env: z
      .string()
      .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, not the key itself')
      .describe('The environment variable that holds its key.'),
    headers: Headers.describe('Sent with every request.'),
    max_concurrent: Count.describe('Runs that may use it at once.'),
    idle_timeout: Duration.describe('How long a reply may stay silent.'),
    max_retries: z.int().min(0).describe('Further attempts at one step.'),
  })
  .partial();
export type ProviderConfig = z.infer<typeof ProviderConfig>;

const ModelConfig = ModelSettings.extend({
  instructions: Settings.shape.instructions.optional().describe("This model's default base instructions."),
});

/** config.toml in the state folder. */
export const UserConfig = SettingsLayer.extend({
  profiles: Profiles,
  sessions: SavedReviews,
  lockfile: LockfileControls.default({}),
  notify: Command.optional().describe('Run when a run ends or needs a person.'),
  providers: z.record(Name, ProviderConfig).default({}),
  models: z.record(ModelName, ModelConfig).default({}),
  queue: z
    .strictObject({ max_concurrent: Count.default(16).describe('Runs that may be running at once.') })
    .prefault({}),
  daemon: z
    .strictObject({
      host: z.string().min(1).default('127.0.0.1').describe('The address to listen on.'),
      port: z
        .int()
        .min(1)
        .max(65535)
        .optional()
        .describe('Fixes the port. Otherwise the last one is used if it is free.'),
    })
    .prefault({}),
});
export type UserConfig = z.infer<typeof UserConfig>;
