import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removePlaceholder } from '../paths.ts';

/** Lists them, so that those which a power cut leaves are found again. */
const recordIn = (home: string): string => join(home, 'sandbox/placeholders');

/** To be called before any command starts. */
export function removeLeftPlaceholders(home: string): void {
  const record = recordIn(home);
  if (!existsSync(record)) return;
  for (const path of readFileSync(record, 'utf8').split('\0').slice(0, -1)) removePlaceholder(path);
  rmSync(record, { force: true });
}

/**
 * On Linux a path can be frozen only if it exists. An empty folder stands in for a missing one, because git and
 * snapshots do not see it. It stays while any command needs it.
 */
export class Placeholders {
  private readonly holders = new Map<string, number>();

  constructor(private readonly home: string) {}

  has(path: string): boolean {
    return this.holders.has(path);
  }

  hold(paths: string[]): void {
    const fresh = paths.filter((path) => !this.has(path));
    if (fresh.length > 0) writeFileSync(recordIn(this.home), `${fresh.join('\0')}\0`, { flag: 'a' });
    for (const path of paths) {
      this.holders.set(path, (this.holders.get(path) ?? 0) + 1);
      try {
        if (!lstatSync(path, { throwIfNoEntry: false })) mkdirSync(path);
      } catch {
        // What Spool cannot create, the command cannot either.
      }
    }
  }

  release(paths: string[]): void {
    for (const path of paths) {
      const left = (this.holders.get(path) ?? 1) - 1;
      this.holders.set(path, left);
      if (left > 0) continue;
      this.holders.delete(path);
      removePlaceholder(path);
    }
    if (this.holders.size === 0) rmSync(recordIn(this.home), { force: true });
  }
}
