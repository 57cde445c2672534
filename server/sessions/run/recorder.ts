import { isDeepStrictEqual } from 'node:util';
import { addUsage, noUsage } from '../../contract/common.ts';
import type { ToolCall } from '../../contract/events.ts';
import type { Pin } from '../../contract/settings.ts';
import type { Queue } from '../../queue/queue.ts';
import type { RunTable } from '../../queue/run-table.ts';
import type { EventLog, NewEvent, StoredReply } from '../../store/event-log.ts';
import type { Store } from '../../store/store.ts';
import type { ToolResult } from '../../tools/tool.ts';
import type { Message, Note } from '../message.ts';
import type { MessageRun, MessageState, WorkingState } from '../message-run.ts';
import { changedPrefixKeys } from '../pin/pins.ts';
import { lastStepOf, type SessionRecord, type SessionTable } from '../session-table.ts';
import { type NewManifest, nextManifest } from './segments.ts';

export interface RepinParts {
  store: Store;
  log: EventLog;
  sessionTable: SessionTable;
}

export interface RecorderParts extends RepinParts {
  runs: RunTable;
  queue: Queue;
}

/** A held note with this topic is for the person who sends the next message, not for the model. */
export const WARNING = 'warning';

export type NewReply = Omit<StoredReply, 'seq' | 'type' | 'runId' | 'at' | 'step'>;

function recordTransition(
  { log, sessionTable }: RepinParts,
  sessionId: string,
  runId: string | null,
  given: NewManifest,
): void {
  const manifest = nextManifest(log, sessionId, lastStepOf(sessionTable.get(sessionId).totals), given);
  log.append(sessionId, runId, { type: 'transition', ...manifest });
}

/** Records a change of pin, with a transition if the provider binds what changed to the prefix. */
export function repin(parts: RepinParts, sessionId: string, runId: string | null, before: Pin, after: Pin): void {
  if (before === after || isDeepStrictEqual(before, after)) return;
  parts.store.write(() => {
    const changed = changedPrefixKeys(before, after);
    const isSwitch = changed.includes('model');
    // First, or a fork between the two events would send the old segment's reasoning with the new pin.
    if (changed.length > 0) {
      recordTransition(parts, sessionId, runId, {
        ...(isSwitch && { density: undefined }),
        kind: isSwitch ? 'model_switch' : 'settings_change',
        trigger: isSwitch ? `from ${before.config.model} to ${after.config.model}` : `changed ${changed.join(', ')}`,
      });
    }
    parts.sessionTable.setPin(sessionId, runId, after);
  });
}

/** Writes what happens in one run to its session's log, each event together with the counters that it moves. */
export class Recorder {
  private readonly warnings = new Set<string>();

  constructor(
    private readonly parts: RecorderParts,
    private readonly run: MessageRun,
    private readonly session: Pick<SessionRecord, 'parentId' | 'isReview'>,
  ) {}

  event(event: NewEvent): number {
    return this.parts.log.append(this.run.sessionId, this.run.id, event);
  }

  state(change: Partial<MessageState>): void {
    Object.assign(this.run.state, change);
    this.parts.runs.saveState(this.run);
  }

  working(change: WorkingState): void {
    this.state({ working: { ...this.run.state.working, ...change } });
  }

  notes(notes: Note[]): void {
    for (const note of notes) {
      if (note.topic === WARNING) this.warning(note.text);
      else this.event({ type: 'note', ...note });
    }
  }

  /** Said once a run, though its cause may come back at every step. */
  warning(message: string): void {
    if (this.warnings.has(message)) return;
    this.warnings.add(message);
    this.event({ type: 'warning', message });
  }

  transition(manifest: NewManifest): void {
    recordTransition(this.parts, this.run.sessionId, this.run.id, manifest);
  }

  repin(before: Pin, after: Pin): void {
    repin(this.parts, this.run.sessionId, this.run.id, before, after);
  }

  message({ text, images, from }: Message, steerRunId?: string): void {
    const { log, sessionTable } = this.parts;
    const { sessionId } = this.run;
    const stored = images.map(({ base64, ...image }) => ({
      blob: log.putBlob(sessionId, Buffer.from(base64, 'base64')),
      ...image,
    }));
    const { messages } = sessionTable.count(sessionId, ({ messages }) => ({ messages: messages + 1 }));
    const followUp = this.session.isReview && !from ? messages - 1 : undefined;
    this.event({ type: 'message', text, ...(stored.length > 0 && { images: stored }), steerRunId, from, followUp });
  }

  reply(reply: NewReply): void {
    const { store, sessionTable } = this.parts;
    const { sessionId, state } = this.run;
    store.write(() => {
      const totals = sessionTable.count(sessionId, ({ steps, usage }) => ({
        steps: steps + 1,
        usage: addUsage(usage, reply.usage),
      }));
      // What a sub-agent spends is spent by those above it too.
      for (let id = this.session.parentId; id; id = sessionTable.get(id).parentId) {
        sessionTable.count(id, ({ usage }) => ({ usage: addUsage(usage, reply.usage) }));
      }
      const seq = this.event({ type: 'reply', step: lastStepOf(totals), ...reply });
      const { attempts, overflow, emptySummaries, summaryOverflows, density, ...lasting } = state.working ?? {};
      this.state({
        steps: state.steps + 1,
        usage: addUsage(state.usage ?? noUsage, reply.usage),
        // A summary is on the way to a step's reply, unless it is what the run is for.
        ...((!reply.purpose || state.chore) && { lastReplySeq: seq }),
        working: reply.purpose ? { ...state.working, attempts: undefined } : lasting,
      });
      this.parts.queue.progressed(this.run.id);
    });
  }

  toolResult({ id, name }: ToolCall, { text, failed, edit, running }: ToolResult): void {
    this.parts.store.write(() => {
      this.event({ type: 'tool_result', callId: id, name, text, failed, edit, running });
      this.parts.sessionTable.count(this.run.sessionId, ({ toolCalls }) => {
        // A model can name a tool anything, `constructor` too.
        const before = (Object.hasOwn(toolCalls, name) && toolCalls[name]) || { calls: 0, failed: 0 };
        return {
          toolCalls: { ...toolCalls, [name]: { calls: before.calls + 1, failed: before.failed + Number(failed) } },
        };
      });
      this.parts.queue.progressed(this.run.id);
    });
  }
}
