import { isDeepStrictEqual } from 'node:util';
import { budgetSpent } from '../agent/budget.ts';
import { runSteps } from '../agent/loop.ts';
import type { UserConfigFile } from '../config/user-config.ts';
import type { Outcome } from '../contract/runs.ts';
import { type Pin, toMilliseconds } from '../contract/settings.ts';
import { splitModel } from '../providers/endpoint.ts';
import type { Executor } from '../queue/queue.ts';
import { Workspace } from '../workspace/workspace.ts';
import { type ConversationParts, conversationOf } from './conversation.ts';
import type { MessageInput, MessageRun } from './message-run.ts';
import { applyOverride, type Pins } from './pins.ts';
import { Recorder, type RecorderParts } from './recorder.ts';
import { requireWorkspace } from './sessions.ts';

export interface ExecutorParts extends ConversationParts, RecorderParts {
  home: string;
  config: UserConfigFile;
  pins: Pins;
}

/** Executes the runs that answer a message. */
export class MessageExecutor implements Executor {
  constructor(private readonly parts: ExecutorParts) {}

  async execute(run: MessageRun, cancelled: AbortSignal): Promise<Outcome> {
    const { home, store, config, sessionTable } = this.parts;
    const problem = config.problem();
    if (problem && !config.latestValid()) {
      return {
        status: 'waiting',
        wait: { reason: 'config', message: problem.message, hint: 'Correct it, and the run goes on.' },
      };
    }
    const record = new Recorder(this.parts, run);
    const pin = store.write(() => this.start(run, record));
    if (problem) record.warning(`${problem.message} The last valid config stays in use.`);
    const session = sessionTable.get(run.sessionId);
    requireWorkspace(session);
    const workspace = new Workspace(session.workspace, { denyRead: pin.config.deny_read, hidden: [home] });

    const { timeout } = pin.config.budget;
    const late = timeout
      ? AbortSignal.timeout(Math.max(0, Math.ceil(toMilliseconds(timeout) - run.activeMs)))
      : undefined;
    const signal = late ? AbortSignal.any([cancelled, late]) : cancelled;
    try {
      return await runSteps(conversationOf(this.parts, { run, record, pin, workspace, signal }));
    } catch (error) {
      if (late?.aborted && !cancelled.aborted) return budgetSpent('timeout', timeout);
      throw error;
    }
  }

  settled(run: MessageRun, outcome: Outcome): void {
    const record = new Recorder(this.parts, run);
    if (outcome.status === 'waiting') {
      record.event({ type: 'waiting', ...outcome.wait });
      return;
    }
    this.parts.store.afterCommit(() => this.parts.runKeys.forget(run.id));
    if (run.hostId) return;
    record.event({ type: 'run_end', ...outcome });
    this.parts.sessionTable.count(run.sessionId, ({ durationMs }) => ({ durationMs: durationMs + run.activeMs }));
  }

  /** Moves the run's input to the log, unless an earlier start did. Returns the pin that it runs with. */
  private start(run: MessageRun, record: Recorder): Pin {
    const { runs, sessionTable, pins } = this.parts;
    const before = pins.read(sessionTable.get(run.sessionId).pinHash);
    const input = runs.takeInput<MessageInput>(run);
    if (!input) return before;
    const pin = input.override ? applyOverride(before, input.override) : before;
    record.event({ type: 'run_start', number: run.number });
    if (pin !== before && !isDeepStrictEqual(pin, before)) record.pinChange(before, pin);
    record.message(input.message);
    if (pin.config.output_schema) record.state({ answersInJson: true });
    this.reroute(run, record, splitModel(pin.config.model).provider);
    return pin;
  }

  /** The run was accepted behind a model switch that was then cancelled. */
  private reroute(run: MessageRun, record: Recorder, providerName: string): void {
    if (providerName === run.state.route.provider) return;
    record.state({ route: this.parts.accounts.route(providerName) });
  }
}
