import { clip } from '../../context/clip.ts';
import { OUTCOME_UNKNOWN } from '../../context/history.ts';
import type { OpenCall, OpenStep } from '../../context/open-step.ts';
import { Room } from '../../context/room.ts';
import type { Need } from '../../contract/approvals.ts';
import { Pending, type ToolContext, ToolError, type ToolResult } from '../../tools/tool.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { type Approvals, type Asker, denial } from '../approvals.ts';
import type { Changes } from '../changes/changes.ts';
import type { Guidance } from '../pin/guidance.ts';
import type { McpDefinitions } from '../pin/mcp-definitions.ts';
import type { Role } from '../role.ts';
import type { Sender } from '../sender.ts';
import { repositoryOf } from '../session-table.ts';
import { requireWorkspace } from '../sessions.ts';
import type { Feed } from '../views/feed.ts';
import type { RunViews } from '../views/run-views.ts';
import type { ActiveRun, ActiveRunParts } from './active-run.ts';
import { recall } from './recall.ts';
import type { RunEnvironments } from './run-environments.ts';
import type { Subagents } from './subagents.ts';

export interface ToolStepParts extends ActiveRunParts {
  home: string;
  toolbox: Toolbox;
  approvals: Approvals;
  changes: Changes;
  environments: RunEnvironments;
  feed: Feed;
  guidance: Guidance;
  mcpDefinitions: McpDefinitions;
  reviewer: Role;
  runViews: RunViews;
  sender: Sender;
  subagents: Subagents;
}

const SHORTEST_RESULT = 1000;
const CUT_TO_FIT = '[Cut here to fit your context. Ask for a smaller part.]';

/** Makes one run's tool calls, and gives each what it needs of the session. */
export class ToolStep {
  private seen: { denyRead: string[]; workspace: Promise<Workspace> } | undefined;

  constructor(
    private readonly parts: ToolStepParts,
    private readonly active: ActiveRun,
  ) {}

  /** Records the call's start and its result. False when it has to wait, having done nothing. */
  async call(call: OpenCall, step: OpenStep): Promise<boolean> {
    const { toolbox, approvals, changes, store } = this.parts;
    const { run, session, record, pin } = this.active;
    // A write would make the folder again, and the work would go on in an empty one.
    if (!session.isReview) requireWorkspace(session);
    const asker = {
      runId: run.id,
      sessionId: session.id,
      callId: call.id,
      step: step.step,
      workspace: repositoryOf(session),
    };
    const isReadOnly = toolbox.isReadOnly(call.name, pin);
    let hasBegun = call.started;
    const start = () => {
      if (!hasBegun) record.event({ type: 'tool_start', callId: call.id, name: call.name });
      hasBegun = true;
    };
    const begin: ToolContext['begin'] = async (reach) => {
      await changes.before(asker, reach, this.active);
      start();
      await store.committed();
    };

    // A call that only reads is simply made again after a crash, so it need not wait for the disk.
    if (isReadOnly) start();
    let result: ToolResult = { text: OUTCOME_UNKNOWN, failed: true };
    try {
      if (isReadOnly || !call.started)
        result = await toolbox.run(call, this.contextOf(asker, await this.workspace(), begin));
    } catch (error) {
      if (error instanceof Pending) return false;
      throw error;
    } finally {
      // Also for a call that was cancelled or cut, so that undo covers what it did.
      const states =
        hasBegun &&
        !isReadOnly &&
        (await changes.after(asker, this.active, result.failed && result.text !== OUTCOME_UNKNOWN));
      if (states)
        record.working({
          workspaceStates: { ...states, before: this.active.working.workspaceStates?.before ?? states.before },
        });
    }
    const room = Math.max(new Room(this.active.prefix).forResults / step.calls.length, SHORTEST_RESULT);
    store.write(() => {
      record.toolResult(call, { ...result, text: clip(result.text, room, CUT_TO_FIT) });
      if (result.ask) approvals.ask(asker, result.ask, true);
    });
    return true;
  }

  private workspace(): Promise<Workspace> {
    const { session, pin, signal } = this.active;
    const denyRead = pin.config.deny_read;
    if (this.seen?.denyRead !== denyRead) {
      const workspace = session.isReview
        ? this.parts.reviewer.workspace(session, pin, signal)
        : Promise.resolve(new Workspace(session.workspace, { denyRead, hidden: [this.parts.home] }));
      this.seen = { denyRead, workspace };
    }
    return this.seen.workspace;
  }

  private contextOf(asker: Asker, workspace: Workspace, begin: ToolContext['begin']): ToolContext {
    const { approvals, environments, feed, guidance, log, mcpDefinitions, sessionTable } = this.parts;
    const { run, session, record, pin, signal } = this.active;
    const hasRule = (need: Need) =>
      approvals.rules(asker.workspace).some(({ kind, rule }) => kind === need.kind && rule === need.rule);
    return {
      ...{ workspace, signal, pin, begin, sessionId: session.id, runId: run.id },
      environment: () => environments.forChild(run.id, pin.config.shell.pass_env),
      mcpServer: (name) => mcpDefinitions.find(session, pin, name),
      isAllowed: (need) =>
        hasRule(need) || approvals.approvedIn(run.id, need.kind).some(({ subject }) => subject === need.subject),
      allowedRules: (kind) =>
        [...approvals.rules(asker.workspace), ...approvals.approvedIn(run.id, kind)].flatMap(
          (each) => (each.kind === kind && each.rule) || [],
        ),
      permit(need) {
        if (hasRule(need)) return;
        const approval = approvals.ask(asker, need);
        if (approval.status === 'denied') throw new ToolError(denial(approval));
        if (approval.status !== 'approved') throw new Pending();
      },
      onOutput: (text) => feed.publish(session.id, { type: 'tool_output', runId: run.id, callId: asker.callId, text }),
      seen: sessionTable.seenFiles(session.id),
      setPlan: (items) => void record.event({ type: 'plan', items }),
      recall: (query) => recall(log, session.id, query, signal),
      readSkill: (name, file) => guidance.readSkill(session.workspace, pin.config, name, file),
      delegate: (task, readOnly) => this.delegate(asker, task, readOnly),
    };
  }

  private delegate({ step, callId }: Asker, task: string, readOnly: boolean): string {
    const { subagents, sender, runViews, store } = this.parts;
    const { run, record, pin } = this.active;
    const { max_depth, max_concurrent } = pin.config.agents;
    const child = subagents.startedBy(run, step, callId);
    if (child?.status === 'done') return runViews.present(child).answer ?? '';
    if (child?.endedAt)
      throw new ToolError(`The sub-agent ${child.error ? `failed: ${child.error.message}` : 'was cancelled.'}`);
    if (subagents.ancestors(run).length >= max_depth)
      throw new ToolError('You may start no sub-agent. Do the task yourself.');
    if (!child && subagents.unfinished(run).length < max_concurrent) {
      store.write(() => {
        const started = sender.delegate(this.active, task, readOnly);
        subagents.link(started, step, callId);
        record.event({ type: 'agent', callId, sessionId: started.sessionId });
        record.state({ delegated: true });
        this.parts.queue.progressed(run.id);
      });
    }
    throw new Pending();
  }
}
