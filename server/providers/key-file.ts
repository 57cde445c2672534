import { join } from 'node:path';
import * as z from 'zod';
import { configError, readTypedFile } from '../config/parse.ts';
import { writePrivateFile } from '../store/private-file.ts';

const StoredKey = z.object({ baseUrl: z.url(), key: z.string() });
export type StoredKey = z.infer<typeof StoredKey>;

/** The keys from `spool auth login`, each with the address that it was given for. */
export class KeyFile {
  private readonly path: string;

  constructor(home: string) {
    this.path = join(home, 'auth.json');
  }

  get(provider: string): StoredKey | undefined {
    return this.read().get(provider);
  }

  set(provider: string, key: StoredKey): void {
    this.write(this.read().set(provider, key));
  }

  remove(provider: string): boolean {
    const keys = this.read();
    const removed = keys.delete(provider);
    if (removed) this.write(keys);
    return removed;
  }

  private read(): Map<string, StoredKey> {
    const text = readTypedFile(this.path);
    if (text === undefined) return new Map();
    try {
      return new Map(Object.entries(z.record(z.string(), StoredKey).parse(JSON.parse(text))));
    } catch {
      // The parser's own message would quote a key.
      throw configError(this.path, 'it is damaged.', 'Remove it, then run `spool auth login PROVIDER` again.');
    }
  }

  private write(keys: Map<string, StoredKey>): void {
    writePrivateFile(this.path, `${JSON.stringify(Object.fromEntries(keys), null, 2)}\n`);
  }
}
