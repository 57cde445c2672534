import type { MessageRun } from '../sessions/message-run.ts';
import { sha256 } from '../store/hash.ts';
import { parseAnswer, requireInFile, type ValidAnswer } from './answer.ts';
import { identify } from './finding-ids.ts';
import type { Scope } from './inputs.ts';
import type { Parts } from './parts.ts';
import { CHANGE_EVAL, WHOLE_PROJECT } from './plan-change.ts';
import { linesOf } from './show-files.ts';
import { lookupsOf, requireSight } from './sight.ts';
import type { AgentTask, Job } from './task.ts';
import type { Basis, NewVerdict } from './verdicts.ts';

export type Judgement = Pick<NewVerdict, 'verdict' | 'findings' | 'result' | 'basis'>;

/** What a reviewer's tools see. */
export const sightOf = ({ part, scope }: AgentTask): Scope => (part ? WHOLE_PROJECT : scope);

/** Holds an answer against the snapshot that was reviewed. Throws an InvalidAnswer. */
export async function judge(parts: Parts, job: Job<AgentTask>, run: MessageRun, text: string): Promise<Judgement> {
  const { task, tree, denyRead, earlier, chain, unshown, forced } = job;
  const { verdict, result, findings: reported } = await parseAnswer(text, task, chain > 0 ? earlier : []);
  const events = [...parts.log.read(run.sessionId, 0)];
  const lookups = lookupsOf(events);
  const notes = requireSight(unshown, events, lookups);
  const lines = await linesByPath(parts, job, reported);
  for (const finding of reported) requireInFile(finding, lines.get(finding.path));

  // A change may be at fault for a file that it deletes, which has no line to point at.
  const placed = reported.map((each) => (lines.get(each.path) === DELETED ? { ...each, line: 1 } : each));
  const anchored = identify(task.part ? CHANGE_EVAL : job.eval, placed, (path) => lines.get(path) ?? [], earlier);
  const fixed = chain > 0 ? earlier.filter(({ id }) => !anchored.some((finding) => finding.id === id)) : [];
  const basis: Basis = {
    ...{ tree, denyRead, scope: task.scope, settings: task.settings, chain, notes },
    anchors: anchored.map(({ anchor }) => anchor),
    fixed: fixed.map(({ anchor, ...finding }) => finding),
    ...(task.part && { forced, reads: lookups.map(({ call, text }) => ({ call, result: sha256(text) })) }),
  };
  return { verdict, result, findings: anchored.map(({ anchor, ...finding }) => finding), basis };
}

const DELETED: string[] = [];

async function linesByPath(
  { inputs, snapshots }: Parts,
  { task, tree }: Job<AgentTask>,
  findings: ValidAnswer['findings'],
) {
  const lines = new Map<string, string[]>();
  if (findings.length === 0) return lines;
  const wanted = new Set(findings.map(({ path }) => path));
  for (const { path } of task.part ? task.scope.selectors : []) lines.set(path, DELETED);
  const files = (await inputs.files(tree, sightOf(task))).filter(({ path }) => wanted.has(path));
  const contents = await snapshots.blobs(files.map(({ blob }) => blob));
  for (const { path, blob } of files) lines.set(path, linesOf(contents.get(blob) ?? Buffer.of()));
  return lines;
}
