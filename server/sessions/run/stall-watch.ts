import { type FinishedStep, judge, noEvidence } from '../../context/stalls.ts';
import { type Ending, failure } from '../../contract/runs.ts';
import { parseJson } from '../../providers/json.ts';
import { contentOf } from '../../providers/wires.ts';
import { Plan } from '../../tools/plan.ts';
import type { ActiveRun } from './active-run.ts';

const RESETS_WITHOUT_PROGRESS = 2;
const STALLS_WITHOUT_RESETS = 4;

/** Whether a call only waited for a background command: by reading its output, or by sleeping. */
const onlyWaited = ({ name, arguments: input, running }: FinishedStep['calls'][number], hasBackground = false) =>
  name === 'output' ? running : hasBackground && name === 'shell' && /\bsleep \d/.test(input);

function finishedStep({ prefix, working }: ActiveRun): FinishedStep {
  const [reply, ...rest] = prefix.recent;
  const calls = reply?.type === 'reply' ? contentOf(reply).calls : [];
  const results = new Map(
    rest.flatMap((event) => (event.type === 'tool_result' ? [[event.callId, event] as const] : [])),
  );
  const planned = calls.findLast(({ name }) => name === 'plan');
  const plan = planned && Plan.safeParse(parseJson(planned.arguments)).data;
  return {
    calls: calls
      .map((call) => ({ ...call, result: results.get(call.id)?.text ?? '', running: !!results.get(call.id)?.running }))
      .filter((call) => !onlyWaited(call, working.hasBackground)),
    states: working.workspaceStates,
    planDone: plan?.items.filter(({ status }) => status === 'done').length,
  };
}

/** Judges the step that has just ended. A stall gets a note, then a reset, and at last ends the run. */
export function watchForStall(active: ActiveRun): Ending | undefined {
  const { record, working, pin } = active;
  const step = finishedStep(active);
  const { evidence, stall } = judge(working.evidence ?? noEvidence, step);
  const { reset, stall_threshold } = pin.config.context;
  const resets = reset === 'on_stall' && stall_threshold > 0;
  const isDue = stall !== undefined && evidence.stalls >= (resets ? stall_threshold : STALLS_WITHOUT_RESETS);
  if (isDue && (!resets || evidence.resets >= RESETS_WITHOUT_PROGRESS)) {
    return failure(
      'stuck',
      `The run was stuck: ${stall}, after ${resets ? `${evidence.resets} resets` : `${evidence.stalls - 1} warnings`} without progress.`,
      'See what it tried with `spool session show`, then send a hint or use a stronger model.',
    );
  }
  const hasBackground = working.hasBackground || step.calls.some(({ running }) => running);
  record.working({ evidence, hasBackground, workspaceStates: undefined, resetFor: isDue ? stall : undefined });
  if (stall && !isDue) {
    const text = `You are going in circles: ${stall}. Do not repeat it. Try another approach, or stop and say what blocks you.`;
    record.notes([{ topic: 'stall', text }]);
  }
  return undefined;
}
