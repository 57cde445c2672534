import { join } from 'node:path';
import * as z from 'zod';
import { PrivateJson } from './private-json.ts';

const Grant = z.object({
  issuer: z.url(),
  clientId: z.string(),
  refreshToken: z.string(),
  /** Of the access token, in milliseconds since 1970. */
  expiresAt: z.number(),
  account: z.string().optional(),
});
export type Grant = z.infer<typeof Grant>;

/** With a `grant`, the key is the access token of a sign-in. */
const StoredKey = z.object({ baseUrl: z.url(), key: z.string(), grant: Grant.optional() });
export type StoredKey = z.infer<typeof StoredKey>;

/** The keys from `spool auth login`, each with the address that it was given for. */
export class KeyFile {
  private readonly file: PrivateJson<Record<string, StoredKey>>;

  constructor(readonly home: string) {
    this.file = new PrivateJson(join(home, 'auth.json'), z.record(z.string(), StoredKey));
  }

  get(provider: string): StoredKey | undefined {
    const keys = this.file.read();
    return keys && Object.hasOwn(keys, provider) ? keys[provider] : undefined;
  }

  set(provider: string, key: StoredKey): void {
    this.file.write({ ...this.file.read(), [provider]: key });
  }

  /** Returns what was stored. */
  remove(provider: string): StoredKey | undefined {
    const removed = this.get(provider);
    const { [provider]: _, ...others } = this.file.read() ?? {};
    if (removed) this.file.write(others);
    return removed;
  }
}
