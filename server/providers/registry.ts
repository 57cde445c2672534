import { configError, suggest } from '../config/parse.ts';
import type { ProviderConfig, UserConfig } from '../config/schema.ts';
import { SpoolError } from '../contract/errors.ts';
import { toMilliseconds, type WireName } from '../contract/settings.ts';
import { CHATGPT } from './endpoint.ts';

export interface Provider {
  name: string;
  wire: WireName;
  baseUrl: string;
  /** True when config.toml gives the base URL, which no environment variable then replaces. */
  baseUrlIsFixed: boolean;
  baseUrlVariable: string | undefined;
  keyVariable: string | undefined;
  /** Whether `baseUrl` is known to want a key. */
  needsKey: boolean;
  headers: Record<string, string>;
  idleTimeoutMs: number;
  maxRetries: number;
}

const builtIn = new Map<string, ProviderConfig>([
  ['openai', { wire: 'responses', base_url: 'https://api.openai.com/v1', api_key_env: 'OPENAI_API_KEY' }],
  ['anthropic', { wire: 'messages', base_url: 'https://api.anthropic.com', api_key_env: 'ANTHROPIC_API_KEY' }],
  [CHATGPT, { wire: 'responses', base_url: 'https://api.openai.com/v1' }],
  ['openrouter', { wire: 'chat', base_url: 'https://openrouter.ai/api/v1', api_key_env: 'OPENROUTER_API_KEY' }],
  ['ollama', { wire: 'chat', base_url: 'http://127.0.0.1:11434/v1' }],
]);

export const providerNames = (config: UserConfig): string[] => [
  ...new Set([...builtIn.keys(), ...Object.keys(config.providers)]),
];

/** Every request looks its provider up, and a config never changes once it is read. */
const resolved = new WeakMap<UserConfig, Map<string, Provider>>();

export function findProvider(config: UserConfig, name: string): Provider {
  const known = resolved.get(config) ?? new Map<string, Provider>();
  const provider = known.get(name) ?? resolveProvider(config, name);
  resolved.set(config, known.set(name, provider));
  return provider;
}

function resolveProvider(config: UserConfig, name: string): Provider {
  if (!providerNames(config).includes(name)) {
    throw new SpoolError(
      'unknown_provider',
      `There is no provider named "${name}".${suggest(name, providerNames(config))}`,
      `Use one of ${providerNames(config).join(', ')}, or add [providers.${name}] with its wire and base_url to config.toml.`,
    );
  }
  const own = config.providers[name] ?? {};
  const { wire, base_url, api_key_env, headers, idle_timeout, max_retries } = { ...builtIn.get(name), ...own };
  if (!wire || !base_url) throw configError('config.toml', `providers.${name}: expected both wire and base_url.`);
  return {
    name,
    wire,
    baseUrl: base_url,
    baseUrlIsFixed: own.base_url !== undefined,
    baseUrlVariable: builtIn.has(name) ? `${name.toUpperCase()}_BASE_URL` : undefined,
    keyVariable: api_key_env,
    needsKey: name === CHATGPT || (own.base_url ? own.api_key_env : api_key_env) !== undefined,
    headers: headers ?? {},
    // A reasoning model, or a local one that is loading, can be silent for minutes.
    idleTimeoutMs: toMilliseconds(idle_timeout ?? '10m'),
    maxRetries: max_retries ?? 8,
  };
}
