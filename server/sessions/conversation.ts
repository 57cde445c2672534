import type { Conversation } from '../agent/loop.ts';
import { checkJsonAnswer, compileSchema } from '../agent/output-schema.ts';
import { openStep } from '../context/open-step.ts';
import { noUsage } from '../contract/common.ts';
import type { Pin } from '../contract/settings.ts';
import type { Accounts } from '../providers/accounts.ts';
import type { Queue } from '../queue/queue.ts';
import type { RunTable } from '../queue/run-table.ts';
import { isReadOnly, runTool } from '../tools/toolbox.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { MessageInput, MessageRun } from './message-run.ts';
import { askModel, type ModelStepParts } from './model-step.ts';
import type { Prefixes } from './prefixes.ts';
import type { Recorder } from './recorder.ts';

export interface ConversationParts extends ModelStepParts {
  accounts: Accounts;
  runs: RunTable;
  queue: Queue;
  prefixes: Prefixes;
}

export interface StartedRun {
  run: MessageRun;
  record: Recorder;
  pin: Pin;
  workspace: Workspace;
  signal: AbortSignal;
}

/** Gives the step loop its session: the log to read and write, the provider, and the workspace. */
export function conversationOf(
  parts: ConversationParts,
  { run, record, pin, workspace, signal }: StartedRun,
): Conversation {
  const { store, accounts, runs, queue, prefixes } = parts;
  // Looked up for each step, so that an edit to the provider's config reaches a run that is under way.
  const provider = () => accounts.provider(run.state.route.provider);
  const prefix = () => prefixes.current(run.sessionId, provider().wire);

  return {
    budget: pin.config.budget,
    signal,
    spent: () => ({ steps: run.state.steps, usage: run.state.usage ?? noUsage }),
    openStep: () => openStep(prefix().recent, run.id),
    askModel: () => askModel(parts, { run, record, provider: provider(), prefix: prefix(), signal }),
    recordResult: (call, result) => record.toolResult(call, result),

    async callTool(call) {
      record.event({ type: 'tool_start', callId: call.id, name: call.name });
      // A call that only reads is simply run again after a crash, so it need not wait for the disk.
      if (!isReadOnly(call.name)) await store.committed();
      record.toolResult(call, await runTool(call, { workspace, signal }));
    },

    takeSteers: () =>
      store.write(() => {
        for (const steer of queue.absorbSteers(run)) {
          const input = runs.takeInput<MessageInput>(steer);
          if (input) record.message(input.message, steer.id);
        }
      }),

    async checkAnswer(answer) {
      const schema = pin.config.output_schema;
      return schema && checkJsonAnswer(answer, await compileSchema(schema, 'output_schema'));
    },

    requestRepair(problem) {
      if (run.state.repaired) return false;
      store.write(() => {
        const text = `Your answer is invalid: ${problem}. Answer again, with only the corrected JSON.`;
        record.event({ type: 'note', topic: 'repair', text });
        record.state({ repaired: true });
      });
      return true;
    },
  };
}
