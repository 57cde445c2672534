import { setImmediate as nextTick } from 'node:timers/promises';
import { shown } from '../../context/history.ts';
import { retell } from '../../context/retell.ts';
import type { EventLog } from '../../store/event-log.ts';
import { ToolError } from '../../tools/tool.ts';
import { segmentAt } from './segments.ts';

const HITS = 8;
const EXCERPT = 700;
const WHOLE_EVENT = 20_000;

/** Searches all of one session's log, tool results too, which the search index does not hold. */
export async function recall(log: EventLog, sessionId: string, query: string, signal: AbortSignal): Promise<string> {
  const segment = segmentAt(log, sessionId);
  const textAt = (event: ReturnType<EventLog['at']>) => {
    const visible = event && shown(event, segment);
    return visible ? retell(visible) : '';
  };
  const [, seq, offset = '0'] = query.match(/^#(\d+)(?:\+(\d+))?$/) ?? [];
  if (seq) {
    const text = textAt(log.at(sessionId, Number(seq)));
    const end = Number(offset) + WHOLE_EVENT;
    if (!text) throw new ToolError(`There is no text at #${seq}.`);
    return text.slice(Number(offset), end) + (end < text.length ? `\n[Go on with the query #${seq}+${end}.]` : '');
  }

  const words = [...new Set(query.toLowerCase().match(/[\p{L}\p{N}_]+/gu))];
  if (words.length === 0) throw new ToolError('Give at least one word to look for.');
  let hits: { seq: number; score: number; excerpt: string }[] = [];
  for (
    let events = log.page(sessionId, 0);
    events.length > 0;
    events = log.page(sessionId, events.at(-1)?.seq ?? Infinity)
  ) {
    for (const event of events) {
      const text =
        event.type === 'tool_result' && event.name === 'recall'
          ? ''
          : textAt(event).replace(/^You called recall .*/gm, '');
      const lower = text.toLowerCase();
      const places = words.map((word) => lower.indexOf(word)).filter((at) => at >= 0);
      if (places.length === 0) continue;
      const phrase = lower.indexOf(query.toLowerCase());
      const start = Math.max(0, (phrase < 0 ? Math.max(...places) : phrase) - EXCERPT / 2);
      const excerpt = `${start > 0 ? '…' : ''}${text.slice(start, start + EXCERPT)}${start + EXCERPT < text.length ? '…' : ''}`;
      hits.push({ seq: event.seq, score: places.length + Number(phrase >= 0), excerpt });
    }
    // What the model can no longer see comes first, and the later before the earlier.
    const isGone = (seq: number) => Number(seq < segment.keepFrom);
    hits = hits.sort((a, b) => b.score - a.score || isGone(b.seq) - isGone(a.seq) || b.seq - a.seq).slice(0, HITS);
    await nextTick(undefined, { signal });
  }
  return (
    hits.map(({ seq, excerpt }) => `#${seq} ${excerpt}`).join('\n\n') || 'Nothing in this session has those words.'
  );
}
