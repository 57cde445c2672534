import type { WireName } from '../contract/settings.ts';
import type { AnsweredCall, ModelTurn, Turn, UserPart } from '../providers/wire.ts';
import { wires } from '../providers/wires.ts';
import type { EventOf, StoredEvent, StoredReply } from '../store/event-log.ts';

// These texts stand in stored sessions' prefixes. Changing one breaks their caches and their reasoning.
const NO_REPLY = '(This turn ended without a reply.)';
const NOT_RUN = 'This call was not run: the turn ended first.';
const NO_OUTPUT = '(no output)';
export const OUTCOME_UNKNOWN =
  'This call was started and then cut off. Its effects are unknown: check them before you try it again.';

export interface HistoryView {
  wire: WireName;
  /** The transition that began the segment. Reasoning from before it was bound to another prefix. */
  boundarySeq: number;
  blob(hash: string): Buffer;
}

const isBlank = (text: string): boolean => !/\S/.test(text);

const textParts = (text: string): UserPart[] => (isBlank(text) ? [] : [{ type: 'text', text }]);

function messageParts({ text, images = [] }: EventOf<'message'>, view: HistoryView): UserPart[] {
  const parts: UserPart[] = [];
  let from = 0;
  for (const { blob, mediaType, offset } of images) {
    parts.push(...textParts(text.slice(from, offset)), {
      type: 'image',
      mediaType,
      base64: view.blob(blob).toString('base64'),
    });
    from = offset;
  }
  return [...parts, ...textParts(text.slice(from))];
}

/** The turn, and its calls by the ids that the log's tool events use. */
function modelTurn(reply: StoredReply, view: HistoryView): [ModelTurn, Map<string, AnsweredCall>] {
  const content = wires[reply.wire].read(reply.items);
  const text = isBlank(content.text) ? '' : content.text;
  const complete = reply.stop === 'complete';
  const asked = complete ? content.calls : [];
  const calls = new Map<string, AnsweredCall>();
  if (!text && asked.length === 0) return [{ role: 'model', text: NO_REPLY, calls: [] }, calls];

  const native = complete && reply.wire === view.wire && reply.seq > view.boundarySeq;
  for (const [index, call] of asked.entries()) {
    calls.set(call.id, { ...call, id: native ? call.id : `call_${reply.seq}_${index}`, result: NOT_RUN, failed: true });
  }
  return [{ role: 'model', text, calls: [...calls.values()], ...(native && { items: reply.items }) }, calls];
}

/**
 * What the model is shown of some events. The result is valid wherever the log was cut: every call has
 * a result, and a run that ended early is closed before the next begins. Events may be split just before
 * any reply, and the turns of the parts are the turns of the whole.
 */
export function turnsOf(events: Iterable<StoredEvent>, view: HistoryView): Turn[] {
  const turns: Turn[] = [];
  let calls = new Map<string, AnsweredCall>();
  const addUserParts = (parts: UserPart[]) => {
    const last = turns.at(-1);
    if (last?.role === 'user') last.parts.push(...parts);
    else turns.push({ role: 'user', parts });
  };
  const answer = (callId: string, result: string, failed: boolean) =>
    Object.assign(calls.get(callId) ?? {}, { result, failed });

  for (const event of events) {
    if (event.type === 'run_start') {
      const last = turns.at(-1);
      if (last && (last.role === 'user' || last.calls.length > 0))
        turns.push({ role: 'model', text: NO_REPLY, calls: [] });
    } else if (event.type === 'message') {
      addUserParts(messageParts(event, view));
    } else if (event.type === 'note') {
      addUserParts(textParts(event.text));
    } else if (event.type === 'reply') {
      const [turn, itsCalls] = modelTurn(event, view);
      turns.push(turn);
      calls = itsCalls;
    } else if (event.type === 'tool_start') {
      answer(event.callId, OUTCOME_UNKNOWN, true);
    } else if (event.type === 'tool_result') {
      answer(event.callId, isBlank(event.text) ? NO_OUTPUT : event.text, event.failed);
    }
  }
  return turns;
}
