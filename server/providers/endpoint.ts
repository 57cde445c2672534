import { once } from 'node:events';
import type { WireName } from '../contract/settings.ts';
import { ProviderError } from './provider-error.ts';

/** The provider that is a ChatGPT plan: it has a sign-in for a key, and takes only a part of the Responses wire. */
export const CHATGPT = 'chatgpt';

/** Where one request goes, and with which key. */
export interface Endpoint {
  provider: string;
  wire: WireName;
  baseUrl: string;
  apiKey: string | undefined;
  /** For a sign-in: gives a token that is valid now, and another than the one that was `refused`. */
  renewKey?: (refused?: string) => Promise<string>;
  /** The environment variable that holds the key, to name in an error. */
  keyVariable: string | undefined;
  headers: Record<string, string>;
  idleTimeoutMs: number;
}

/** Does `work` with a valid key. A sign-in's token can be refused before its time, and is then replaced once. */
export async function withFreshKey<Result>(
  endpoint: Endpoint,
  signal: AbortSignal,
  work: (endpoint: Endpoint) => Promise<Result>,
): Promise<Result> {
  const { renewKey } = endpoint;
  if (!renewKey) return work(endpoint);
  // The signal ends the wait and not the renewal, whose new refresh token must be stored in any case.
  const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
  const apiKey = await Promise.race([renewKey(), aborted]);
  try {
    return await work({ ...endpoint, apiKey });
  } catch (error) {
    if (!(error instanceof ProviderError) || error.code !== 'bad_key') throw error;
    return work({ ...endpoint, apiKey: await Promise.race([renewKey(apiKey), aborted]) });
  }
}

/** "openrouter/qwen/qwen3" is the model "qwen/qwen3" of the provider "openrouter". */
export function splitModel(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash), id: model.slice(slash + 1) };
}
