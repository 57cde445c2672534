import type { ReplyContent, Stop, ToolCall } from '../contract/events.ts';
import { contentOf } from '../providers/wires.ts';
import type { StoredEvent } from '../store/event-log.ts';

export type OpenCall = ToolCall & { started: boolean };

/** A reply that the run has yet to act on. */
export interface OpenStep extends ReplyContent {
  step: number;
  stop: Stop;
  unanswered: OpenCall[];
}

/** Undefined when it is the model's turn. `recent` starts at the session's latest reply. */
export function openStep(recent: readonly StoredEvent[], runId: string): OpenStep | undefined {
  const [reply] = recent;
  if (reply?.type !== 'reply' || reply.runId !== runId) return undefined;
  const content = contentOf(reply);
  const has = (type: 'tool_start' | 'tool_result', id: string) =>
    recent.some((event) => event.type === type && event.callId === id);
  const unanswered = content.calls
    .filter(({ id }) => !has('tool_result', id))
    .map((call) => ({ ...call, started: has('tool_start', call.id) }));
  const responded = content.calls.length > 0 ? unanswered.length === 0 : recent.some(({ type }) => type === 'note');
  return responded ? undefined : { ...content, step: reply.step, stop: reply.stop, unanswered };
}
