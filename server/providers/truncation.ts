import type { Provider } from './registry.ts';

/** No tokeniser packs text more densely, so fewer tokens than this allows mean that some of it was dropped. */
const MOST_BYTES_A_TOKEN = 8;
/** Fewer is no server's window, but a count that was left out or made up. */
const SMALLEST_WINDOW = 1024;
/** What a server may leave out of the prompt, or count by another measure than its length. */
const UNCOUNTED = new Set(['reasoning', 'reasoning_content', 'reasoning_details', 'extra_content', 'image_url']);

const NOT_ALL_SEEN = 'so the model has not seen all of it';

export const isTruncationWarning = (message: string): boolean => message.includes(NOT_ALL_SEEN);

const countedLength = (body: Buffer): number =>
  JSON.stringify(JSON.parse(body.toString()), (key, value) => (UNCOUNTED.has(key) ? undefined : value)).length;

/** Ollama drops the start of a long prompt without a word. Only its usage shows it. */
export function truncationWarning({ name, wire }: Provider, body: Buffer, inputTokens: number): string | undefined {
  const mostBytes = inputTokens * MOST_BYTES_A_TOKEN;
  if (wire !== 'chat' || inputTokens < SMALLEST_WINDOW || body.length <= mostBytes) return undefined;
  if (countedLength(body) <= mostBytes) return undefined;
  return (
    `${name} read only ${inputTokens} tokens of a longer prompt, ${NOT_ALL_SEEN}. ` +
    "Raise the server's context size (for Ollama, OLLAMA_CONTEXT_LENGTH)."
  );
}
