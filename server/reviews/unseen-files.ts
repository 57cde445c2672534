import { realpathSync } from 'node:fs';
import type { Store } from '../store/store.ts';
import { paced, Turns } from '../workspace/pace.ts';
import type { Snapshots, Source } from '../workspace/snapshots/snapshots.ts';
import { Workspace } from '../workspace/workspace.ts';
import { outputTest, type Seen } from './command-output.ts';
import { touches } from './inputs.ts';
import type { Job, Task } from './task.ts';
import { stampsOf } from './unseen-stamps.ts';

/** A stretch of time in which one command eval or more runs in a workspace. */
interface Spell {
  /** The generation that each running command started with, by its job. */
  running: Map<Job, number>;
  /** Each path that has changed, and whether it counts as output. */
  changed: Map<string, boolean>;
}

/**
 * The ignored and hidden files of each workspace, which a command can read. They are in no key, as no two clones
 * would agree on one. Instead a GREEN falls in the workspace where anything but a command eval changes them.
 */
export class UnseenFiles {
  private readonly turns = new Turns();
  private readonly spells = new Map<string, Spell>();

  constructor(
    private readonly home: string,
    private readonly store: Store,
    private readonly snapshots: Snapshots,
  ) {}

  /** Called just after a snapshot of the working tree. */
  look(source: Source): Promise<void> {
    return this.turns.take(source.root, () => this.record(source));
  }

  /** Called just after a snapshot, and `run` ends with one. It is given the generation that it starts with. */
  async during<Result>(job: Job, run: (generation: number) => Promise<Result>): Promise<Result> {
    const { workspace: root, denyRead } = job;
    const { spell, generation } = await this.turns.take(root, async () => {
      if (!this.spells.has(root)) await this.record({ root, denyRead });
      const spell: Spell = this.spells.get(root) ?? { running: new Map(), changed: new Map() };
      const generation = this.generationOf(root);
      spell.running.set(job, generation);
      this.spells.set(root, spell);
      return { spell, generation };
    });
    try {
      return await run(generation);
    } finally {
      await this.turns.take(root, async () => {
        spell.running.delete(job);
        if (spell.running.size > 0) return;
        await this.record({ root, denyRead }).finally(() => this.spells.delete(root));
      });
    }
  }

  ranWith(workspace: string, key: string, generation: number): void {
    this.store.run('INSERT OR REPLACE INTO command_uses VALUES (?, ?, ?)', workspace, key, generation);
  }

  /** What has changed in a command's scope since it ran here. A GREEN from elsewhere counts from its first use. */
  changedSinceUse(workspace: string, key: string, task: Task): string[] {
    if (task.kind !== 'command' || task.inCopy) return [];
    const use = 'SELECT generation FROM command_uses WHERE workspace = ? AND key = ?';
    const since = this.store.get<{ generation: number }>(use, workspace, key)?.generation;
    if (since === undefined) this.ranWith(workspace, key, this.generationOf(workspace));
    return since === undefined ? [] : this.changedSince(workspace, since, task);
  }

  /** Whether the latest running command of this key started with other files than there are now. */
  isOutrun(workspace: string, key: string): boolean {
    const latest = [...(this.spells.get(workspace)?.running ?? [])].findLast(([job]) => job.key === key);
    return !!latest && this.changedSince(workspace, latest[1], latest[0].task).length > 0;
  }

  private changedSince(workspace: string, generation: number, { scope }: Task): string[] {
    const sql = 'SELECT path FROM unseen_files WHERE workspace = ? AND generation > ?';
    const paths = this.store.all<{ path: string }>(sql, workspace, generation).map(({ path }) => path);
    return paths.filter((path) => touches(scope, path.replace(/\/$/, ''), path.endsWith('/')));
  }

  private generationOf(workspace: string): number {
    const sql = 'SELECT coalesce(max(generation), 0) AS generation FROM unseen_files WHERE workspace = ?';
    return this.store.one<{ generation: number }>(sql, workspace).generation;
  }

  private async record(source: Source): Promise<void> {
    const { root, denyRead } = source;
    const tops = await this.snapshots.lacking(source);
    const stamps = await stampsOf(root, tops, realpathSync.native(this.home));
    const seen = this.store.all<Seen>(
      'SELECT path, stamp, in_run AS inRun FROM unseen_files WHERE workspace = ?',
      root,
    );
    for (const { path, stamp } of seen) {
      if (stamp === (stamps.get(path) ?? '')) stamps.delete(path);
      else if (!stamps.has(path)) stamps.set(path, '');
    }
    if (stamps.size === 0) return;
    const sight = new Workspace(root, { denyRead, hidden: [] });
    const [spell, next, isOutput] = [this.spells.get(root), this.generationOf(root) + 1, outputTest(seen, tops)];
    await paced(stamps, ([path, stamp]) => {
      if (spell && !spell.changed.has(path)) {
        spell.changed.set(path, sight.shows(path.replace(/\/$/, ''), path.endsWith('/')) && isOutput(path));
      }
      this.store.run(
        `INSERT INTO unseen_files VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
         SET stamp = excluded.stamp, generation = max(generation, excluded.generation), in_run = excluded.in_run`,
        ...[root, path, stamp, spell?.changed.get(path) ? 0 : next, Number(!!spell)],
      );
    });
  }
}
