import type { StoredEvent, SummaryRequest } from '../store/event-log.ts';
import { looseNote } from './history.ts';
import { Prefix } from './prefix.ts';
import { digest } from './retell.ts';

/** The prefix and the question; or, when that cannot be sent, the history retold in one message. */
export function summaryRequest(
  prefix: Prefix,
  events: () => StoredEvent[],
  { prompt, digestLength }: SummaryRequest,
): Buffer {
  const question = looseNote(prompt, 'compaction');
  const { output_schema, ...config } = prefix.settings.config;
  if (digestLength === undefined && !output_schema) return prefix.request(question);
  // A provider would hold the summary to the output schema. Without that the prefix is another, so reasoning goes too.
  const opening =
    digestLength === undefined ? prefix.view.opening : digest(prefix.view.opening, events(), digestLength);
  const other = new Prefix(
    { ...prefix.settings, config },
    { ...prefix.view, opening, boundarySeq: Infinity, imagesExcluded: [] },
  );
  if (digestLength === undefined) other.extend(events());
  return other.request(question);
}
