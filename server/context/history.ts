import type { Manifest } from '../contract/context.ts';
import type { WireName } from '../contract/settings.ts';
import type { AnsweredCall, ModelTurn, Turn, UserPart } from '../providers/wire.ts';
import { contentOf } from '../providers/wires.ts';
import type { EventOf, StoredEvent, StoredReply } from '../store/event-log.ts';

// These texts stand in stored sessions' prefixes. Changing one breaks their caches and their reasoning.
const NO_REPLY = '(This turn ended without a reply.)';
const NOT_RUN = 'This call was not run: the turn ended first.';
const NO_OUTPUT = '(no output)';
const LEFT_OUT = '(This was left out of the conversation.)';
const IMAGE_LEFT_OUT = '(An image was left out here.)';
export const OUTCOME_UNKNOWN =
  'This call was started and then cut off. Its effects are unknown: check them before you try it again.';

/** A stretch of the log whose requests share a prefix, as the manifest at its start describes it. */
export interface Segment extends Pick<Manifest, 'keepFrom' | 'opening' | 'density' | 'excluded' | 'imagesExcluded'> {
  /** The transition that began it. Reasoning from before that was bound to another prefix. */
  boundarySeq: number;
  /** The opening has not been sent by itself, so the next run's message joins it. */
  openingWaits?: boolean;
}

export const firstSegment: Segment = { boundarySeq: 0, keepFrom: 1, opening: '', excluded: [], imagesExcluded: [] };

export interface HistoryView extends Segment {
  wire: WireName;
  blob(hash: string): Buffer;
}

const OPENING = 'earlier';

/** A note that is shown to the model, but is no event of the log. */
export const looseNote = (text: string, topic = OPENING): EventOf<'note'> => ({
  ...{ seq: 0, runId: null, at: '' },
  ...{ type: 'note', topic, text },
});

/** The event as the segment shows it. Undefined for one that the model never sees. */
export function shown(event: StoredEvent, { excluded, imagesExcluded }: Segment): StoredEvent | undefined {
  const isOut = excluded.includes(event.seq);
  switch (event.type) {
    case 'run_start':
    case 'tool_start':
      return event;
    case 'note':
      return isOut ? { ...event, text: '' } : event;
    case 'tool_result':
      return isOut ? { ...event, text: LEFT_OUT } : event;
    case 'reply':
      if (event.purpose) return undefined;
      return isOut ? { ...event, items: [] } : event;
    case 'message':
      if (isOut) return { ...event, text: LEFT_OUT, images: [] };
      return imagesExcluded.includes(event.seq)
        ? { ...event, text: `${event.text}\n\n${IMAGE_LEFT_OUT}`, images: [] }
        : event;
    default:
      return undefined;
  }
}

// The tag tells Spool's words from a person's, so a file that is quoted in a note must not close it.
const tagged = ({ topic, text }: EventOf<'note'>): string =>
  text && `<note topic="${topic.replace(/:.*/s, '')}">\n${text.replaceAll('</note>', '<\\/note>')}\n</note>`;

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
  const content = contentOf(reply);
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
export function turnsOf(events: StoredEvent[], view: HistoryView): Turn[] {
  const turns: Turn[] = [];
  let calls = new Map<string, AnsweredCall>();
  const addUserParts = (parts: UserPart[]) => {
    const last = turns.at(-1);
    if (last?.role === 'user') last.parts.push(...parts);
    else turns.push({ role: 'user', parts });
  };
  const answer = (callId: string, result: string, failed: boolean) =>
    Object.assign(calls.get(callId) ?? {}, { result, failed });

  for (const [index, event] of events.entries()) {
    if (event.type === 'run_start') {
      const last = turns.at(-1);
      const joinsOpening = view.openingWaits && index === 1 && events[0]?.seq === 0;
      if (last && !joinsOpening && (last.role === 'user' || last.calls.length > 0))
        turns.push({ role: 'model', text: NO_REPLY, calls: [] });
    } else if (event.type === 'message') {
      addUserParts(messageParts(event, view));
    } else if (event.type === 'note') {
      if (event.text) addUserParts(textParts(tagged(event)));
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
