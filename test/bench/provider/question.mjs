// A question carries a marker that scripts its answer, so the provider need not parse a timed request.

const OPENING = '@@q:';

/** A message of 1,000 characters. Its answer comes after `calls` tool calls, in `deltas` pieces of `size` bytes. */
export const question = (conversation, id, { deltas = 50, size = 20, calls = 0, gapMs = 0 } = {}) =>
  `${OPENING}${[conversation, id, deltas, size, calls, gapMs].join(':')}@@ `.padEnd(1000, 'ask me ');

/** The last question in a request's body, if it has one. */
export function lastQuestion(body) {
  const found = body.lastIndexOf(OPENING);
  if (found < 0) return undefined;
  const start = found + OPENING.length;
  const marker = body.toString('latin1', start, body.indexOf('@@', start));
  const [conversation, id, ...numbers] = marker.split(':');
  const [deltas, size, calls, gapMs] = numbers.map(Number);
  return { marker, conversation, id, deltas, size, calls, gapMs };
}
