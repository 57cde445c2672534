import { checkConfig } from '../config/parse.ts';
import { BaseUrl } from '../config/schema.ts';
import type { KeyStatus } from '../contract/daemon.ts';
import type { Endpoint } from './endpoint.ts';
import type { KeyFile } from './key-file.ts';
import type { Provider } from './registry.ts';

type Variables = Record<string, string | undefined>;

/** An address, and perhaps a key that was given for it. */
export interface Access {
  baseUrl: string;
  key: string | undefined;
  source: KeyStatus['source'];
}

/** Where a caller's environment sent a run. It is stored with the run; the key itself is not. */
export interface Route {
  provider: string;
  baseUrl: string;
  keyed: boolean;
}

export const routeOf = (provider: Provider, access: Access): Route => ({
  provider: provider.name,
  baseUrl: access.baseUrl,
  keyed: access.key !== undefined || lacksKey(provider, access),
});

export const originOf = (url: string): string => new URL(url).origin;

function fromVariables(provider: Provider, variables: Variables, source: Access['source']): Access | undefined {
  const read = (name: string | undefined) => (name && variables[name]?.trim()) || undefined;
  const [url, key] = [read(provider.baseUrlVariable), read(provider.keyVariable)];
  if (!url && !key) return undefined;
  return { baseUrl: url ? checkConfig(BaseUrl, url, `${provider.baseUrlVariable}`) : provider.baseUrl, key, source };
}

/** Finds a provider's address and key: the caller's, else the stored one, else the daemon's own. */
export class Credentials {
  constructor(private readonly keyFile: KeyFile) {}

  /** With `baseUrl`, looks only for a key. A key is never paired with another origin than its own. */
  find(provider: Provider, callerVariables: Variables = {}, baseUrl?: string): Access {
    const stored = this.keyFile.get(provider.name);
    const offers = [
      fromVariables(provider, callerVariables, 'caller'),
      stored && { ...stored, source: 'stored' as const },
      fromVariables(provider, process.env, 'daemon'),
    ].filter((offer) => offer !== undefined);
    const url = provider.baseUrlIsFixed ? provider.baseUrl : (baseUrl ?? offers[0]?.baseUrl ?? provider.baseUrl);
    const keyed = offers.find((offer) => offer.key && originOf(offer.baseUrl) === originOf(url));
    return { baseUrl: url, key: keyed?.key, source: keyed?.source ?? null };
  }

  store(provider: Provider, key: string, callerVariables: Variables = {}): Access {
    const named = provider.baseUrlIsFixed ? undefined : fromVariables(provider, callerVariables, 'caller');
    const baseUrl = named?.baseUrl ?? provider.baseUrl;
    this.keyFile.set(provider.name, { baseUrl, key });
    return { baseUrl, key, source: 'stored' };
  }

  forget(providerName: string): boolean {
    return this.keyFile.remove(providerName);
  }
}

/** A server that a base URL variable points at may well need no key. */
export const lacksKey = (provider: Provider, access: Access): boolean =>
  provider.needsKey && !access.key && originOf(access.baseUrl) === originOf(provider.baseUrl);

export const howToGiveKey = ({ name, keyVariable }: Provider): string =>
  `${keyVariable ? `Set ${keyVariable}, or run` : 'Run'} \`spool auth login ${name}\`.`;

export const endpointOf = (provider: Provider, { baseUrl, key }: Access): Endpoint => ({
  provider: provider.name,
  wire: provider.wire,
  baseUrl,
  apiKey: key,
  keyVariable: provider.keyVariable,
  headers: provider.headers,
  idleTimeoutMs: provider.idleTimeoutMs,
});
