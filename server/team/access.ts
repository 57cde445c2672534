import { join } from 'node:path';
import * as z from 'zod';
import { configError, readTypedFile } from '../config/parse.ts';
import type { Environment } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import { writePrivateFile } from '../store/private-file.ts';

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
  private readonly path: string;

  constructor(home: string) {
    this.path = join(home, 'team.json');
  }

  get(workspace: string): Access | undefined {
    return this.read()[workspace];
  }

  /** Undefined removes it. */
  set(workspace: string, access: Access | undefined): void {
    writePrivateFile(this.path, `${JSON.stringify({ ...this.read(), [workspace]: access }, null, 2)}\n`);
  }

  private read(): Record<string, Access> {
    const text = readTypedFile(this.path);
    try {
      return text === undefined ? {} : z.record(z.string(), Access).parse(JSON.parse(text));
    } catch {
      // The parser's own message would quote a token.
      throw configError(this.path, 'it is damaged.', 'Remove it, then run `spool team login URL` again.');
    }
  }
}
