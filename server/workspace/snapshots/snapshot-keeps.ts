import { existsSync } from 'node:fs';
import { appendFile, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { codeOf } from '../../contract/errors.ts';
import { terminated } from '../git.ts';
import type { ObjectStore } from './object-store.ts';

const HASHES = /\b[0-9a-f]{40}\b/g;

/** Who keeps which trees and blobs: one small file an owner. What nobody keeps, a sweep removes. */
export class Keeps {
  constructor(private readonly store: ObjectStore) {}

  async add(owner: string, hashes: string[]): Promise<void> {
    // The line break comes first, so that a line cut by a crash spoils no other.
    await appendFile(this.fileOf(owner), `\n${hashes.join('\n')}`, { mode: 0o600 });
  }

  /** The last file released stays behind, as the sign that a sweep has something to find. */
  async release(owner: string): Promise<void> {
    await rename(this.fileOf(owner), this.store.path('released')).catch((error) => {
      if (codeOf(error) !== 'ENOENT') throw error;
    });
  }

  async owners(): Promise<string[]> {
    return (await readdir(this.store.path('kept'))).map(decodeURIComponent);
  }

  /** Removes the indexes of workspaces that are gone or idle. Returns whether there is anything to sweep. */
  async dropIndexes(idleMs: number): Promise<boolean> {
    let dropped = false;
    for (const name of await readdir(this.store.path('indexes'))) {
      if (name.includes('.')) continue;
      const file = this.store.path('indexes', name);
      const root = await readFile(`${file}.json`, 'utf8')
        .then((text) => String(JSON.parse(text).root))
        .catch(() => '');
      if (existsSync(root) && idleMs > 0 && Date.now() - (await stat(file)).mtimeMs < idleMs) continue;
      await this.store.removeFrom('indexes', (other) => other.startsWith(name));
      dropped = true;
    }
    return dropped || existsSync(this.store.path('released'));
  }

  /** Writes all that is kept to one pack, and only then removes the rest. */
  async sweep(): Promise<void> {
    const { store } = this;
    const roots = await store.sizes([...(await this.roots())]);
    const pack = ['pack-objects', '-q', '--revs', '--non-empty', '--delta-base-offset', '--missing=allow-any'];
    const input = terminated([...roots.keys()], '\n');
    const name = (await store.git([...pack, store.path('objects/pack/pack')], { input })).toString().trim();
    await store.removeFrom('objects/pack', (file) => !file.startsWith(`pack-${name}.`));
    await store.removeFrom('objects', (folder) => folder !== 'pack');
    await rm(store.path('released'), { force: true });
  }

  private async roots(): Promise<Set<string>> {
    const indexes = (await readdir(this.store.path('indexes'))).filter((name) => name.endsWith('.json'));
    const files = [
      ...(await this.owners()).map((owner) => this.fileOf(owner)),
      ...indexes.map((name) => this.store.path('indexes', name)),
    ];
    const roots = new Set<string>();
    for (const file of files) for (const [hash] of (await readFile(file, 'utf8')).matchAll(HASHES)) roots.add(hash);
    return roots;
  }

  private fileOf(owner: string): string {
    return this.store.path('kept', encodeURIComponent(owner));
  }
}
