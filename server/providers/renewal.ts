import { CHATGPT } from './endpoint.ts';
import { expiredError, refresh } from './issuer.ts';
import type { Grant, KeyFile } from './key-file.ts';

/** A token is replaced this long before its end, for the sake of slow uploads and clocks that differ. */
const MARGIN_MS = 60_000;

/** Keeps the sign-in's access token valid. A refresh token works once, so all who need a refresh share one. */
export class Renewal {
  private underWay: Promise<void> | undefined;

  constructor(private readonly keys: KeyFile) {}

  /** A token that was given for `baseUrl`, and is not the one that the provider has just refused. */
  async token(baseUrl: string, refused?: string): Promise<string> {
    const { key, grant } = this.stored(baseUrl);
    if (!this.underWay && key !== refused && grant.expiresAt - MARGIN_MS > Date.now()) return key;
    this.underWay ??= this.renew(baseUrl, grant).finally(() => {
      this.underWay = undefined;
    });
    await this.underWay;
    return this.stored(baseUrl).key;
  }

  private async renew(baseUrl: string, grant: Grant): Promise<void> {
    const tokens = await refresh(grant);
    // A sign-out or a new sign-in may have come between.
    if (this.keys.get(CHATGPT)?.grant?.refreshToken !== grant.refreshToken) return;
    this.keys.set(CHATGPT, { baseUrl, ...tokens });
  }

  private stored(baseUrl: string): { key: string; grant: Grant } {
    const stored = this.keys.get(CHATGPT);
    if (!stored?.grant || stored.baseUrl !== baseUrl) throw expiredError();
    return { key: stored.key, grant: stored.grant };
  }
}
