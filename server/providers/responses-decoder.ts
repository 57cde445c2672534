import type { JsonObject, TokenCounts } from '../contract/common.ts';
import type { Delta } from '../contract/events.ts';
import { asCount, asObject, asObjects, asText } from './json.ts';
import { argumentsText, distinctIds, ReplyDecoder, StreamError } from './reply-decoder.ts';

const isRefusal = (item: JsonObject): boolean => asObjects(item.content).some((part) => part.type === 'refusal');

export class ResponsesDecoder extends ReplyDecoder {
  private readonly done = new Map<unknown, JsonObject>();
  /** The text of a message whose finished item has not come. */
  private openText = '';
  private usage: JsonObject = {};
  /** What the next delta starts with: a blank line once a paragraph has ended, as in the finished reply. */
  private readonly gap = { text: '', reasoning: '' };

  protected accept(event: JsonObject, size: number): void {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        this.openText += asText(event.delta);
        this.show('text', event.delta);
        break;
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        this.show('reasoning', event.delta);
        break;
      case 'response.reasoning_summary_text.done':
      case 'response.reasoning_text.done':
        if (event.text) this.gap.reasoning = '\n\n';
        break;
      case 'response.function_call_arguments.delta':
        this.take(event.delta);
        break;
      case 'response.output_item.added':
        this.hold(size);
        break;
      case 'response.output_item.done':
        // The item takes the place of its text.
        this.hold(Math.max(1, size - this.openText.length));
        this.addItem(asObject(event.item));
        break;
      case 'response.completed':
      case 'response.incomplete':
        this.complete(asObject(event.response), event.type === 'response.completed');
        break;
      case 'response.failed':
        throw new StreamError({ error: asObject(event.response).error });
      default:
        if (event.type === 'error' || event.error) throw new StreamError(event);
    }
  }

  private show(channel: Delta['channel'], delta: unknown): void {
    if (!asText(delta)) return;
    this.take(this.gap[channel] + delta, channel);
    this.gap[channel] = '';
  }

  private addItem(item: JsonObject): void {
    // An item that comes twice counts once: a call must not run twice, and no later request may repeat an id.
    this.done.set(item.id ? `${item.type} ${item.id} ${item.call_id}` : item, item);
    if (item.type !== 'message' || !this.openText) return;
    this.openText = '';
    this.gap.text = '\n\n';
  }

  private complete(response: JsonObject, isCompleted: boolean): void {
    // Not every server sends each item as it ends.
    const output = asObjects(response.output);
    if (output.length > this.done.size) {
      this.done.clear();
      for (const item of output) this.addItem(item);
    }
    this.usage = asObject(response.usage);
    if (asObject(response.incomplete_details).reason === 'content_filter' || [...this.done.values()].some(isRefusal)) {
      this.end('refused');
    } else {
      this.end(isCompleted && response.status !== 'incomplete' ? 'complete' : 'length');
    }
  }

  protected items(isWhole: boolean): JsonObject[] {
    const idFor = distinctIds();
    const items = [...this.done.values()].flatMap((item): JsonObject[] => {
      if (item.type !== 'function_call') return [item];
      return isWhole ? [{ ...item, call_id: idFor(item.call_id), arguments: argumentsText(item.arguments) }] : [];
    });
    const open = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: this.openText }] };
    return this.openText ? [...items, open] : items;
  }

  protected tokens(): TokenCounts {
    const input = asObject(this.usage.input_tokens_details);
    return {
      inputTokens: asCount(this.usage.input_tokens),
      outputTokens: asCount(this.usage.output_tokens),
      cacheReadTokens: asCount(input.cached_tokens),
      cacheWriteTokens: asCount(input.cache_write_tokens),
      reasoningTokens: asCount(asObject(this.usage.output_tokens_details).reasoning_tokens),
    };
  }
}
