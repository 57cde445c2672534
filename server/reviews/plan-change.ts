import { SpoolError } from '../contract/errors.ts';
import type { ReviewRequest } from '../contract/reviews.ts';
import { sha256 } from '../store/hash.ts';
import { paced } from '../workspace/pace.ts';
import { byPath, some } from '../workspace/paths.ts';
import { withoutConversions } from '../workspace/snapshots/conversions.ts';
import { EMPTY_TREE, isWithin, type Snapshot, type Snapshots } from '../workspace/snapshots/snapshots.ts';
import { type Base, findBase } from './base-commit.ts';
import { DISMISSALS_FILE } from './dismissals.ts';
import { globTest, type Inputs, selectorOfPath, WHOLE_PROJECT } from './inputs.ts';
import { CHANGE_EVAL, UNSEEN_EVAL } from './names.ts';
import { CHANGE_INSTRUCTION, reviewerSettings, roomOf } from './prompt.ts';
import { numberDiff, type Piece, split } from './split.ts';
import type { Subject } from './subject.ts';
import { type AgentTask, DEFAULT_RED_AT, type HumanTask, keyOf, type Planned, type PlannedCheck } from './task.ts';
import { type DeniedChange, unseenChanges, withoutFinderFiles } from './unseen-changes.ts';
import { anchoredFindings, type Verdicts } from './verdicts.ts';

/** Reviewers attend better to a part of this size than to all that would fit. */
const PART_BYTES = 60_000;
/** A file with a longer diff is generated. It is named as unreviewed, and not paid for. */
const FILE_DIFF_CHARACTERS = 1_000_000;
const CHANGE_LIMITS = { files: 10_000, characters: 20_000_000 };

/** The reviewer of a deleted binary file is told all that there is to know. */
const isBinary = (patch: string): boolean => /^Binary files (?!.* and \/dev\/null differ$)/m.test(patch);

const tooLarge = (size: string) =>
  new SpoolError(
    'too_large',
    `The change is too large to review: ${size}.`,
    'Choose a nearer --base, or leave generated files out with --exclude.',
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
    const { exclude = [] } = request;
    const isExcluded = globTest(exclude, '.');
    const excluded: string[] = [];
    const isIncluded = (path: string) => {
      if (!isExcluded(path)) return true;
      excluded.push(path);
      return false;
    };
    const [{ diffs, overlong, binary }, unseen] = await Promise.all([
      this.diffsSince(before, base, isIncluded),
      unseenChanges(this.subject, base.commit),
    ]);
    const settings = { kind: 'change', ...reviewerSettings(pin) };
    const earlier = this.verdicts
      .allLatest(workspace)
      .flatMap(({ kind, verdictId }) => (kind === 'review' ? anchoredFindings(this.verdicts.find(verdictId)) : []))
      // Every part gets these, and only to know them again.
      .map((finding) => ({ ...finding, detail: '' }));

    const checks: PlannedCheck[] = [];
    for (const { name: partName, pieces } of split(diffs, Math.min(PART_BYTES, roomOf(pin)))) {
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
    for (const path of [...overlong, ...unseen.leftOut.filter(isIncluded)]) {
      const note =
        'It is too large or unreadable, so no reviewer can see it. Leave it out with --exclude or .gitignore.';
      const key = keyOf(CHANGE_EVAL, { settings, digest: path });
      checks.push({ eval: `${CHANGE_EVAL}/${path}`, kind: 'agent', key, waitsFor: [], notes: [note] });
    }
    const denied = unseen.denied.filter(({ path }) => isIncluded(path));
    const unreadable = await withoutFinderFiles(this.subject, binary);
    if (denied.length + unreadable.length > 0) checks.push(await this.signoffOf(denied, unreadable));
    const secrets = unseen.secrets.filter(isIncluded);
    const warnings = [
      base.warning,
      secrets.length > 0 && `Untracked and hidden by \`deny_read\`, so no part of the change: ${some(secrets, 20)}.`,
      excluded.length > 0 && `Left out by --exclude: ${some(excluded.sort(), 20)}.`,
    ].filter((warning) => typeof warning === 'string');
    return { checks, pins: [pin], warnings, subject: base.commit ? `${name} against ${base.name}` : `all of ${name}` };
  }

  /** It holds for as long as these files stay as they are, whatever else changes. */
  private async signoffOf(denied: DeniedChange[], binary: string[]): Promise<PlannedCheck> {
    const scope = { selectors: binary.map(selectorOfPath), hidden: [] };
    const task: HumanTask = {
      kind: 'human',
      instruction: 'No reviewer can read these changed files. Look at them yourself, or leave them out with --exclude.',
      scope,
      settings: { kind: 'human', denied: denied.toSorted(byPath) },
      digest: await this.inputs.digest(this.subject.snapshot, scope),
    };
    const notes = [
      task.instruction,
      ...denied.map(({ path }) => `${path} (hidden by deny_read)`),
      ...binary.map((path) => `${path} (binary)`),
    ];
    return { eval: UNSEEN_EVAL, kind: 'human', key: keyOf(UNSEEN_EVAL, task), waitsFor: [], task, notes };
  }

  private async diffsSince(before: Snapshot, { commit }: Base, isIncluded: (path: string) => boolean) {
    const { snapshot, workspace, isWorkingTree } = this.subject;
    // What the snapshot could not take would look deleted.
    const isShown = (path: string) =>
      path !== DISMISSALS_FILE && !snapshot.leftOut.some((left) => isWithin(path, left.path)) && isIncluded(path);
    const differing = (await this.snapshots.diff(before.tree, snapshot.tree)).filter(({ path }) => isShown(path));
    const changes = commit && isWorkingTree ? await withoutConversions(workspace, commit, differing) : differing;
    if (changes.length > CHANGE_LIMITS.files)
      throw tooLarge(`${changes.length} files, and the most is ${CHANGE_LIMITS.files}`);
    const [overlong, binary]: [string[], string[]] = [[], []];
    const diffs: Piece[] = [];
    let characters = 0;
    const paths = changes.map(({ path }) => path);
    const patches = await this.snapshots.patches(before.tree, snapshot.tree, { paths });
    await paced(paths, (path) => {
      const patch = patches.get(path) ?? '';
      if (patch.length > FILE_DIFF_CHARACTERS) return void overlong.push(path);
      if (isBinary(patch)) return void binary.push(path);
      characters += patch.length;
      if (characters > CHANGE_LIMITS.characters)
        throw tooLarge(`its diff is over ${CHANGE_LIMITS.characters} characters`);
      diffs.push({ path, text: numberDiff(patch) });
    });
    return { diffs, overlong, binary };
  }
}
