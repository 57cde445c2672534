import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import { PrivateJson } from '../providers/private-json.ts';

/** Not *.localhost, which a resolver may send elsewhere. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** A team store, and the token that was given for it. */
const Access = z.object({ url: z.string(), token: z.string() });
export type Access = z.infer<typeof Access>;

/** In one spelling, and only if a token may be sent there. No error quotes it: it may hold a secret. */
export function storeUrl(text: string, source: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash) {
    throw new SpoolError(
      'invalid_config',
      `${source} is not the address of a team store.`,
      'Give one such as https://spool.example.com.',
    );
  }
  if (url.protocol === 'http:' && !LOOPBACK.test(url.hostname)) {
    const hint = `Use https://${url.host}. Plain HTTP is for loopback only.`;
    throw new SpoolError('invalid_config', `${source} is not HTTPS, so the token would travel in the clear.`, hint);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function storeToken(text: string, source: string): string {
  const token = text.trim();
  if (/^[!-~]{1,200}$/.test(token)) return token;
  const hint = "Use what `spool team token create` printed for the store's operator.";
  throw new SpoolError('invalid_config', `${source} is ${token ? 'malformed' : 'empty'}.`, hint);
}

/** The environment wins. A login's token goes only to the address that it was given for. */
export function accessOf(env: Environment = {}, login?: Access): Access | undefined {
  if (!env.SPOOL_TEAM_URL) return login;
  const url = storeUrl(env.SPOOL_TEAM_URL, 'SPOOL_TEAM_URL');
  if (!env.SPOOL_TEAM_TOKEN && login?.url === url) return login;
  return { url, token: storeToken(env.SPOOL_TEAM_TOKEN ?? '', 'SPOOL_TEAM_TOKEN') };
}

/** What `spool team login` was given, by workspace. It is a file of its own, so that no backup holds a token. */
export class LoginFile {
  private readonly file: PrivateJson<Record<string, Access | undefined>>;

  constructor(home: string) {
    this.file = new PrivateJson(join(home, 'team.json'), z.record(z.string(), Access), 'spool team login URL');
  }

  get(workspace: string): Access | undefined {
    return this.file.read()?.[workspace];
  }

  /** Undefined removes it. */
  set(workspace: string, access: Access | undefined): void {
    this.file.write({ ...this.file.read(), [workspace]: access });
  }
}
