import type { Settings } from '../contract/settings.ts';
import type { RequestSettings } from '../providers/wire.ts';
import { contentOf } from '../providers/wires.ts';
import type { StoredEvent } from '../store/event-log.ts';

// Sizes are in bytes of text. They become tokens at the density that the provider's last count showed.
const ITEM_BYTES = 80;
const IMAGE_BYTES = 5000;
/** Tokens a byte. Prose is nearer 0.22, but what comes next may be code, and to guess low costs a request. */
const LEAST_DENSITY = 0.3;
const MOST_DENSITY = 1.5;
/** No tokeniser packs text tighter, so a lower count means that the server dropped some of it. */
const IMPOSSIBLE_DENSITY = 0.1;

const PART_OF = { message: 'messages', note: 'notes', reply: 'replies', tool_result: 'tool results' } as const;

export const plausible = (density: number): number => Math.min(Math.max(density, LEAST_DENSITY), MOST_DENSITY);

export const textSize = (text: string): number => ITEM_BYTES + Buffer.byteLength(text);

export function sizeOf(event: StoredEvent): number {
  if (event.type === 'message') return textSize(event.text) + (event.images?.length ?? 0) * IMAGE_BYTES;
  if (event.type === 'note' || event.type === 'tool_result') return textSize(event.text);
  if (event.type !== 'reply') return 0;
  const { text, reasoning, calls } = contentOf(event);
  return calls.reduce((size, call) => size + textSize(call.arguments), textSize(text + reasoning));
}

/** The count of tokens past which history is compacted, leaving room for an answer. */
export function thresholdOf({ context_window: window, max_output_tokens = Infinity, context }: Settings): number {
  if (!window) return Infinity;
  return Math.floor(Math.min(window * (context.compact_at || 1), window - Math.min(max_output_tokens, window / 8)));
}

/** How large a segment's next request is: the provider's last count, plus an estimate of what is new. */
export class Estimate {
  readonly sizes = { instructions: 0, tools: 0, summary: 0, notes: 0, messages: 0, replies: 0, 'tool results': 0 };
  size: number;
  private counted = { tokens: 0, size: 0 };

  constructor(
    { config, tools }: RequestSettings,
    private readonly boundarySeq: number,
    public density = LEAST_DENSITY,
  ) {
    const { instructions, developer_instructions = '', output_schema = '' } = config;
    this.sizes.instructions = textSize(instructions + developer_instructions + JSON.stringify(output_schema));
    this.sizes.tools = textSize(JSON.stringify(tools));
    this.size = this.fixedSize;
  }

  /** What no compaction can shrink. */
  get fixedSize(): number {
    return this.sizes.instructions + this.sizes.tools;
  }

  get tokens(): number {
    const { tokens, size } = this.counted;
    return Math.ceil(Math.max(tokens + (this.size - size) * this.density, this.size * IMPOSSIBLE_DENSITY));
  }

  add(event: StoredEvent): void {
    if (event.type !== 'message' && event.type !== 'note' && event.type !== 'reply' && event.type !== 'tool_result')
      return;
    const size = sizeOf(event);
    // A count from before the boundary is of another prefix.
    if (event.type === 'reply' && event.seq > this.boundarySeq && event.usage.inputTokens > 0) {
      const { inputTokens, outputTokens } = event.usage;
      this.density = plausible(inputTokens / this.size);
      this.counted = { tokens: inputTokens + Math.max(outputTokens, size * this.density), size: this.size + size };
    }
    this.size += size;
    this.sizes[event.seq === 0 ? 'summary' : PART_OF[event.type]] += size;
  }

  /** `tokens`, shared out by size. */
  parts(): { name: string; tokens: number }[] {
    let [size, given] = [0, 0];
    return Object.entries(this.sizes).map(([name, own]) => {
      size += own;
      const tokens = Math.round((this.tokens * size) / this.size) - given;
      given += tokens;
      return { name, tokens };
    });
  }
}
