import type { Spent } from '../../agent/budget.ts';
import { addUsage, noUsage } from '../../contract/common.ts';
import type { Wait } from '../../contract/runs.ts';
import type { Queue } from '../../queue/queue.ts';
import type { RunTable } from '../../queue/run-table.ts';
import type { Store } from '../../store/store.ts';
import type { MessageRun } from '../message-run.ts';

/** Which runs work for which. A sub-agent's run is an ordinary one, in an ordinary session. */
export class Subagents {
  constructor(private readonly parts: { store: Store; runs: RunTable; queue: Queue }) {}

  link(child: MessageRun, step: number, callId: string): void {
    this.parts.store.run('INSERT INTO subagents VALUES (?, ?, ?, ?)', child.id, child.state.parentRunId, step, callId);
  }

  startedBy(parent: MessageRun, step: number, callId: string): MessageRun | undefined {
    return this.select('parent_run_id = ? AND step = ? AND call_id = ?', parent.id, step, callId)[0];
  }

  unfinished(parent: MessageRun): MessageRun[] {
    return this.childrenOf(parent).filter(({ endedAt }) => endedAt === null);
  }

  /** The run that it works for, that run's, and so on. */
  ancestors({ state }: MessageRun): MessageRun[] {
    const parent = state.parentRunId && (this.parts.runs.find(state.parentRunId) as MessageRun | undefined);
    return parent ? [parent, ...this.ancestors(parent)] : [];
  }

  /** With that of its sub-agents. */
  spentBy(run: MessageRun): Spent {
    return this.childrenOf(run)
      .map((child) => this.spentBy(child))
      .reduce((sum, { steps, usage }) => ({ steps: sum.steps + steps, usage: addUsage(sum.usage, usage) }), {
        steps: run.state.steps ?? 0,
        usage: run.state.usage ?? noUsage,
      });
  }

  /** Whoever waits for the parent must hear when one of its sub-agents needs them. */
  waitOf(parent: MessageRun): Wait {
    const children = this.unfinished(parent);
    const needy = children.find(({ wait }) => wait?.hint)?.wait;
    if (needy) return { ...needy, reason: 'agents', message: `For a sub-agent: ${needy.message}` };
    return {
      reason: 'agents',
      message: `Waiting for ${children.length === 1 ? 'a sub-agent' : `${children.length} sub-agents`}.`,
    };
  }

  /** Wakes a waiting run whose sub-agents are no longer as its wait describes them. */
  reconsider(runId: string): void {
    const run = this.parts.runs.find(runId) as MessageRun | undefined;
    if (run?.wait?.reason !== 'agents') return;
    const { message, hint } = this.waitOf(run);
    if (message !== run.wait.message || hint !== run.wait.hint || this.unfinished(run).length === 0)
      this.parts.queue.nudge(run.id);
  }

  private childrenOf(run: MessageRun): MessageRun[] {
    return run.state.delegated ? this.select('parent_run_id = ?', run.id) : [];
  }

  private select(where: string, ...parameters: unknown[]): MessageRun[] {
    const rows = this.parts.store.all<{ id: string }>(
      `SELECT run_id AS id FROM subagents WHERE ${where}`,
      ...parameters,
    );
    return rows.flatMap(({ id }) => (this.parts.runs.find(id) as MessageRun | undefined) ?? []);
  }
}
