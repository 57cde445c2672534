import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { overlay } from '../../config/layers.ts';
import type { SettingsLayer } from '../../config/schema.ts';
import { type Baseline, ModelSettings, type Pin } from '../../contract/settings.ts';
import type { EventLog } from '../../store/event-log.ts';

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
  /** New with permissions, which are then wanted whatever the config files have come to say. */
  baseline: Baseline;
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
