import { SpoolError } from '../contract/errors.ts';
import type { ReviewRequest } from '../contract/reviews.ts';
import { sha256 } from '../store/hash.ts';
import { withoutConversions } from '../workspace/snapshots/conversions.ts';
import { paced } from '../workspace/snapshots/pace.ts';
import { EMPTY_TREE, isWithin, type Snapshot, type Snapshots } from '../workspace/snapshots/snapshots.ts';
import { type Base, findBase } from './base-commit.ts';
import { DISMISSALS_FILE } from './dismissals.ts';
import { type Inputs, selectorOfPath } from './inputs.ts';
import { HIDDEN_FROM_REVIEWERS, leftOutNote } from './plan-artifacts.ts';
import { CHANGE_INSTRUCTION, reviewerSettings, roomOf, some } from './prompt.ts';
import { numberDiff, type Piece, split } from './split.ts';
import type { Subject } from './subject.ts';
import { type AgentTask, DEFAULT_RED_AT, keyOf, type Planned, type PlannedCheck } from './task.ts';
import { unseenChanges } from './unseen-changes.ts';
import { anchoredFindings, type Verdicts } from './verdicts.ts';

const ASSET = /\.(png|jpe?g|gif|webp|avif|bmp|ico|icns|woff2?|ttf|otf|eot|pdf|mp[34]|wav|ogg|webm|DS_Store)$/i;

/** Reviewers attend better to a part of this size than to all that would fit. */
const PART_BYTES = 60_000;
/** A file with a longer diff is generated. It is named as unreviewed, and not paid for. */
const FILE_DIFF_CHARACTERS = 1_000_000;
const CHANGE_LIMITS = { files: 10_000, characters: 20_000_000 };

/** The scope of the ids of findings, which must not depend on how a change was split. */
export const CHANGE_EVAL = 'review';

const tooLarge = (size: string) =>
  new SpoolError(
    'too_large',
    `The change is too large to review: ${size}.`,
    'Choose a nearer --base, or ignore generated files.',
  );

/** Turns the change between a base and a snapshot into checks, one for each part. */
export class ChangePlanner {
  constructor(
    private readonly snapshots: Snapshots,
    private readonly inputs: Inputs,
    private readonly verdicts: Verdicts,
    private readonly subject: Subject,
  ) {}

  async plan(request: ReviewRequest): Promise<Planned> {
    const { workspace, denyRead, snapshot, owner, name } = this.subject;
    const base = await findBase(workspace, request);
    const before = base.commit
      ? await this.snapshots.takeCommit({ root: workspace, denyRead }, base.commit, owner)
      : { tree: EMPTY_TREE, leftOut: [] };
    const pin = await this.subject.reviewerPin({}, 'The given settings');
    const [{ diffs, overlong }, { denied, leftOut }] = await Promise.all([
      this.diffsSince(before, base),
      unseenChanges(this.subject, base.commit, request),
    ]);
    const settings = { kind: 'change', ...reviewerSettings(pin) };
    const earlier = this.verdicts
      .allLatest(workspace)
      .flatMap(({ kind, verdictId }) => (kind === 'review' ? anchoredFindings(this.verdicts.find(verdictId)) : []))
      // Every part gets these, and only to know them again.
      .map((finding) => ({ ...finding, detail: '' }));

    const binary = diffs
      .filter(({ text }) => /^Binary files (?!.* and \/dev\/null differ$)/m.test(text))
      .map(({ path }) => path);
    // One NUL byte makes a source file binary, so only an asset may pass unread, and only beside something that was read.
    const unreadable = binary.length === diffs.length ? binary : binary.filter((path) => !ASSET.test(path));
    const assets = binary.filter((path) => !unreadable.includes(path));
    const reviewable = diffs.filter(({ path }) => !unreadable.includes(path));

    const checks: PlannedCheck[] = [];
    for (const { name: partName, pieces } of split(reviewable, Math.min(PART_BYTES, roomOf(pin)))) {
      const diff = pieces.map(({ text }) => text).join('');
      const scope = { selectors: pieces.map(({ path }) => selectorOfPath(path)), hidden: [] };
      const diffHash = sha256(diff);
      const diffKey = keyOf(CHANGE_EVAL, { settings, digest: diffHash });
      const task: AgentTask = {
        ...{ kind: 'agent', instruction: CHANGE_INSTRUCTION, red_at: DEFAULT_RED_AT, reviewer: 0, scope, settings },
        digest: await this.inputs.digest(snapshot, scope),
        part: { diff, diffHash, diffKey, earlier },
      };
      const key = sha256(diffKey + (await this.inputs.digest(snapshot, WHOLE_PROJECT)));
      checks.push({ eval: `${CHANGE_EVAL}/${partName}`, kind: 'agent', key, waitsFor: [], task, notes: [] });
    }
    for (const path of [...overlong, ...leftOut, ...unreadable]) {
      const note = unreadable.includes(path)
        ? 'It is binary, or not UTF-8, so no reviewer can read it. Leave it out with `deny_read`.'
        : leftOutNote([path]);
      const key = keyOf(CHANGE_EVAL, { settings, digest: path });
      checks.push({ eval: `${CHANGE_EVAL}/${path}`, kind: 'agent', key, waitsFor: [], notes: [note] });
    }
    const warnings = [
      base.warning,
      denied.length > 0 && `Not reviewed, as \`deny_read\` hides it: ${some(denied, 20)}.`,
      assets.length > 0 && `Binary, so the reviewer is told only that it changed: ${some(assets, 20)}.`,
    ].filter((warning) => typeof warning === 'string');
    return { checks, pins: [pin], warnings, subject: base.commit ? `${name} against ${base.name}` : `all of ${name}` };
  }

  private async diffsSince(before: Snapshot, { commit }: Base): Promise<{ diffs: Piece[]; overlong: string[] }> {
    const { snapshot, workspace, isWorkingTree } = this.subject;
    // What the snapshot could not take would look deleted.
    const isShown = (path: string) =>
      path !== DISMISSALS_FILE && !snapshot.leftOut.some((left) => isWithin(path, left.path));
    const differing = (await this.snapshots.diff(before.tree, snapshot.tree)).filter(({ path }) => isShown(path));
    const changes = commit && isWorkingTree ? await withoutConversions(workspace, commit, differing) : differing;
    if (changes.length > CHANGE_LIMITS.files)
      throw tooLarge(`${changes.length} files, and the most is ${CHANGE_LIMITS.files}`);
    const overlong: string[] = [];
    const diffs: Piece[] = [];
    let characters = 0;
    const paths = changes.map(({ path }) => path);
    const patches = await this.snapshots.patches(before.tree, snapshot.tree, { paths });
    await paced(paths, (path) => {
      const patch = patches.get(path) ?? '';
      if (patch.length > FILE_DIFF_CHARACTERS) return void overlong.push(path);
      characters += patch.length;
      if (characters > CHANGE_LIMITS.characters)
        throw tooLarge(`its diff is over ${CHANGE_LIMITS.characters} characters`);
      diffs.push({ path, text: numberDiff(patch) });
    });
    return { diffs, overlong };
  }
}

/** What the reviewer of a part may read. */
export const WHOLE_PROJECT = { selectors: [selectorOfPath('.')], hidden: [HIDDEN_FROM_REVIEWERS] };
