import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { paced } from '../../workspace/pace.ts';
import type { Span, WriteLog } from '../../workspace/sandbox/write-log.ts';
import type { Observed } from '../../workspace/snapshots/observation.ts';
import type { TreeChange } from '../../workspace/snapshots/snapshots.ts';
import { changeOf } from '../../workspace/snapshots/tree-reader.ts';

export interface Division {
  /** Oldest first. */
  own: TreeChange[];
  /** The files that someone else changed. */
  others: string[];
  /** The paths of `own` that the command was not seen to write. */
  presumed: string[];
}

/**
 * Tells a command's changes from those that someone else makes while it runs. A long command's time is cut into
 * spans, so that two edits of one file come apart too.
 */
export class CommandTrail {
  private readonly spans: { span: Span; changes: TreeChange[] }[] = [];
  /** From the command's start to the last look. */
  private sinceStart = new Map<string, TreeChange>();
  private lookedAt = 0;

  constructor(
    readonly log: WriteLog,
    private readonly root: string,
  ) {}

  /** Ends a span. `look` gives all changes since the command's start, and `narrow` drops those known to be others'. */
  async endSpan(look: () => Promise<Observed>, narrow: (changes: TreeChange[]) => TreeChange[]): Promise<Observed> {
    const began = performance.now();
    await this.log.noteOpenFiles();
    const observed = await look();
    const now = new Map(observed.changes.map((change) => [change.path, change]));
    const changes: TreeChange[] = [];
    await paced(new Map([...this.sinceStart, ...now]), ([path, { before: original }]) => {
      const [before = original, after = original] = [this.sinceStart.get(path)?.after, now.get(path)?.after];
      if (!isDeepStrictEqual(before, after)) changes.push(changeOf(path, before, after));
    });
    this.spans.push({ span: [this.lookedAt, performance.now()], changes: narrow(changes) });
    this.sinceStart = now;
    this.lookedAt = began;
    return observed;
  }

  async divide(): Promise<Division> {
    const asReported = await this.divideByLog();
    if (asReported.others.length === 0) return asReported;
    await this.log.followLinks();
    return this.divideByLog();
  }

  private async divideByLog(): Promise<Division> {
    const [own, others, presumed] = [[] as TreeChange[], new Set<string>(), new Set<string>()];
    for (const { span, changes } of this.spans) {
      await paced(changes, (change) => {
        const { path, before, after } = change;
        if (!this.sinceStart.has(path)) return;
        // A new file may have been ignored when it was written, and a mode can be changed with no report.
        const when: Span = before ? span : [0, span[1]];
        if (this.log.wasSeenWriting(join(this.root, path), when)) own.push(change);
        else if (before?.blob === after?.blob || this.log.hasGapIn(when)) {
          own.push(change);
          presumed.add(path);
        } else others.add(path);
      });
    }
    return { own, others: [...others], presumed: [...presumed] };
  }
}
