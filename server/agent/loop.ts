import { OUTCOME_UNKNOWN } from '../context/history.ts';
import type { OpenStep } from '../context/open-step.ts';
import type { ToolCall } from '../contract/events.ts';
import { failure, type Outcome } from '../contract/runs.ts';
import type { Budget } from '../contract/settings.ts';
import { isReadOnly } from '../tools/toolbox.ts';
import { overBudget, type Spent } from './budget.ts';

/** One run's view of its session. Every method that records something writes it to the log. */
export interface Conversation {
  readonly budget: Budget;
  readonly signal: AbortSignal;
  spent(): Spent;
  /** Read from the log each time, which is why resuming needs no code of its own. */
  openStep(): OpenStep | undefined;
  /** Records the model's next reply, or says why there is none. */
  askModel(): Promise<Outcome | undefined>;
  /** Records the call's start, runs it, and records its result. */
  callTool(call: ToolCall): Promise<void>;
  recordResult(call: ToolCall, result: { text: string; failed: boolean }): void;
  takeSteers(): void;
  /** What is wrong with a final answer, if anything. */
  checkAnswer(answer: string): Promise<string | undefined>;
  /** Tells the model what was wrong. False when the run has had its one repair. */
  requestRepair(problem: string): boolean;
}

/** Takes steps until the run ends or has to wait. */
export async function runSteps(conversation: Conversation): Promise<Outcome> {
  // A request that may have been sent is repeated as it was, so only a new step takes in steering.
  for (let isNewStep = false; ; ) {
    conversation.signal.throwIfAborted();
    const step = conversation.openStep();
    let outcome: Outcome | undefined;
    if (!step) {
      outcome = overBudget(conversation.budget, conversation.spent());
      if (!outcome && isNewStep) conversation.takeSteers();
      outcome ??= await conversation.askModel();
    } else if (step.stop !== 'complete') {
      outcome = cutShort[step.stop];
    } else if (step.calls.length > 0) {
      await answerCalls(conversation, step.unanswered);
    } else {
      outcome = await conclude(conversation, step.text);
    }
    if (outcome) return outcome;
    isNewStep = step !== undefined;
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

/** Reading calls that stand together run at once. A call with effects runs alone, and never twice. */
async function answerCalls(conversation: Conversation, calls: OpenStep['unanswered']): Promise<void> {
  const firstWithEffects = calls.findIndex(({ name }) => !isReadOnly(name));
  const together = firstWithEffects < 0 ? calls : calls.slice(0, Math.max(1, firstWithEffects));
  const results = await Promise.allSettled(
    together.map(async (call) =>
      call.started && !isReadOnly(call.name)
        ? conversation.recordResult(call, { text: OUTCOME_UNKNOWN, failed: true })
        : conversation.callTool(call),
    ),
  );
  // Only now, so that no call is left to write to the log after its run has ended.
  for (const result of results) if (result.status === 'rejected') throw result.reason;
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
