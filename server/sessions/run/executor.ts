import { budgetSpent } from '../../agent/budget.ts';
import { runSteps } from '../../agent/loop.ts';
import type { UserConfigFile } from '../../config/user-config.ts';
import type { Outcome, Wait } from '../../contract/runs.ts';
import { toMilliseconds } from '../../contract/settings.ts';
import { splitModel } from '../../providers/endpoint.ts';
import type { Executor } from '../../queue/queue.ts';
import type { Chore, MessageInput, MessageRun } from '../message-run.ts';
import { applyOverride } from '../pin/pins.ts';
import { requireWorkspace } from '../sessions.ts';
import { ActiveRun } from './active-run.ts';
import { type ConversationParts, SessionConversation } from './conversation.ts';
import { Recorder } from './recorder.ts';
import { BY_HAND } from './segments.ts';

export interface ExecutorParts extends ConversationParts {
  config: UserConfigFile;
}

/** The nearest of a run's limits on time. Its sub-agents' time counts; other waiting does not. */
function timeLimitOf({ run, pin, working }: ActiveRun): { key: string; timeout: string; leftMs: number } | undefined {
  const limits = [
    ['budget.timeout', pin.config.budget.timeout, working.waitedMs ?? 0],
    ['agents.timeout', run.state.parentRunId && pin.config.agents.timeout, 0],
  ] as const;
  return limits
    .flatMap(([key, timeout, waitedMs]) =>
      timeout
        ? { key, timeout, leftMs: Math.max(0, Math.ceil(toMilliseconds(timeout) - waitedMs - run.activeMs)) }
        : [],
    )
    .sort((a, b) => a.leftMs - b.leftMs)[0];
}

/** Executes the runs of sessions. */
export class MessageExecutor implements Executor {
  constructor(private readonly parts: ExecutorParts) {}

  async execute(run: MessageRun, cancelled: AbortSignal): Promise<Outcome> {
    const { config } = this.parts;
    const problem = config.problem();
    if (problem && !config.latestValid()) {
      return {
        status: 'waiting',
        wait: { reason: 'config', message: problem.message, hint: 'Correct it, and the run goes on.' },
      };
    }
    const active = new ActiveRun(this.parts, run, cancelled);
    const conversation = new SessionConversation(this.parts, active);
    if (run.state.startSeq === undefined) await this.start(active, conversation);
    if (problem) active.record.warning(`${problem.message} The last valid config stays in use.`);
    const { waitingSince, waitedMs = 0 } = active.working;
    if (waitingSince)
      active.record.working({ waitingSince: undefined, waitedMs: waitedMs + Math.max(0, Date.now() - waitingSince) });
    if (run.state.chore) return this.perform(run.state.chore, active, conversation);
    if (!active.session.isReview) requireWorkspace(active.session);

    const limit = timeLimitOf(active);
    const late = limit && AbortSignal.timeout(limit.leftMs);
    if (limit?.leftMs === 0) return budgetSpent(limit.key, limit.timeout);
    if (late) active.signal = AbortSignal.any([cancelled, late]);
    try {
      return await runSteps(conversation);
    } catch (error) {
      if (limit && late?.aborted && !cancelled.aborted) return budgetSpent(limit.key, limit.timeout);
      throw error;
    }
  }

  settled(run: MessageRun, outcome: Outcome): void {
    const { store, queue, sessionTable, runKeys, environments, approvals, subagents, reviewer } = this.parts;
    const session = sessionTable.get(run.sessionId);
    const record = new Recorder(this.parts, run, session);
    if (outcome.status === 'waiting') {
      record.event({ type: 'waiting', ...outcome.wait });
      const isForWork = outcome.wait.reason === 'agents' && !outcome.wait.hint;
      if (isForWork && this.parts.pins.read(session.pinHash).config.budget.timeout)
        record.working({ waitingSince: Date.now() });
      store.afterCommit(() => this.wakeIfOvertaken(run, outcome.wait));
      return;
    }
    store.afterCommit(() => runKeys.forget(run.id));
    environments.forget(run.id);
    if (run.hostId) return;
    approvals.withdraw(run.id);
    for (const child of subagents.unfinished(run)) queue.cancel(child);
    record.state({ working: undefined });
    record.event({ type: 'run_end', ...outcome });
    sessionTable.count(run.sessionId, ({ durationMs }) => ({ durationMs: durationMs + run.activeMs }));
    if (session.isReview && run.number === 1) reviewer.ended(run, outcome);
  }

  /** What the run set out to wait for may have come while it was still winding down. */
  private wakeIfOvertaken(run: MessageRun, { reason }: Wait): void {
    const { approvals, subagents, queue } = this.parts;
    if (reason === 'agents') subagents.reconsider(run.id);
    if (reason === 'approval' && !approvals.pendingOf(run.id)) queue.nudge(run.id);
  }

  /** Moves the run's input to the log, behind what the model has to be told. */
  private async start(active: ActiveRun, conversation: SessionConversation): Promise<void> {
    const { store, runs, accounts, sessionTable } = this.parts;
    const { run, record } = active;
    const { message, override, notes = [] } = runs.readInput<MessageInput>(run);
    // Each of these is the same when it is done again, should a crash come before the write below.
    store.write(() => {
      if (override) active.repin(applyOverride(active.pin, override));
      conversation.tighten();
      // They differ when the run was accepted behind a model switch that was then cancelled.
      const { provider } = splitModel(active.pin.config.model);
      if (provider !== run.state.route.provider) record.state({ route: accounts.route(provider) });
    });
    const facts = message ? await conversation.untoldFacts() : [];
    store.write(() => {
      runs.dropInput(run);
      const startSeq = record.event({ type: 'run_start', number: run.number });
      if (message) {
        record.notes([...facts, ...sessionTable.takeHeldNotes(run.sessionId), ...notes]);
        record.message(message);
      }
      record.state({
        startSeq,
        working: { ...active.working, preparedSeq: 0 },
        ...(active.pin.config.output_schema && { answersInJson: true }),
      });
    });
  }

  private async perform(chore: Chore, active: ActiveRun, { compactor }: SessionConversation): Promise<Outcome> {
    const { run, signal } = active;
    // Its transition is all that it leaves behind, so a crash cannot make it happen twice.
    const isDone = () =>
      this.parts.log
        .latest(run.sessionId, 'transition')
        .some(({ seq, trigger }) => seq > (run.state.startSeq ?? 0) && trigger === BY_HAND);
    while (!isDone()) {
      signal.throwIfAborted();
      if (chore.kind === 'reset') await compactor.reset('manual_reset', BY_HAND, 0);
      if (chore.kind === 'exclude') compactor.exclude(chore.seq);
      const outcome = chore.kind === 'compact' && (await compactor.compact(BY_HAND, chore.focus));
      if (outcome) return outcome;
    }
    return { status: 'done' };
  }
}
