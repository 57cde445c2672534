import * as z from 'zod';
import { Budget, Count, Duration, ModelName, ModelSettings, Settings, WireName } from '../contract/settings.ts';

/** Session settings as one layer gives them: any may be left out. */
export const SettingsLayer = Settings.extend({ budget: Budget.partial() }).partial();
export type SettingsLayer = z.infer<typeof SettingsLayer>;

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
    headers: z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[ -~]*$/)).describe('Sent with every request.'),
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
  providers: z.record(z.string().regex(/^[\w-]+$/), ProviderConfig).default({}),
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
