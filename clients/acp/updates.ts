import type * as acp from '@agentclientprotocol/sdk';
import { CurrentRun } from '../sdk/current-run.ts';
import type { Approval, Delta, SessionEventOf, StreamEvent } from '../sdk/index.ts';
import { type Addition, ShownText } from '../sdk/shown-text.ts';
import { describeCall, describeEdit, verbatim } from './tool-calls.ts';

/** Each update replaces a call's content, so only the end of a running command's output is sent. */
const LIVE_OUTPUT_LENGTH = 4_000;
const CHUNKS = { text: 'agent_message_chunk', reasoning: 'agent_thought_chunk' } as const;

interface OpenCall {
  shown: acp.ToolCall;
  output: string;
  /** The session of the sub-agent that it started. */
  agentId?: string;
}

const chunk = (channel: Delta['channel'], text: string): acp.SessionUpdate[] =>
  text ? [{ sessionUpdate: CHUNKS[channel], content: { type: 'text', text } }] : [];

const quote = (text: string) => chunk('text', `\n\n> ${text.replace(/\s+/g, ' ')}\n\n`);

function chunksOf(channel: Delta['channel'], { text, startsOver }: Addition): acp.SessionUpdate[] {
  if (!startsOver) return chunk(channel, text);
  return [...(channel === 'text' ? quote('The reply starts over.') : chunk(channel, '\n\n')), ...chunk(channel, text)];
}

/** Turns a session's events, stored or live, into what an editor shows. */
export class Updates {
  private readonly calls = new Map<string, OpenCall>();
  private readonly sent = { text: new ShownText(), reasoning: new ShownText() };
  private readonly run = new CurrentRun();

  constructor(private readonly workspace: string) {}

  of(event: StreamEvent): acp.SessionUpdate[] {
    if (!this.run.admit(event)) return [];
    switch (event.type) {
      case 'delta':
        return chunksOf(event.channel, this.sent[event.channel].add(event.offset, event.text));
      case 'reply':
        return event.purpose ? [] : this.reply(event);
      case 'tool_start':
        return this.update(event.callId, () => ({ status: 'in_progress' }));
      case 'tool_output':
        return this.update(event.callId, (call) => {
          call.output = (call.output + event.text).slice(-LIVE_OUTPUT_LENGTH).toWellFormed();
          return { content: [verbatim(call.output)] };
        });
      case 'agent':
        return this.update(event.callId, (call) => {
          call.agentId = event.sessionId;
          return { status: 'in_progress' };
        });
      case 'tool_result':
        return this.result(event);
      case 'plan': {
        const entries = event.items.map(({ text, status }): acp.PlanEntry => {
          return { content: text, priority: 'medium', status: status === 'done' ? 'completed' : status };
        });
        return [{ sessionUpdate: 'plan', entries }];
      }
      case 'transition':
        return /compaction|reset/.test(event.kind)
          ? this.remark(`Context ${event.kind.replace('_', ' ')}: ${event.trigger}`)
          : [];
      case 'warning':
        return this.remark(event.message);
      case 'waiting':
        return event.reason === 'retry' ? this.remark(`${event.message} Trying again.`) : [];
      case 'connection':
        return event.state === 'stopped' ? this.remark('The daemon was stopped. `spool daemon start` carries on.') : [];
      case 'run_end':
        return this.runEnd();
      default:
        return [];
    }
  }

  /** Spool's own words. A reply that they cut into is sent again from its start. */
  remark(text: string): acp.SessionUpdate[] {
    this.sent.text.clear();
    return quote(text);
  }

  /** The call that an approval holds up: its own, or the one that started the sub-agent that asks. */
  callOf({ sessionId, callId }: Approval, ownSessionId: string): acp.ToolCall | undefined {
    if (sessionId === ownSessionId) return this.calls.get(callId)?.shown;
    const agents = [...this.calls.values()].filter(({ agentId }) => agentId);
    return (agents.find(({ agentId }) => agentId === sessionId) ?? agents[0])?.shown;
  }

  private reply({ seq, text, reasoning, calls }: SessionEventOf<'reply'>): acp.SessionUpdate[] {
    const thought = this.sent.reasoning.finish(reasoning);
    // Thoughts that were streamed are not worth repeating for a difference in layout.
    const updates = thought.startsOver || !this.sent.text.isEmpty ? [] : chunk('reasoning', thought.text);
    updates.push(...chunksOf('text', this.sent.text.finish(text)));
    for (const call of calls) {
      // Some providers use an id again in a later step.
      const shown = describeCall(`${seq}-${call.id}`, call, this.workspace);
      this.calls.set(call.id, { shown, output: '' });
      updates.push({ sessionUpdate: 'tool_call', ...shown });
    }
    return updates;
  }

  private result({
    callId,
    text,
    failed,
    edit,
  }: Pick<SessionEventOf<'tool_result'>, 'callId' | 'text' | 'failed' | 'edit'>) {
    const updates = this.update(callId, ({ shown: { title, kind, content } }) => ({
      // A permission request may have replaced these two.
      title,
      kind,
      status: failed ? 'failed' : 'completed',
      ...(edit ? { content, ...describeEdit(edit, this.workspace) } : { content: [verbatim(text)] }),
    }));
    this.calls.delete(callId);
    return updates;
  }

  private runEnd(): acp.SessionUpdate[] {
    for (const channel of Object.values(this.sent)) channel.clear();
    return [...this.calls.keys()].flatMap((callId) =>
      this.result({ callId, text: 'The run ended first.', failed: true }),
    );
  }

  private update(
    callId: string,
    change: (call: OpenCall) => Omit<acp.ToolCallUpdate, 'toolCallId'>,
  ): acp.SessionUpdate[] {
    const call = this.calls.get(callId);
    return call ? [{ sessionUpdate: 'tool_call_update', toolCallId: call.shown.toolCallId, ...change(call) }] : [];
  }
}
