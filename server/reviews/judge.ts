import type { MessageRun } from '../sessions/message-run.ts';
import { InvalidAnswer, parseAnswer, requireInFile } from './answer.ts';
import { type AnchoredFinding, identify, isGone } from './finding-ids.ts';
import type { Scope } from './inputs.ts';
import { WHOLE_PROJECT } from './inputs.ts';
import { CHANGE_EVAL } from './names.ts';
import type { Parts } from './parts.ts';
import { seal } from './replay.ts';
import { linesOf } from './show-files.ts';
import { lookupsOf, requireSight } from './sight.ts';
import type { AgentTask, Job } from './task.ts';
import type { Basis, NewVerdict } from './verdicts.ts';

export type Judgement = Pick<NewVerdict, 'verdict' | 'findings' | 'result' | 'basis' | 'part'>;

/** What a reviewer's tools see. */
export const sightOf = ({ part, scope }: AgentTask): Scope => (part ? WHOLE_PROJECT : scope);

/** Holds an answer against the snapshot that was reviewed. Throws an InvalidAnswer. */
export async function judge(parts: Parts, job: Job<AgentTask>, run: MessageRun, text: string): Promise<Judgement> {
  const { task, tree, denyRead, earlier, chain, unshown, forced } = job;
  const { verdict, result, findings: reported } = await parseAnswer(text, task);
  const asked = chain > 0 ? earlier : [];
  const events = [...parts.log.read(run.sessionId, 0)];
  const lookups = lookupsOf(events);
  const notes = requireSight(unshown, events, lookups);
  const lines = await linesByPath(parts, job, [...reported, ...asked]);
  const linesAt = (path: string) => lines.get(path) ?? [];
  for (const finding of reported) requireInFile(finding, lines.get(finding.path));

  // A change may be at fault for a file that it deletes, which has no line to point at.
  const placed = reported.map((each) => (lines.get(each.path) === DELETED ? { ...each, line: 1 } : each));
  const anchored = identify(task.part ? CHANGE_EVAL : job.eval, placed, linesAt, earlier);
  const fixed = asked.filter(({ id }) => !anchored.some((finding) => finding.id === id));
  // With no list, silence settles only a finding whose line the diff rewrote: the reviewer has judged what replaced it.
  const isSettled = (old: AnchoredFinding) =>
    Array.isArray(result.fixed) ? result.fixed.includes(old.id) : isGone(old, linesAt);
  const unclear = fixed.filter((old) => !isSettled(old)).map(({ id }) => id);
  if (unclear.length > 0) {
    throw new InvalidAnswer(
      `each earlier finding must be either in "findings" or in "fixed", and these are not: ${unclear.join(', ')}`,
    );
  }
  const basis: Basis = {
    ...{ tree, denyRead, scope: task.scope, settings: task.settings, chain, notes },
    anchors: anchored.map(({ anchor }) => anchor),
    fixed: fixed.map(({ anchor, ...finding }) => finding),
    ...(task.part && { forced }),
  };
  const part = task.part && { diffKey: task.part.diffKey, lookups: seal(lookups, task.part.diffHash) };
  return { verdict, result, findings: anchored.map(({ anchor, ...finding }) => finding), basis, part };
}

const DELETED: string[] = [];

async function linesByPath({ inputs, snapshots }: Parts, { task, tree }: Job<AgentTask>, findings: { path: string }[]) {
  const lines = new Map<string, string[]>();
  if (findings.length === 0) return lines;
  const wanted = new Set(findings.map(({ path }) => path));
  for (const { path } of task.part ? task.scope.selectors : []) lines.set(path, DELETED);
  const files = (await inputs.files(tree, sightOf(task))).filter(({ path }) => wanted.has(path));
  const contents = await snapshots.blobs(files.map(({ blob }) => blob));
  for (const { path, blob } of files) lines.set(path, linesOf(contents.get(blob) ?? Buffer.of()));
  return lines;
}
