import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { compileSchema } from '../agent/output-schema.ts';
import { overlay } from '../config/layers.ts';
import { checkConfig } from '../config/parse.ts';
import { SettingsLayer, type UserConfig } from '../config/schema.ts';
import type { UserConfigFile } from '../config/user-config.ts';
import type { Environment, JsonObject } from '../contract/common.ts';
import { ModelSettings, type Pin, type Settings } from '../contract/settings.ts';
import type { Accounts } from '../providers/accounts.ts';
import { describeModel } from '../providers/catalogue.ts';
import { splitModel } from '../providers/endpoint.ts';
import { findProvider } from '../providers/registry.ts';
import type { EventLog } from '../store/event-log.ts';
import { toolSchemas } from '../tools/toolbox.ts';
import { defaultDenyRead } from '../workspace/deny-read.ts';
import { baseInstructions } from './instructions.ts';

/** Settings that a person gave for a session that exists, with the defaults of the model that they name. */
export interface Override {
  settings: SettingsLayer;
  modelDefaults?: ModelSettings;
}

/** What a provider binds to the prefix. A change to one of these starts a new segment. */
const PREFIX_KEYS = [
  'model',
  'instructions',
  'developer_instructions',
  'output_schema',
  ...ModelSettings.keyof().exclude(['context_window']).options,
] as const;

export const changedPrefixKeys = (before: Pin, after: Pin): string[] =>
  PREFIX_KEYS.filter((key) => !isDeepStrictEqual(before.config[key], after.config[key]));

function withModelDefaults(config: Settings, defaults: ModelSettings): Pick<Pin, 'config' | 'modelDefaults'> {
  const modelDefaults = ModelSettings.keyof().options.filter((key) => config[key] === undefined && key in defaults);
  return { config: { ...defaults, ...config }, modelDefaults };
}

/** Changes what is named and nothing else, but for the old model's defaults, which give way to the new one's. */
export function applyOverride(pin: Pin, { settings, modelDefaults }: Override): Pin {
  const chosen = { ...pin.config };
  for (const key of pin.modelDefaults) delete chosen[key];
  const oldDefaults = Object.fromEntries(pin.modelDefaults.map((key) => [key, pin.config[key]]));
  const defaults = modelDefaults && settings.model !== pin.config.model ? modelDefaults : oldDefaults;
  return { ...pin, ...withModelDefaults(overlay(chosen, settings), defaults) };
}

/** Resolves pins, and reads stored ones. */
export class Pins {
  private readonly parsed = new LRUCache<string, Pin>({ max: 64 });

  constructor(
    private readonly log: EventLog,
    private readonly config: UserConfigFile,
    private readonly accounts: Accounts,
  ) {}

  async resolve(flags: JsonObject | undefined, env: Environment | undefined): Promise<Pin> {
    const user = this.config.current();
    const { providers, models, queue, daemon, ...userSettings } = user;
    const chosen = overlay(userSettings, await checkSettings(flags ?? {}));
    const model = chosen.model ?? this.accounts.defaultModel(env);
    const defaults: Settings = {
      model,
      instructions: models[model]?.instructions ?? baseInstructions,
      permissions: 'workspace-write',
      deny_read: defaultDenyRead,
      budget: { max_steps: 200, max_cost_usd: 10 },
    };
    return {
      ...withModelDefaults(overlay(defaults, chosen), await modelDefaultsOf(user, model)),
      tools: toolSchemas(),
    };
  }

  async resolveOverride(flags: JsonObject): Promise<Override> {
    const settings = await checkSettings(flags);
    return {
      settings,
      ...(settings.model && { modelDefaults: await modelDefaultsOf(this.config.current(), settings.model) }),
    };
  }

  read(hash: string): Pin {
    const pin = this.parsed.get(hash) ?? (JSON.parse(this.log.blob(hash).toString()) as Pin);
    this.parsed.set(hash, pin);
    return pin;
  }
}

async function checkSettings(flags: JsonObject): Promise<SettingsLayer> {
  const settings = checkConfig(SettingsLayer, flags, 'The given settings');
  if (settings.output_schema) await compileSchema(settings.output_schema, 'output_schema');
  return settings;
}

async function modelDefaultsOf(config: UserConfig, model: string): Promise<ModelSettings> {
  findProvider(config, splitModel(model).provider);
  const { instructions, ...own } = config.models[model] ?? {};
  return { ...(await describeModel(model)), ...own };
}
