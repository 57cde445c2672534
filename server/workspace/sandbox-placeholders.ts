import { lstatSync, mkdirSync, rmdirSync } from 'node:fs';

/**
 * On Linux a path can be frozen only if it exists. An empty folder stands in for a missing one, because git and
 * snapshots do not see it. It stays while any command needs it.
 */
export class Placeholders {
  private readonly holders = new Map<string, number>();

  has(path: string): boolean {
    return this.holders.has(path);
  }

  hold(paths: string[]): void {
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
      try {
        rmdirSync(path);
      } catch {
        // It is the person's own file.
      }
    }
  }
}
