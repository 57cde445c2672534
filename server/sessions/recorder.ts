import { addUsage, noUsage } from '../contract/common.ts';
import type { ToolCall } from '../contract/events.ts';
import type { Pin } from '../contract/settings.ts';
import { wires } from '../providers/wires.ts';
import type { Queue } from '../queue/queue.ts';
import type { EventLog, NewEvent, StoredReply } from '../store/event-log.ts';
import type { Store } from '../store/store.ts';
import type { Message } from './message.ts';
import type { MessageRun, MessageState } from './message-run.ts';
import { changedPrefixKeys } from './pins.ts';
import type { SessionTable } from './session-table.ts';

export interface RecorderParts {
  store: Store;
  log: EventLog;
  queue: Queue;
  sessionTable: SessionTable;
}

/** Writes what happens in one run to its session's log, each event together with the counters that it moves. */
export class Recorder {
  private readonly warnings = new Set<string>();

  constructor(
    private readonly parts: RecorderParts,
    private readonly run: MessageRun,
  ) {}

  event(event: NewEvent, words?: string): number {
    return this.parts.log.append(this.run.sessionId, this.run.id, event, words);
  }

  state(change: Partial<MessageState>, progressed = false): void {
    Object.assign(this.run.state, change);
    this.parts.queue.saveState(this.run, progressed);
  }

  /** Said once a run, though its cause may come back at every step. */
  warning(message: string): void {
    if (this.warnings.has(message)) return;
    this.warnings.add(message);
    this.event({ type: 'warning', message });
  }

  message({ text, images }: Message, steerRunId?: string): void {
    const { log, sessionTable } = this.parts;
    const { sessionId } = this.run;
    const stored = images.map(({ base64, ...image }) => ({
      blob: log.putBlob(sessionId, Buffer.from(base64, 'base64')),
      ...image,
    }));
    this.event(
      { type: 'message', text, ...(stored.length > 0 && { images: stored }), ...(steerRunId && { steerRunId }) },
      text,
    );
    sessionTable.count(sessionId, ({ messages }) => ({ messages: messages + 1 }));
  }

  reply(reply: Omit<StoredReply, 'seq' | 'type' | 'runId' | 'at' | 'step'>): void {
    const { store, sessionTable } = this.parts;
    const { sessionId, state } = this.run;
    store.write(() => {
      const totals = sessionTable.count(sessionId, ({ steps, usage }) => ({
        steps: steps + 1,
        usage: addUsage(usage, reply.usage),
      }));
      const lastReplySeq = this.event(
        { type: 'reply', step: totals.steps, ...reply },
        wires[reply.wire].read(reply.items).text,
      );
      const usage = addUsage(state.usage ?? noUsage, reply.usage);
      this.state({ steps: state.steps + 1, usage, lastReplySeq, attempts: undefined }, true);
    });
  }

  toolResult({ id, name }: ToolCall, { text, failed }: { text: string; failed: boolean }): void {
    this.parts.store.write(() => {
      this.event({ type: 'tool_result', callId: id, name, text, failed });
      this.parts.sessionTable.count(this.run.sessionId, ({ toolCalls }) => {
        // A model can name a tool anything, `constructor` too.
        const before = (Object.hasOwn(toolCalls, name) && toolCalls[name]) || { calls: 0, failed: 0 };
        return {
          toolCalls: { ...toolCalls, [name]: { calls: before.calls + 1, failed: before.failed + Number(failed) } },
        };
      });
      this.state({}, true);
    });
  }

  pinChange(before: Pin, after: Pin): void {
    const { sessionTable } = this.parts;
    const { sessionId, id } = this.run;
    sessionTable.setPin(sessionId, id, after);
    const changed = changedPrefixKeys(before, after);
    if (changed.length === 0) return;
    const isSwitch = changed.includes('model');
    this.event({
      type: 'transition',
      version: 1,
      kind: isSwitch ? 'model_switch' : 'settings_change',
      step: sessionTable.get(sessionId).totals.steps,
      trigger: isSwitch ? `from ${before.config.model} to ${after.config.model}` : `changed ${changed.join(', ')}`,
    });
  }
}
