import type { WireName } from '../contract/settings.ts';

/** Where one request goes, and with which key. */
export interface Endpoint {
  provider: string;
  wire: WireName;
  baseUrl: string;
  apiKey: string | undefined;
  /** The environment variable that holds the key, to name in an error. */
  keyVariable: string | undefined;
  headers: Record<string, string>;
  idleTimeoutMs: number;
}

/** "openrouter/qwen/qwen3" is the model "qwen/qwen3" of the provider "openrouter". */
export function splitModel(model: string): { provider: string; id: string } {
  const slash = model.indexOf('/');
  return { provider: model.slice(0, slash), id: model.slice(slash + 1) };
}
