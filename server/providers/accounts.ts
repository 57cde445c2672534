import type { UserConfig } from '../config/schema.ts';
import type { UserConfigFile } from '../config/user-config.ts';
import type { Environment } from '../contract/common.ts';
import type { KeyStatus, ModelList, SignOut } from '../contract/daemon.ts';
import { messageOf, SpoolError } from '../contract/errors.ts';
import { defaultModels } from './catalogue.ts';
import {
  type Access,
  baseUrlFor,
  type Credentials,
  endpointOf,
  howToGiveKey,
  lacksKey,
  originOf,
  type Route,
  routeOf,
} from './credentials.ts';
import { CHATGPT, splitModel, withFreshKey } from './endpoint.ts';
import { issuerOf } from './issuer.ts';
import { listModels } from './list-models.ts';
import { ProviderError } from './provider-error.ts';
import { findProvider, type Provider, providerNames } from './registry.ts';

const LISTING_TIMEOUT_MS = 10_000;

const statusOf = (provider: Provider, { baseUrl, source, signIn }: Access): KeyStatus => ({
  provider: provider.name,
  origin: originOf(baseUrl),
  source,
  variable: provider.keyVariable ?? null,
  account: signIn?.account,
});

/** The providers that this user can reach, as one caller sees them. */
export class Accounts {
  constructor(
    private readonly config: UserConfigFile,
    private readonly credentials: Credentials,
  ) {}

  statuses(env?: Environment): KeyStatus[] {
    const config = this.config.current();
    return providerNames(config)
      .map((name) => findProvider(config, name))
      .map((provider) => statusOf(provider, this.credentials.find(provider, env)));
  }

  login(name: string, key: string, env?: Environment): KeyStatus {
    if (name === CHATGPT) {
      const hint = 'Run `spool auth login chatgpt` to sign in. An API key is for the provider `openai`.';
      throw new SpoolError('invalid_request', 'A ChatGPT plan takes no key.', hint);
    }
    const provider = findProvider(this.config.current(), name);
    return statusOf(provider, this.credentials.store(provider, key, env));
  }

  /** Returns the address that the person has to open in a browser. */
  async beginSignIn({ newAccount, env }: { newAccount: boolean; env?: Environment }): Promise<{ url: string }> {
    const baseUrl = baseUrlFor(findProvider(this.config.current(), CHATGPT), env);
    return { url: await this.credentials.signIn.begin({ issuer: issuerOf(env), baseUrl, newAccount }) };
  }

  async signedIn(): Promise<KeyStatus> {
    await this.credentials.signIn.finished();
    const provider = this.provider(CHATGPT);
    return statusOf(provider, this.credentials.find(provider));
  }

  signOut(name: string): Promise<SignOut> {
    return this.credentials.forget(name);
  }

  /** As the latest valid config has it, so that a broken edit stops no session. */
  provider(name: string): Provider {
    return findProvider(this.config.latestValid() ?? this.config.current(), name);
  }

  /** The route of a run that no caller speaks for. */
  route(name: string): Route {
    const provider = this.provider(name);
    return routeOf(provider, this.credentials.find(provider));
  }

  /** Throws unless a request could be sent. */
  access(name: string, env?: Environment): { provider: Provider; access: Access } {
    const provider = this.provider(name);
    const access = this.credentials.find(provider, env);
    if (lacksKey(provider, access)) {
      throw new SpoolError(
        'no_key',
        `There is no key for ${name} at ${originOf(access.baseUrl)}.`,
        howToGiveKey(provider),
      );
    }
    return { provider, access };
  }

  /** With no model in any config: that of the provider whose key is nearest to the caller. */
  defaultModel(env?: Environment): string {
    const statuses = this.statuses(env);
    for (const source of ['caller', 'stored', 'daemon']) {
      for (const [name, model] of Object.entries(defaultModels)) {
        if (statuses.some((status) => status.provider === name && status.source === source)) return model;
      }
    }
    throw new SpoolError(
      'no_model',
      'No model is configured.',
      `Set OPENAI_API_KEY or ANTHROPIC_API_KEY, run \`spool auth login chatgpt\`, pass --model (such as ollama/qwen3), or set \`model\` in ${this.config.path}.`,
    );
  }

  async models(only: string | undefined, env?: Environment): Promise<ModelList> {
    const config = this.config.current();
    const list: ModelList = { items: [], problems: [] };
    const ask = async (name: string) => {
      const { provider, access } = this.access(name, env);
      const signal = AbortSignal.timeout(LISTING_TIMEOUT_MS);
      const models = await withFreshKey(endpointOf(provider, access), signal, (keyed) => listModels(keyed, signal));
      return models.map(({ id, contextWindow }) => ({
        model: `${name}/${id}`,
        contextWindow: config.models[`${name}/${id}`]?.context_window ?? contextWindow,
      }));
    };
    const names = only
      ? [findProvider(config, only).name]
      : providerNames(config).filter((name) => this.isSetUp(config, name, env));
    for (const [index, result] of (await Promise.allSettled(names.map(ask))).entries()) {
      if (result.status === 'fulfilled') list.items.push(...result.value);
      else list.problems.push({ provider: names[index] ?? '', ...problemOf(result.reason) });
    }
    return list;
  }

  // Spool contacts no provider that the user has not set up.
  private isSetUp(config: UserConfig, name: string, env?: Environment): boolean {
    if (name in config.providers || (config.model && splitModel(config.model).provider === name)) return true;
    const provider = findProvider(config, name);
    const access = this.credentials.find(provider, env);
    return access.key !== undefined || access.baseUrl !== provider.baseUrl;
  }
}

function problemOf(error: unknown) {
  if (error instanceof ProviderError || error instanceof SpoolError) {
    return { code: error.code, message: error.message, hint: error.hint };
  }
  return { code: 'provider_unavailable', message: messageOf(error), hint: 'Check that the server is running.' };
}
