import { hash } from 'node:crypto';
import type { ToolCall } from '../contract/events.ts';

const LONGEST_CYCLE = 8;
const REPEATS = 3;
const REMEMBERED = 48;
/** So many new steps in a row are progress. One is not: a model that circles often tries one thing between laps. */
const NEW_STEPS_FOR_PROGRESS = 3;

/** What a run remembers in order to see that it goes in circles. It is stored with the run. */
export interface Evidence {
  /** Fingerprints of the latest steps, and how many of them came since the last stall or progress. */
  steps: string[];
  judged: number;
  newSteps: number;
  /** States that the workspace has been in, and how often it came back to one. */
  states: string[];
  returns: number;
  planDone: number;
  stalls: number;
  /** Resets since the last progress. */
  resets: number;
}

export const noEvidence: Evidence = {
  steps: [],
  judged: 0,
  newSteps: 0,
  states: [],
  returns: 0,
  planDone: 0,
  stalls: 0,
  resets: 0,
};

export interface FinishedStep {
  /** Without those that only wait on a background process. */
  calls: (ToolCall & { result: string; running: boolean })[];
  /** Of the workspace before and after the step, if it could have changed. */
  states: { before: string; after: string } | undefined;
  /** How many items of the plan are done, if the step set the plan. */
  planDone: number | undefined;
}

const short = (text: string): string => hash('sha1', text, 'base64url').slice(0, 8);

/** The same test takes a little more or less time at each run, and its long output gets another id. */
const withoutTimes = (text: string): string =>
  text.replace(/\d[\d.]* ?(ms|s)\b|(?<=duration(_ms)?:? )[\d.]+|\d\d:\d\d:\d\d([.,]\d+)?|output with id="[^"]*"/gi, '');

const fingerprint = ({ calls }: FinishedStep): string =>
  short(JSON.stringify(calls.map((call) => [call.name, call.arguments, withoutTimes(call.result)]).sort()));

function cycleLength(steps: string[]): number | undefined {
  for (let length = 1; length <= LONGEST_CYCLE && length * REPEATS <= steps.length; length++) {
    const laps = steps.slice(-length * REPEATS);
    if (laps.every((step, index) => step === laps[index % length])) return length;
  }
  return undefined;
}

/** Adds a step to the evidence. `stall` says what was seen, if the step completes one. */
export function judge(before: Evidence, step: FinishedStep): { evidence: Evidence; stall?: string } {
  if (step.calls.length === 0) return { evidence: before };
  const evidence = { ...before, planDone: step.planDone ?? before.planDone };
  const print = fingerprint(step);
  evidence.steps = [...before.steps, print].slice(-REMEMBERED);
  evidence.judged = Math.min(before.judged + 1, REMEMBERED);
  evidence.newSteps = before.steps.includes(print) ? 0 : before.newSteps + 1;

  let isNewState = false;
  if (step.states && step.states.before !== step.states.after) {
    const [left, reached] = [short(step.states.before), short(step.states.after)];
    isNewState = !before.states.includes(reached);
    evidence.states = [...new Set([...before.states, left, reached])].slice(-REMEMBERED);
    if (!isNewState) Object.assign(evidence, { returns: before.returns + 1, newSteps: 0 });
  }
  if (evidence.planDone > before.planDone)
    return { evidence: { ...evidence, judged: 0, returns: 0, stalls: 0, resets: 0 } };
  if (evidence.newSteps >= NEW_STEPS_FOR_PROGRESS) Object.assign(evidence, { stalls: 0, resets: 0 });
  // The work has moved on from the state that it kept coming back to.
  if (isNewState && evidence.newSteps >= NEW_STEPS_FOR_PROGRESS) evidence.returns = 0;

  const length = cycleLength(evidence.steps.slice(-evidence.judged));
  const names = [...new Set(step.calls.map(({ name }) => name))].join(', ');
  let stall: string | undefined;
  if (length)
    stall = `${length === 1 ? `the same step (${names})` : `the same ${length} steps`} gave the same results three times`;
  else if (evidence.returns >= REPEATS) stall = 'the workspace came back three times to a state that it was in before';
  return stall
    ? { evidence: { ...evidence, judged: 0, returns: 0, stalls: evidence.stalls + 1 }, stall }
    : { evidence };
}
