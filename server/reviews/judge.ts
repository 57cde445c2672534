import { SpoolError } from '../contract/errors.ts';
import type { ToolCall } from '../contract/events.ts';
import { wires } from '../providers/wires.ts';
import type { MessageRun } from '../sessions/message-run.ts';
import type { StoredEvent } from '../store/event-log.ts';
import { sha256 } from '../store/hash.ts';
import { InvalidAnswer, parseAnswer, requireInFile, type ValidAnswer } from './answer.ts';
import { linesOf } from './briefing.ts';
import { identify } from './finding-ids.ts';
import type { Scope } from './inputs.ts';
import type { Parts } from './parts.ts';
import { CHANGE_EVAL, WHOLE_PROJECT } from './plan-change.ts';
import { some } from './prompt.ts';
import type { AgentTask, Job } from './task.ts';
import type { Basis, NewVerdict } from './verdicts.ts';

export type Judgement = Pick<NewVerdict, 'verdict' | 'findings' | 'result' | 'basis'>;

/** What a reviewer's tools see. */
export const sightOf = ({ part, scope }: AgentTask): Scope => (part ? WHOLE_PROJECT : scope);

/** Holds an answer against the snapshot that was reviewed. Throws an InvalidAnswer. */
export async function judge(parts: Parts, job: Job<AgentTask>, run: MessageRun, text: string): Promise<Judgement> {
  const { task, tree, denyRead, earlier, chain, unshown } = job;
  const { verdict, result, findings: reported } = await parseAnswer(text, task, chain > 0 ? earlier : []);
  const events = [...parts.log.read(run.sessionId, 0)];
  const reads = readsOf(events);
  if (verdict === 'GREEN') requireSight(events, unshown.length > 0 && reads.length === 0);
  const calls = reads.map(({ call }) => call.arguments).join();
  const unopened = unshown.filter((path) => !calls.includes(path));
  const lines = await linesByPath(parts, job, reported);
  for (const finding of reported) requireInFile(finding, lines.get(finding.path));

  // A change may be at fault for a file that it deletes, which has no line to point at.
  const placed = reported.map((each) => (lines.get(each.path) === DELETED ? { ...each, line: 1 } : each));
  const anchored = identify(task.part ? CHANGE_EVAL : job.eval, placed, (path) => lines.get(path) ?? [], earlier);
  const fixed = chain > 0 ? earlier.filter(({ id }) => !anchored.some((finding) => finding.id === id)) : [];
  const basis: Basis = {
    ...{ tree, denyRead, scope: task.scope, settings: task.settings, chain },
    anchors: anchored.map(({ anchor }) => anchor),
    fixed: fixed.map(({ anchor, ...finding }) => finding),
    ...(task.part && { reads }),
    ...(unopened.length > 0 && {
      notes: [`Too much to show at once, and the reviewer did not open: ${some(unopened)}.`],
    }),
  };
  return { verdict, result, findings: anchored.map(({ anchor, ...finding }) => finding), basis };
}

/** Nothing is GREEN for want of looking. */
function requireSight(events: StoredEvent[], skippedUnshown: boolean): void {
  if (skippedUnshown)
    throw new InvalidAnswer('some files were not shown to you, and you looked at none. Use the tools first');
  const cut = events.find((event) => event.type === 'warning' && event.message.includes('has not seen all of it'));
  if (cut?.type !== 'warning') return;
  throw new SpoolError('too_large', cut.message, "Or set the model's `context_window` to what the server takes.");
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

function readsOf(events: StoredEvent[]): NonNullable<Basis['reads']> {
  const reads = [];
  let calls: ToolCall[] = [];
  for (const event of events) {
    if (event.type === 'reply') calls = wires[event.wire].read(event.items).calls;
    if (event.type !== 'tool_result') continue;
    const call = calls.find(({ id }) => id === event.callId);
    if (call) reads.push({ call, result: sha256(event.text) });
  }
  return reads;
}
