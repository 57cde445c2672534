import { overBudget } from '../../agent/budget.ts';
import type { Conversation } from '../../agent/loop.ts';
import { checkJsonAnswer, compileSchema } from '../../agent/output-schema.ts';
import type { Trust } from '../../config/trust.ts';
import { type OpenCall, type OpenStep, openStep } from '../../context/open-step.ts';
import type { Ending, Outcome } from '../../contract/runs.ts';
import { waitFor } from '../approvals.ts';
import type { MessageInput } from '../message-run.ts';
import type { ConfigSource } from '../pin/config-layers.ts';
import { tighten } from '../pin/tighten.ts';
import { repositoryOf } from '../session-table.ts';
import type { ActiveRun } from './active-run.ts';
import { Compactor, type CompactorParts } from './compactor.ts';
import { type Fact, untoldFacts } from './facts.ts';
import { attempt } from './model-step.ts';
import { repair } from './remedies.ts';
import { watchForStall } from './stall-watch.ts';
import { ToolStep, type ToolStepParts } from './tool-step.ts';

export interface ConversationParts extends ToolStepParts, CompactorParts {
  configs: ConfigSource;
  trust: Trust;
}

/** Gives the step loop its session: the log to read and write, the provider, and the tools. */
export class SessionConversation implements Conversation {
  readonly compactor: Compactor;
  private readonly tools: ToolStep;

  constructor(
    private readonly parts: ConversationParts,
    private readonly active: ActiveRun,
  ) {
    this.compactor = new Compactor(parts, active);
    this.tools = new ToolStep(parts, active);
  }

  get signal(): AbortSignal {
    return this.active.signal;
  }

  openStep(): OpenStep | undefined {
    return openStep(this.active.prefix.recent, this.active.run.id);
  }

  isReadOnly({ name }: OpenCall): boolean {
    return this.parts.toolbox.isReadOnly(name, this.active.pin);
  }

  callTool(call: OpenCall, step: OpenStep): Promise<boolean> {
    if (!this.isReadOnly(call)) this.tighten();
    return this.tools.call(call, step);
  }

  blocked(): Outcome | undefined {
    const { approvals, subagents } = this.parts;
    const { run } = this.active;
    const approval = approvals.pendingOf(run.id);
    if (approval) return { status: 'waiting', wait: waitFor(approval) };
    return subagents.unfinished(run).length > 0 ? { status: 'waiting', wait: subagents.waitOf(run) } : undefined;
  }

  overBudget(): Ending | undefined {
    const { subagents } = this.parts;
    const { run, pin } = this.active;
    // Sub-agents spend the budget of the run that a person started.
    const spent = subagents.spentBy(subagents.ancestors(run).at(-1) ?? run);
    return overBudget(pin.config.budget, spent);
  }

  /** A request that may have been sent is repeated as it was, so each step is prepared once. */
  async prepareStep(): Promise<Outcome | undefined> {
    const { active, parts } = this;
    const { run, record, working } = active;
    const lastReplySeq = run.state.lastReplySeq ?? 0;
    if (working.preparedSeq === lastReplySeq) return undefined;
    this.tighten();
    const facts = await this.untoldFacts();
    return parts.store.write(() => {
      // After a transition the step has been judged already.
      const stuck = working.preparedSeq === undefined ? undefined : watchForStall(active);
      if (stuck) return stuck;
      record.notes([...facts, ...parts.sessionTable.takeHeldNotes(run.sessionId)]);
      for (const steer of parts.queue.absorbSteers(run)) {
        const { message, notes = [] } = parts.runs.readInput<MessageInput>(steer);
        parts.runs.dropInput(steer);
        record.notes(notes);
        if (message) record.message(message, steer.id);
        // A person has stepped in, which is as good as progress.
        record.working({ evidence: undefined, resetFor: undefined });
      }
      record.working({ preparedSeq: lastReplySeq });
      return undefined;
    });
  }

  async askModel(): Promise<Outcome | undefined> {
    const { active, parts, compactor } = this;
    const refusal = active.isReview && (await parts.reviewer.admit(active, active.prefix.request().length));
    if (refusal) return refusal;
    const { resetFor, evidence } = active.working;
    if (resetFor) return void (await compactor.reset('stall_reset', resetFor, evidence?.stalls ?? 0));
    const tooFull = compactor.due();
    if (tooFull) return compactor.makeRoom(tooFull);
    const result = await attempt(parts, active, {
      body: active.prefix.request(),
      remedy: (error) =>
        repair(parts.prefixes, active, error) || (error.code === 'context_overflow' && compactor.onOverflow(error)),
    });
    return !result || 'status' in result ? result : void active.record.reply(result);
  }

  async checkAnswer(answer: string): Promise<string | undefined> {
    const { isReview, run, pin } = this.active;
    if (isReview) return this.parts.reviewer.checkAnswer(run, answer);
    const schema = pin.config.output_schema;
    return schema && checkJsonAnswer(answer, await compileSchema(schema, 'output_schema'));
  }

  requestRepair(problem: string): boolean {
    const { working, record } = this.active;
    if (working.repaired) return false;
    this.parts.store.write(() => {
      record.notes([
        { topic: 'repair', text: `Your answer is invalid: ${problem}. Answer again, with only the corrected JSON.` },
      ]);
      record.working({ repaired: true });
    });
    return true;
  }

  /** A reviewer is told nothing that its verdict's key does not cover. */
  async untoldFacts(): Promise<Fact[]> {
    const { session, pin, prefix, record } = this.active;
    if (session.isReview) return [];
    return untoldFacts(this.parts.guidance, session, pin.config, prefix, (problem) => record.warning(problem));
  }

  tighten(): void {
    const { session, pin, record } = this.active;
    if (session.isReview) return;
    const { configs, trust } = this.parts;
    const tighter = tighten(pin, configs.latestValid(session.workspace), (id) =>
      trust.has(repositoryOf(session), { id }),
    );
    if (tighter === pin) return;
    this.active.repin(tighter);
    record.warning('Your config or your trust allows less than it did, so this session now does too.');
  }
}
