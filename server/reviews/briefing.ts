import { setImmediate } from 'node:timers/promises';
import type { Snapshots, TreeEntry } from '../workspace/snapshots/snapshots.ts';
import type { Inputs } from './inputs.ts';
import { criteriaOf, diffSection, earlierSection } from './prompt.ts';
import { showFiles } from './show-files.ts';
import { numberDiff } from './split.ts';
import { type AgentTask, ALL_SHOWN, isSameJson, type Job } from './task.ts';
import { anchoredFindings, type Verdict } from './verdicts.ts';

/** Each re-review trusts the one before, so after this many the files are read whole again. */
const LONGEST_CHAIN = 5;
/** A change is small up to this share of the files' size, or up to a few lines whatever their size. */
const SMALL_SHARE = 0.25;
const FEW_LINES_BYTES = 400;
const MOST_CHANGED_FILES = 100;

type Briefing = Pick<Job, 'earlier' | 'chain' | 'unshown'> & { message: string };
type Assignment = Omit<Job<AgentTask>, keyof Briefing>;

/** Makes one call of those in one turn of the event loop, as each starts a process. */
function batched<Value>(load: (hashes: string[]) => Promise<Map<string, Value>>): typeof load {
  let batch: { asked: string[][]; loaded: Promise<Map<string, Value>> } | undefined;
  return (hashes) => {
    const asked = batch?.asked ?? [];
    batch ??= {
      asked,
      loaded: setImmediate().then(() => {
        batch = undefined;
        return load(asked.flat());
      }),
    };
    asked.push(hashes);
    return batch.loaded;
  };
}

/** Writes a reviewer's first message: a part's diff, the diff since the last verdict if that is small, or the files. */
export class Briefings {
  private readonly sizes = batched((hashes) => this.snapshots.sizes(hashes));
  private readonly blobs = batched((hashes) => this.snapshots.blobs(hashes));

  constructor(
    private readonly snapshots: Snapshots,
    private readonly inputs: Inputs,
  ) {}

  /** `room` is in bytes. */
  async write(job: Assignment, last: Verdict | undefined, room: number): Promise<Briefing> {
    const { task, tree } = job;
    const criteria = criteriaOf(task);
    if (task.part) {
      return {
        message: `${criteria}\n\n${diffSection(task.part.diff)}`,
        earlier: task.part.earlier,
        chain: 0,
        unshown: ALL_SHOWN,
      };
    }
    const files = await this.inputs.files(tree, task.scope);
    const sizes = await this.sizes(files.map(({ blob }) => blob));
    const sizeOf = ({ blob }: TreeEntry) => sizes.get(blob) ?? 0;
    const earlier = anchoredFindings(last);
    const artifacts = task.scope.selectors.map(({ name, path }) => `${name} (${path})`);
    const subject = `# Files\n\nUnder review: ${artifacts.join('. For reference: ')}.`;

    const total = files.reduce((sum, file) => sum + sizeOf(file), 0);
    const diff = await this.smallDiff(job, last, total, room);
    if (diff) {
      const message = [criteria, subject, earlierSection(earlier), diffSection(diff)].join('\n\n');
      return { message, earlier, chain: (last?.basis?.chain ?? 0) + 1, unshown: ALL_SHOWN };
    }
    const own = new Set(await this.inputs.files(tree, { ...task.scope, selectors: task.scope.selectors.slice(0, 1) }));
    const { sections, unshown } = await showFiles({ files, own, sizeOf, load: this.blobs }, room);
    return { message: [criteria, subject, ...sections].join('\n\n'), earlier, chain: 0, unshown };
  }

  private async smallDiff(job: Assignment, last: Verdict | undefined, total: number, room: number) {
    const { task, tree, denyRead, forced } = job;
    const basis = last?.basis;
    if (forced || !basis || (basis.chain ?? 0) >= LONGEST_CHAIN) return undefined;
    if (!isSameJson([basis.settings, basis.scope, basis.denyRead], [task.settings, task.scope, denyRead]))
      return undefined;
    const paths = await this.inputs.changed(basis.tree, tree, task.scope);
    if (!paths?.length || paths.length > MOST_CHANGED_FILES) return undefined;
    const patches = await this.snapshots.patches(basis.tree, tree, { paths });
    const diff = paths.map((path) => patches.get(path)).join('');
    if (Buffer.byteLength(diff) > room || /^Binary files /m.test(diff)) return undefined;
    const changed = diff.match(/^(?!\+\+\+ |--- )[+-].*$/gm)?.join('').length ?? 0;
    return changed <= Math.max(FEW_LINES_BYTES, total * SMALL_SHARE) ? numberDiff(diff) : undefined;
  }
}
