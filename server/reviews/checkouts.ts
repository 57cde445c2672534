import { realpath, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { randomId } from '../store/hash.ts';
import type { Snapshots } from '../workspace/snapshots/snapshots.ts';
import { Workspace } from '../workspace/workspace.ts';
import type { Inputs, Scope } from './inputs.ts';

/** Files of snapshots, written out for tools to read. Those who want the same files share one folder. */
export class Checkouts {
  private readonly folder: string;
  private readonly open = new Map<string, { root: Promise<string>; holders: Set<string> }>();
  private swept: Promise<void> | undefined;

  constructor(
    home: string,
    private readonly snapshots: Snapshots,
    private readonly inputs: Inputs,
  ) {
    this.folder = join(home, 'checkouts');
  }

  /** A workspace that holds the scope's files and no others, until `holder` and all others have released it. */
  async hold(holder: string, tree: string, scope: Scope): Promise<Workspace> {
    const key = JSON.stringify([tree, scope]);
    const checkout = this.open.get(key) ?? { root: this.writeOut(tree, scope), holders: new Set() };
    this.open.set(key, checkout);
    checkout.holders.add(holder);
    return new Workspace(await checkout.root, { denyRead: [], hidden: [] });
  }

  isHeldBy(holder: string): boolean {
    return [...this.open.values()].some(({ holders }) => holders.has(holder));
  }

  release(holder: string): void {
    for (const [key, { root, holders }] of this.open) {
      if (!holders.delete(holder) || holders.size > 0) continue;
      this.open.delete(key);
      // What cannot be removed now goes with the next daemon's sweep.
      root.then((folder) => rm(folder, { recursive: true, force: true })).catch(() => {});
    }
  }

  /** Removes what an earlier daemon left. */
  sweep(): Promise<void> {
    this.swept ??= rm(this.folder, { recursive: true, force: true }).catch(() => {});
    return this.swept;
  }

  private async writeOut(tree: string, scope: Scope): Promise<string> {
    await this.sweep();
    const root = join(this.folder, randomId());
    await this.snapshots.writeOut(await this.inputs.files(tree, scope), root);
    return realpath(root);
  }
}
