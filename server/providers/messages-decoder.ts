import type { JsonObject, TokenCounts } from '../contract/common.ts';
import type { Delta, Stop } from '../contract/events.ts';
import { asCount, asObject, asText, isObject, parseJson, withoutNulls } from './json.ts';
import { distinctIds, ReplyDecoder, StreamError } from './reply-decoder.ts';

const STOPS = new Map<unknown, Stop>([
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['pause_turn', 'length'],
  ['refusal', 'refused'],
]);

/** For each kind of delta: the field that it carries and extends, and where listeners see it. */
const DELTAS = new Map<unknown, { field: string; channel?: Delta['channel'] }>([
  ['text_delta', { field: 'text', channel: 'text' }],
  ['thinking_delta', { field: 'thinking', channel: 'reasoning' }],
  ['signature_delta', { field: 'signature' }],
  ['input_json_delta', { field: 'partial_json' }],
]);

/** Input that is no JSON object is kept as the text that the model wrote. */
function withInput({ partial_json, ...block }: JsonObject): JsonObject {
  if (!partial_json) return block.type === 'tool_use' ? { ...block, input: block.input ?? {} } : block;
  const input = parseJson(asText(partial_json));
  return { ...block, input: isObject(input) ? input : partial_json };
}

export class MessagesDecoder extends ReplyDecoder {
  private readonly blocks = new Map<unknown, JsonObject>();
  private readonly usage: JsonObject = {};
  private stopReason: unknown;

  protected accept(event: JsonObject, size: number): void {
    switch (event.type) {
      case 'content_block_delta':
        this.extend(event.index, asObject(event.delta));
        break;
      case 'content_block_start':
        this.start(event.index, asObject(event.content_block), size);
        break;
      case 'message_start':
        Object.assign(this.usage, asObject(asObject(event.message).usage));
        break;
      case 'message_delta':
        Object.assign(this.usage, withoutNulls(asObject(event.usage)));
        this.stopReason = asObject(event.delta).stop_reason ?? this.stopReason;
        break;
      case 'message_stop':
        if (this.stopReason === 'schema_enforcement_failed') {
          throw new StreamError('The reply could not be held to the output schema.');
        }
        this.end(STOPS.get(this.stopReason) ?? 'complete');
        break;
      default:
        if (event.error) throw new StreamError(event);
    }
  }

  private start(index: unknown, block: JsonObject, size: number): void {
    // Whether the first or the second is the real one, the other would be lost or mixed into it.
    if (this.blocks.has(index)) throw new StreamError('The stream started a block twice.');
    this.blocks.set(index, block);
    this.hold(size);
    this.take(block.text, 'text');
    this.take(block.thinking, 'reasoning');
  }

  private extend(index: unknown, delta: JsonObject): void {
    const block = this.blocks.get(index);
    if (!block) throw new StreamError('The stream extended a block that it had not started.');
    const kind = DELTAS.get(delta.type);
    if (kind) block[kind.field] = asText(block[kind.field]) + this.take(delta[kind.field], kind.channel);
  }

  protected items(isWhole: boolean): JsonObject[] {
    const idFor = distinctIds();
    return [...this.blocks.values()].map(withInput).flatMap((block) => {
      if (block.type !== 'tool_use') return [block];
      return isWhole ? [{ ...block, id: idFor(block.id) }] : [];
    });
  }

  protected tokens(): TokenCounts {
    const cacheReadTokens = asCount(this.usage.cache_read_input_tokens);
    const cacheWriteTokens = asCount(this.usage.cache_creation_input_tokens);
    return {
      inputTokens: asCount(this.usage.input_tokens) + cacheReadTokens + cacheWriteTokens,
      outputTokens: asCount(this.usage.output_tokens),
      cacheReadTokens,
      cacheWriteTokens,
      reasoningTokens: asCount(asObject(this.usage.output_tokens_details).thinking_tokens),
    };
  }
}
