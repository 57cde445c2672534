import { buffer } from 'node:stream/consumers';
import type { CustomFetch } from 'openid-client';
import { configError } from '../config/parse.ts';
import type { Environment } from '../contract/common.ts';
import { messageOf, SpoolError } from '../contract/errors.ts';
import { asCount, asObject, asText } from './json.ts';
import type { Grant, StoredKey } from './key-file.ts';
import { ProviderError } from './provider-error.ts';
import { isLoopback, readBody, send, succeeded } from './transport.ts';

// The calls to OpenAI's authorisation server.

const OPENAI_ISSUER = 'https://auth.openai.com';
/** Stands for the client's id until the first sign-in has issued one. */
const UNREGISTERED = 'dynamic_agent_client';
const RESOURCE = 'https://api.openai.com/v1';
const PLAN_SCOPE = 'chatgpt.tokens.use.direct';
const TIMEOUT_MS = 30_000;
const GRANT_IS_OVER = /^(invalid_grant|invalid_refresh_token|invalid_client|token_expired|refresh_token_\w+)$/;

export type Tokens = Pick<StoredKey, 'key'> & { grant: Grant };

export const signInError = (why: string, hint = 'Run `spool auth login chatgpt` again.') =>
  new SpoolError('no_key', `The ChatGPT sign-in failed: ${why}.`, hint);

export const expiredError = () =>
  new ProviderError('bad_key', 'The ChatGPT sign-in has expired or was revoked.', 'Run `spool auth login chatgpt`.');

export function issuerOf(env: Environment = {}): string {
  const named = env.CHATGPT_AUTH_URL || OPENAI_ISSUER;
  const url = URL.canParse(named) && new URL(named);
  if (url && (url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url)))) return url.origin;
  throw configError('CHATGPT_AUTH_URL', 'expected an https URL, or one on loopback.', 'Correct it, or unset it.');
}

const expiryOf = (seconds: unknown): number => Date.now() + (asCount(seconds) || 3600) * 1000;

/** Node's own fetch knows no proxies. */
const fetchByTransport: CustomFetch = async (url, { headers, body }) => {
  const form = body ? Buffer.from(String(body)) : undefined;
  const response = await send({ headers }, new URL(url), AbortSignal.timeout(TIMEOUT_MS), form);
  const init = { status: response.statusCode, headers: { 'content-type': response.headers['content-type'] ?? '' } };
  return new Response(await buffer(response), init);
};

export interface Applicant {
  issuer: string;
  hostId: string;
  clientId: string | undefined;
  redirectUri: string;
}

/** One pass through the browser: the address to open, and the way to trade its callback for verified tokens. */
export async function authorize({ issuer, hostId, clientId: knownId, redirectUri }: Applicant) {
  const oidc = await import('openid-client');
  const server = {
    issuer,
    authorization_endpoint: `${issuer}/api/accounts/authorize`,
    token_endpoint: `${issuer}/api/accounts/oauth/token`,
    jwks_uri: `${issuer}/.well-known/jwks.json`,
  };
  const clientOf = (id: string) => {
    const client = new oidc.Configuration(server, id, undefined, oidc.None());
    client[oidc.customFetch] = fetchByTransport;
    oidc.enableNonRepudiationChecks(client);
    if (issuer.startsWith('http:')) oidc.allowInsecureRequests(client);
    return client;
  };
  const [state, nonce, verifier] = [oidc.randomState(), oidc.randomNonce(), oidc.randomPKCECodeVerifier()];
  const { href } = oidc.buildAuthorizationUrl(clientOf(knownId ?? UNREGISTERED), {
    ...(!knownId && { agent_name_hint: 'Spool' }),
    ...{ ext_agent_host_id: hostId, redirect_uri: redirectUri, resource: RESOURCE, state, nonce },
    scope: `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`,
    code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  });

  async function redeem(callback: URL, clientId: string): Promise<Tokens> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await oidc
      .authorizationCodeGrant(clientOf(clientId), callback, checks, { resource: RESOURCE })
      .catch((error) => {
        throw signInError(error.error ?? messageOf(error.cause instanceof Error ? error.cause : error));
      });
    if (!tokens.refresh_token || !tokens.scope?.split(' ').includes(PLAN_SCOPE)) {
      const hint =
        'It takes a Plus or Pro plan. Run `spool auth login chatgpt` again and allow its use, or use an API key.';
      throw signInError('Spool was not allowed to use the plan', hint);
    }
    const account = asText(tokens.claims()?.email) || undefined;
    const expiresAt = expiryOf(tokens.expires_in);
    return {
      key: tokens.access_token,
      grant: { issuer, clientId, refreshToken: tokens.refresh_token, expiresAt, account },
    };
  }

  return { url: href, state, redeem };
}

async function postForm({ issuer, clientId }: Grant, action: 'token' | 'revoke', fields: Record<string, string>) {
  const headers = { 'content-type': 'application/x-www-form-urlencoded', accept: 'application/json' };
  const form = Buffer.from(new URLSearchParams({ client_id: clientId, ...fields }).toString());
  const url = new URL(`${issuer}/api/accounts/oauth/${action}`);
  const response = await send({ headers }, url, AbortSignal.timeout(TIMEOUT_MS), form);
  return { response, body: asObject(await readBody(response)) };
}

/** Not through openid-client: it would discard the one valid refresh token over a flaw in the id token beside it. */
export async function refresh(grant: Grant): Promise<Tokens> {
  const outage = (why: string) =>
    new ProviderError('provider_unavailable', `Cannot renew the ChatGPT sign-in: ${why}`, 'Send again in a while.');
  const fields = { grant_type: 'refresh_token', refresh_token: grant.refreshToken, resource: RESOURCE };
  const { response, body } = await postForm(grant, 'token', fields).catch((error) => {
    throw outage(messageOf(error));
  });
  if (GRANT_IS_OVER.test(asText(asObject(body.error).code ?? body.error))) throw expiredError();
  const key = asText(body.access_token);
  if (!key) throw outage(`${grant.issuer} answered ${response.statusCode} with no token.`);
  const refreshToken = asText(body.refresh_token) || grant.refreshToken;
  return { key, grant: { ...grant, refreshToken, expiresAt: expiryOf(body.expires_in) } };
}

/** Whether the server confirmed it. */
export const revoke = (grant: Grant): Promise<boolean> =>
  postForm(grant, 'revoke', { token: grant.refreshToken, token_type_hint: 'refresh_token' }).then(
    ({ response }) => succeeded(response),
    () => false,
  );
