import { createHash, type Hash } from 'node:crypto';
import { lstatSync, readdirSync, realpathSync } from 'node:fs';
import { posix } from 'node:path';
import type { Store } from '../store/store.ts';
import { paced, Turns, takingTurns } from '../workspace/pace.ts';
import type { Snapshots, Source } from '../workspace/snapshots/snapshots.ts';
import { stampOf } from '../workspace/snapshots/tree-listing.ts';
import { Workspace } from '../workspace/workspace.ts';
import { type Inputs, touches } from './inputs.ts';
import { isOfWorkingTree, type Plan, type Task } from './task.ts';

/** What git, editors and file managers keep for themselves, and rewrite all day. */
const BOOKKEEPING = /^(\.git|\.idea|\.DS_Store|\..+\.sw[op])$/;

// What cannot be read, or has just gone, is empty to a command too.

function childrenOf(folder: string): string[] {
  try {
    const children = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !BOOKKEEPING.test(name));
    return children.map((child) => folder + child.name + (child.isDirectory() ? '/' : ''));
  } catch {
    return [];
  }
}

function stampAt(path: string): string {
  try {
    return stampOf(lstatSync(path));
  } catch {
    return '';
  }
}

/**
 * The ignored and hidden files of each workspace, which a command can read. They are in no key, as no two clones
 * would agree on one. Instead a GREEN falls in the workspace where anything but a command eval changes them.
 */
export class UnseenFiles {
  private readonly turns = new Turns();
  /** How many commands are running, by workspace. */
  private readonly running = new Map<string, number>();

  constructor(
    private readonly home: string,
    private readonly store: Store,
    private readonly snapshots: Snapshots,
    private readonly inputs: Inputs,
  ) {}

  /** Called just after a snapshot of the working tree. */
  look(source: Source): Promise<void> {
    return this.turns.take(source.root, () => this.record(source));
  }

  /** Takes what changes meanwhile for the command's own output. `run` is given the generation that it starts with. */
  async during<Result>(source: Source, run: (generation: number) => Promise<Result>): Promise<Result> {
    const { root } = source;
    const count = () => this.running.get(root) ?? 0;
    const record = () => this.inputs.now(source).then(() => this.record(source));
    await this.turns.take(root, async () => {
      if (count() === 0) await record();
      this.running.set(root, count() + 1);
    });
    try {
      return await run(this.generationOf(root));
    } finally {
      await this.turns.take(root, async () => {
        if (count() > 1) this.running.set(root, count() - 1);
        else await record().finally(() => this.running.delete(root));
      });
    }
  }

  ranWith(workspace: string, key: string, generation: number): void {
    this.store.run('INSERT OR REPLACE INTO command_uses VALUES (?, ?, ?)', workspace, key, generation);
  }

  /** What has changed in a command's scope since it ran here. A GREEN from elsewhere counts from its first use. */
  changedSinceUse({ request }: Plan, key: string, { kind, scope }: Task): string[] {
    if (kind !== 'command' || !isOfWorkingTree(request)) return [];
    const { workspace } = request;
    const use = 'SELECT generation FROM command_uses WHERE workspace = ? AND key = ?';
    const since = this.store.get<{ generation: number }>(use, workspace, key)?.generation;
    if (since === undefined) this.ranWith(workspace, key, this.generationOf(workspace));
    const sql = 'SELECT path FROM unseen_files WHERE workspace = ? AND generation > ?';
    const paths = this.store.all<{ path: string }>(sql, workspace, since ?? Infinity).map(({ path }) => path);
    return paths.filter((path) => touches(scope, path.replace(/\/$/, ''), path.endsWith('/')));
  }

  private generationOf(workspace: string): number {
    const sql = 'SELECT coalesce(max(generation), 0) AS generation FROM unseen_files WHERE workspace = ?';
    return this.store.one<{ generation: number }>(sql, workspace).generation;
  }

  private async record(source: Source): Promise<void> {
    const { root, denyRead } = source;
    const stamps = await this.stamps(source);
    const sql = 'SELECT path, stamp FROM unseen_files WHERE workspace = ?';
    for (const { path, stamp } of this.store.all<{ path: string; stamp: string }>(sql, root)) {
      if (stamp === (stamps.get(path) ?? '')) stamps.delete(path);
      else if (!stamps.has(path)) stamps.set(path, '');
    }
    const sight = new Workspace(root, { denyRead, hidden: [] });
    const next = this.generationOf(root) + 1;
    await paced(stamps, ([path, stamp]) => {
      const isOutput = this.running.has(root) && sight.shows(path.replace(/\/$/, ''), path.endsWith('/'));
      this.store.run(
        `INSERT INTO unseen_files VALUES (?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET stamp = excluded.stamp, generation = max(generation, excluded.generation)`,
        ...[root, path, stamp, isOutput ? 0 : next],
      );
    });
  }

  /** Of each file outside the snapshot, or of its topmost folder that the snapshot has nothing of. It reads no content. */
  private async stamps(source: Source): Promise<Map<string, string>> {
    const state = `${realpathSync.native(this.home)}/`;
    const stamps = new Map<string, string>();
    const turn = takingTurns();
    for (const top of await this.snapshots.lacking(source)) {
      if (BOOKKEEPING.test(posix.basename(top))) continue;
      let hash: Hash | undefined;
      const paths = [`${source.root}/${top}`];
      for (const path of paths) {
        if (turn.isOver()) await turn.next();
        if (path === state) continue;
        if (path.endsWith('/')) for (const child of childrenOf(path)) paths.push(child);
        else hash = (hash ?? createHash('sha1')).update(`${stampAt(path)} ${path}\0`);
      }
      if (hash) stamps.set(top, hash.digest('hex'));
    }
    return stamps;
  }
}
