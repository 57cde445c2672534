import type { OpenCall, OpenStep } from '../context/open-step.ts';
import { type Ending, failure, type Outcome } from '../contract/runs.ts';

/** One run's view of its session. Every method that records something writes it to the log. */
export interface Conversation {
  readonly signal: AbortSignal;
  /** Read from the log each time, which is why resuming needs no code of its own. */
  openStep(): OpenStep | undefined;
  /** What the run has to wait for: a person's answer, or its sub-agents. */
  blocked(): Outcome | undefined;
  overBudget(): Ending | undefined;
  /** Adds what the model must be told, and steering. Ends a run that is stuck. */
  prepareStep(): Promise<Outcome | undefined>;
  /** Records the model's next reply, or first makes room for it, or says why there is none. */
  askModel(): Promise<Outcome | undefined>;
  isReadOnly(call: OpenCall): boolean;
  /** Records the call's start and its result. False when it has to wait. */
  callTool(call: OpenCall, step: OpenStep): Promise<boolean>;
  /** What is wrong with a final answer, if anything. */
  checkAnswer(answer: string): Promise<string | undefined>;
  /** Tells the model what was wrong. False when the run has had its one repair. */
  requestRepair(problem: string): boolean;
}

/** Takes steps until the run ends or has to wait. */
export async function runSteps(conversation: Conversation): Promise<Outcome> {
  for (;;) {
    conversation.signal.throwIfAborted();
    const step = conversation.openStep();
    let outcome: Outcome | undefined;
    if (!step) {
      outcome = conversation.overBudget() ?? conversation.blocked();
      outcome ??= await conversation.prepareStep();
      outcome ??= await conversation.askModel();
    } else if (step.stop !== 'complete') {
      outcome = cutShort[step.stop];
    } else if (step.calls.length > 0) {
      outcome = await answerCalls(conversation, step);
    } else {
      outcome = await conclude(conversation, step.text);
    }
    if (outcome) return outcome;
  }
}

const cutShort = {
  length: failure(
    'output_limit',
    'The reply was cut off at the output limit.',
    'Ask the model to go on, or raise the limit with -c max_output_tokens=VALUE.',
  ),
  refused: failure('refused', 'The model declined to answer.', 'Reword the request, or try another model.'),
};

/** Reading calls that stand together run at once. A call with effects runs alone. */
async function answerCalls(conversation: Conversation, step: OpenStep): Promise<Outcome | undefined> {
  const calls = step.unanswered;
  const firstWithEffects = calls.findIndex((call) => !conversation.isReadOnly(call));
  const together = firstWithEffects < 0 ? calls : calls.slice(0, Math.max(1, firstWithEffects));
  const results = await Promise.allSettled(together.map((call) => conversation.callTool(call, step)));
  let allAnswered = true;
  // Only now, so that no call is left to write to the log after its run has ended.
  for (const result of results) {
    if (result.status === 'rejected') throw result.reason;
    allAnswered &&= result.value;
  }
  return allAnswered ? undefined : conversation.blocked();
}

async function conclude(conversation: Conversation, answer: string): Promise<Outcome | undefined> {
  const problem = await conversation.checkAnswer(answer);
  if (problem === undefined) return { status: 'done' };
  if (conversation.requestRepair(problem)) return undefined;
  return failure(
    'invalid_answer',
    `The answer is still invalid after one repair: ${problem}.`,
    'Try a stronger model, or a simpler schema.',
  );
}
