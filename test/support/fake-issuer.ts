import { createHash, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { JsonObject } from '../../server/contract/common.ts';

type Fields = Record<string, string>;
type Answer = [status: number, body: JsonObject];

const RESOURCE = 'https://api.openai.com/v1';
const SCOPE = 'openid profile email offline_access resource.invoke chatgpt.tokens.use.direct';

export const newKeyPair = () => generateKeyPairSync('rsa', { modulusLength: 2048 });
const { publicKey, privateKey } = newKeyPair();

function toJwt(claims: JsonObject, key: KeyObject): string {
  const encode = (part: JsonObject) => Buffer.from(JSON.stringify(part)).toString('base64url');
  const signed = `${encode({ alg: 'RS256', kid: 'only' })}.${encode(claims)}`;
  return `${signed}.${sign('sha256', Buffer.from(signed), key).toString('base64url')}`;
}

/** A stand-in for OpenAI's authorisation server. Each refresh token works once. */
export class FakeIssuer {
  url = '';
  readonly authorizations: Fields[] = [];
  readonly refreshes: Fields[] = [];
  readonly accessTokens = new Set<string>();
  readonly refreshTokens = new Set<string>();
  /** What is wrong with the tokens that it gives from now on. */
  flaw: { tokens?: JsonObject; claims?: JsonObject; key?: KeyObject } = {};
  /** Runs before a refresh, which it may hold up or answer. */
  onRefresh: () => Promise<Answer | undefined> = async () => undefined;
  private clientId = '';
  private issued = 0;

  /** What a person does in the browser. Returns the address that it is sent back to. */
  consent(address: string, outcome: Fields = { code: 'the-code' }): URL {
    const { origin, pathname, searchParams } = new URL(address);
    const asked: Fields = Object.fromEntries(searchParams);
    const isNew = asked.client_id === 'dynamic_agent_client';
    expect(origin + pathname).toBe(`${this.url}/api/accounts/authorize`);
    expect(asked).toMatchObject({
      ...{ response_type: 'code', resource: RESOURCE, scope: SCOPE, code_challenge_method: 'S256' },
      ext_agent_host_id: expect.stringMatching(/^urn:uuid:[\da-f-]{36}$/),
      redirect_uri: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/),
    });
    expect(asked.agent_name_hint).toBe(isNew ? 'Spool' : undefined);
    const number = this.authorizations.push(asked);
    if (isNew) this.clientId = `client-${number}`;
    const fields = { state: asked.state, ...outcome, ...(isNew && { client_id: this.clientId }) };
    return new URL(`?${new URLSearchParams(fields)}`, asked.redirect_uri);
  }

  async answer(path: string | undefined, form: Fields): Promise<Answer> {
    if (path === '/.well-known/jwks.json')
      return [200, { keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'only' }] }];
    if (form.client_id !== this.clientId) return [401, { error: 'invalid_client' }];
    if (path === '/api/accounts/oauth/revoke') return [this.refreshTokens.delete(form.token) ? 200 : 400, {}];
    if (path !== '/api/accounts/oauth/token' || form.resource !== RESOURCE) return [400, { error: 'invalid_request' }];
    return form.grant_type === 'refresh_token' ? this.refresh(form) : this.redeem(form);
  }

  private redeem({ code, code_verifier = '', redirect_uri }: Fields): Answer {
    const asked = this.authorizations.at(-1);
    const challenge = createHash('sha256').update(code_verifier).digest('base64url');
    if (code !== 'the-code' || challenge !== asked?.code_challenge || redirect_uri !== asked.redirect_uri) {
      return [400, { error: 'invalid_grant' }];
    }
    const iat = Math.floor(Date.now() / 1000);
    const claims = { iss: this.url, aud: this.clientId, sub: 'ada', email: 'ada@example.com', nonce: asked.nonce };
    const id_token = toJwt({ ...claims, iat, exp: iat + 3600, ...this.flaw.claims }, this.flaw.key ?? privateKey);
    return [200, { id_token, ...this.tokens() }];
  }

  private async refresh(form: Fields): Promise<Answer> {
    this.refreshes.push(form);
    const answer = await this.onRefresh();
    if (answer) return answer;
    if (this.refreshTokens.delete(form.refresh_token)) return [200, this.tokens()];
    return [401, { error: { code: 'refresh_token_reused' } }];
  }

  private tokens(): JsonObject {
    const [access_token, refresh_token] = [`access-${++this.issued}`, `refresh-${this.issued}`];
    this.accessTokens.add(access_token);
    this.refreshTokens.add(refresh_token);
    return { access_token, refresh_token, token_type: 'Bearer', expires_in: 3600, scope: SCOPE, ...this.flaw.tokens };
  }
}

export async function fakeIssuer(): Promise<FakeIssuer> {
  const issuer = new FakeIssuer();
  const server = createServer(async (request, response) => {
    const [status, body] = await issuer.answer(
      request.url,
      Object.fromEntries(new URLSearchParams(await text(request))),
    );
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  issuer.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return issuer;
}
