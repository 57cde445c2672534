import { checkConfig } from '../config/parse.ts';
import { BaseUrl } from '../config/schema.ts';
import type { KeyStatus, SignOut } from '../contract/daemon.ts';
import { CHATGPT, type Endpoint } from './endpoint.ts';
import { revoke } from './issuer.ts';
import type { KeyFile } from './key-file.ts';
import type { Provider } from './registry.ts';
import { Renewal } from './renewal.ts';
import { SignIn } from './sign-in.ts';

type Variables = Record<string, string | undefined>;

/** An address, and perhaps a key that was given for it. */
export interface Access {
  baseUrl: string;
  key: string | undefined;
  source: KeyStatus['source'];
  /** When the key is a sign-in's token. */
  signIn?: { account: string | undefined; renewKey: Endpoint['renewKey'] };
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

/** The address that a key from this caller is for. */
export const baseUrlFor = (provider: Provider, callerVariables: Variables = {}): string =>
  (!provider.baseUrlIsFixed && fromVariables(provider, callerVariables, 'caller')?.baseUrl) || provider.baseUrl;

/** Finds a provider's address and key: the caller's, else the stored one, else the daemon's own. */
export class Credentials {
  readonly signIn: SignIn;
  private readonly renewal: Renewal;

  constructor(private readonly keyFile: KeyFile) {
    this.signIn = new SignIn(keyFile);
    this.renewal = new Renewal(keyFile);
  }

  /** With `baseUrl`, looks only for a key. A key is never paired with another origin than its own. */
  find(provider: Provider, callerVariables: Variables = {}, baseUrl?: string): Access {
    const offers = [
      fromVariables(provider, callerVariables, 'caller'),
      this.stored(provider),
      fromVariables(provider, process.env, 'daemon'),
    ].filter((offer) => offer !== undefined);
    const url = provider.baseUrlIsFixed ? provider.baseUrl : (baseUrl ?? offers[0]?.baseUrl ?? provider.baseUrl);
    const keyed = offers.find((offer) => offer.key && originOf(offer.baseUrl) === originOf(url));
    return { key: undefined, source: null, ...keyed, baseUrl: url };
  }

  store(provider: Provider, key: string, callerVariables?: Variables): Access {
    const baseUrl = baseUrlFor(provider, callerVariables);
    this.keyFile.set(provider.name, { baseUrl, key });
    return { baseUrl, key, source: 'stored' };
  }

  async forget(providerName: string): Promise<SignOut> {
    const removed = this.keyFile.remove(providerName);
    return { removed: removed !== undefined, ...(removed?.grant && { revoked: await revoke(removed.grant) }) };
  }

  private stored({ name }: Provider): Access | undefined {
    const stored = this.keyFile.get(name);
    if (!stored) return undefined;
    const { baseUrl, key, grant } = stored;
    const renewKey = (refused?: string) => this.renewal.token(baseUrl, refused);
    return { baseUrl, key, source: 'stored', signIn: grant && { account: grant.account, renewKey } };
  }
}

/** A server that a base URL variable points at may well need no key. */
export const lacksKey = (provider: Provider, access: Access): boolean =>
  provider.needsKey &&
  !access.key &&
  (provider.name === CHATGPT || originOf(access.baseUrl) === originOf(provider.baseUrl));

export const howToGiveKey = ({ name, keyVariable }: Provider): string =>
  `${keyVariable ? `Set ${keyVariable}, or run` : 'Run'} \`spool auth login ${name}\`.`;

export const endpointOf = (provider: Provider, { baseUrl, key, signIn }: Access): Endpoint => ({
  provider: provider.name,
  wire: provider.wire,
  baseUrl,
  apiKey: key,
  renewKey: signIn?.renewKey,
  keyVariable: provider.keyVariable,
  headers: provider.headers,
  idleTimeoutMs: provider.idleTimeoutMs,
});
