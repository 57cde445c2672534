import { createHash, createHmac, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SpoolError } from '../contract/errors.ts';
import { writePrivateFile } from '../store/private-file.ts';

const LINK_MS = 5 * 60_000;
const TOKEN_MS = 7 * 24 * 3_600_000;

const random = (): string => randomBytes(24).toString('base64url');
const idOf = (token: string): string => token.replace(/\..*/, '');
/** An id starts with its expiry. */
const isCurrent = (id: string): boolean => Number.parseInt(id, 10) > Date.now();

/**
 * Lets browsers in without giving them the daemon's own token. A page token is derived from that token and
 * the port, so it outlives a restart, is stored nowhere, and is worthless once the daemon has had to move.
 */
export class PageAccess {
  /** When each unused code expires. */
  private readonly codes = new Map<string, number>();
  /** The ids that were logged out. They are not in the store, since a token works even when that is damaged. */
  private readonly revoked: Set<string>;
  private readonly revokedFile: string;

  constructor(
    home: string,
    private readonly daemonToken: string,
    private readonly port: () => number,
    private readonly onRevoked: (token: string) => void,
  ) {
    this.revokedFile = join(home, 'page-logouts');
    this.revoked = new Set(existsSync(this.revokedFile) ? readFileSync(this.revokedFile, 'utf8').split('\n') : []);
  }

  /** The code is in the fragment, which a browser sends to nobody. */
  link(host: string): { url: string; expiresAt: string } {
    for (const [code, expiry] of this.codes) if (expiry < Date.now()) this.codes.delete(code);
    const [code, expiry] = [random(), Date.now() + LINK_MS];
    this.codes.set(code, expiry);
    return { url: `http://${host}/#/?login=${code}`, expiresAt: new Date(expiry).toISOString() };
  }

  login(code: string): string {
    const expiry = this.codes.get(code) ?? 0;
    this.codes.delete(code);
    if (expiry > Date.now()) return this.tokenOf(`${Date.now() + TOKEN_MS}-${random()}`);
    throw new SpoolError(
      'unauthorized',
      'This link was already used, or has expired.',
      'Run `spool open` for a new one.',
    );
  }

  /** The page token that `given` claims to be, unless that has expired or was logged out. */
  expected(given: string): string | undefined {
    const id = idOf(given);
    return isCurrent(id) && !this.revoked.has(id) ? this.tokenOf(id) : undefined;
  }

  /** Returns whether it was a page token. */
  logOut(token: string): boolean {
    if (token !== this.expected(token)) return false;
    this.revoked.add(idOf(token));
    this.onRevoked(token);
    writePrivateFile(this.revokedFile, [...this.revoked].filter(isCurrent).join('\n'));
    return true;
  }

  /** While the daemon is down, any local program may take its port. That program cannot answer this. */
  proof(id: string, challenge: string): string {
    return createHash('sha256')
      .update(`${challenge}.${this.tokenOf(id)}`)
      .digest('hex');
  }

  private tokenOf(id: string): string {
    return `${id}.${createHmac('sha256', this.daemonToken).update(`page ${this.port()} ${id}`).digest('base64url')}`;
  }
}
