import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { overlay } from '../config/layers.ts';
import type { SettingsLayer } from '../config/schema.ts';
import { allowsMore, type Baseline, ModelSettings, type Pin } from '../contract/settings.ts';
import type { EventLog } from '../store/event-log.ts';
import type { ConfigFiles } from './config-layers.ts';

type ModelKey = keyof ModelSettings;
export const modelKeys = ModelSettings.keyof().options;

/** What a model brings with it: the catalogue's values, under the user's `[models]` entry. */
export interface ModelDefaults {
  values: ModelSettings;
  catalogued: ModelKey[];
}

/** Settings that a person gave for a session that exists, resolved when they were given. */
export interface Override {
  settings: SettingsLayer;
  /** Of the model that the settings name. */
  modelDefaults?: ModelDefaults;
  tools?: Pin['tools'];
  /** With permissions, which are then wanted whatever the config files have come to say. */
  baseline?: Baseline;
}

/** What a provider binds to the prefix. A change to one of these starts a new segment. */
const PREFIX_KEYS = [
  'model',
  'instructions',
  'developer_instructions',
  'output_schema',
  ...modelKeys.filter((key) => key !== 'context_window'),
] as const;

export const changedPrefixKeys = (before: Pin, after: Pin): string[] => [
  ...PREFIX_KEYS.filter((key) => !isDeepStrictEqual(before.config[key], after.config[key])),
  ...(isDeepStrictEqual(before.tools, after.tools) ? [] : ['tools']),
];

export function withModelDefaults(config: Pin['config'], { values, catalogued }: ModelDefaults) {
  const modelDefaults = modelKeys.filter((key) => config[key] === undefined && values[key] !== undefined);
  return {
    config: { ...values, ...config },
    modelDefaults,
    catalogued: modelDefaults.filter((key) => catalogued.includes(key)),
  };
}

/** Changes what is named and nothing else, but for the old model's defaults, which give way to the new one's. */
export function applyOverride(pin: Pin, { settings, modelDefaults, ...rest }: Override): Pin {
  const isSwitch = modelDefaults && settings.model !== pin.config.model;
  const chosen = { ...pin.config };
  for (const key of pin.modelDefaults) delete chosen[key];
  // Whoever set a window meant it for the model of the time.
  if (isSwitch) delete chosen.context_window;
  const values = Object.fromEntries(pin.modelDefaults.map((key) => [key, pin.config[key]]));
  const defaults = isSwitch ? modelDefaults : { values, catalogued: pin.catalogued };
  return { ...pin, ...rest, ...withModelDefaults(overlay(chosen, settings), defaults) };
}

/** The pin, less whatever the config files allowed when it was made and allow no longer. Never more. */
export function tighten(pin: Pin, files: ConfigFiles): Pin {
  const { config, baseline: then } = pin;
  const now = files.baseline(then.profile);
  let { permissions } = config;
  for (const level of ['user', 'effective'] as const) {
    if (allowsMore(then[level], now[level]) && allowsMore(permissions, now[level])) permissions = now[level];
  }
  const denied = files.denyRead(then.profile).filter((glob) => !config.deny_read.includes(glob));
  const allow_hosts = config.sandbox.allow_hosts.filter(
    (host) => now.hosts.includes(host) || !then.hosts.includes(host),
  );
  const isSame = permissions === config.permissions && allow_hosts.length === config.sandbox.allow_hosts.length;
  if (isSame && denied.length === 0) return pin;
  return {
    ...pin,
    baseline: now,
    config: overlay(config, { permissions, deny_read: denied, sandbox: { allow_hosts } }),
  };
}

/** Reads stored pins. */
export class Pins {
  private readonly parsed = new LRUCache<string, Pin>({ max: 64 });

  constructor(private readonly log: EventLog) {}

  read(hash: string): Pin {
    const pin = this.parsed.get(hash) ?? (JSON.parse(this.log.blob(hash).toString()) as Pin);
    this.parsed.set(hash, pin);
    return pin;
  }

  /** A session's pin as it stood after the event `seq`. */
  at(sessionId: string, seq: number): Pin {
    const [pinned] = this.log.latest(sessionId, 'pinned', 1, seq);
    if (!pinned) throw new Error(`The session ${sessionId} has no pin.`);
    return this.read(pinned.pin);
  }
}
