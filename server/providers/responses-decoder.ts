import type { JsonObject, TokenCounts } from '../contract/common.ts';
import type { Delta } from '../contract/events.ts';
import { asCount, asObject, asObjects, asText } from './json.ts';
import { argumentsText, distinctIds, ReplyDecoder, StreamError } from './reply-decoder.ts';

const isRefusal = (item: JsonObject): boolean => asObjects(item.content).some((part) => part.type === 'refusal');

export class ResponsesDecoder extends ReplyDecoder {
  private done: JsonObject[] = [];
  /** The text of a message whose finished item has not come. */
  private openText = '';
  private usage: JsonObject = {};
  /** What the next delta starts with: a blank line once a paragraph has ended, as in the finished reply. */
  private readonly gap = { text: '', reasoning: '' };

  protected accept(event: JsonObject, size: number): boolean {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        this.openText += asText(event.delta);
        return this.show('text', event.delta);
      case 'response.reasoning_summary_text.delta':
      case 'response.reasoning_text.delta':
        return this.show('reasoning', event.delta);
      case 'response.reasoning_summary_text.done':
      case 'response.reasoning_text.done':
        if (event.text) this.gap.reasoning = '\n\n';
        return true;
      case 'response.function_call_arguments.delta':
        return this.take(event.delta) !== '';
      case 'response.output_item.done':
        // The item takes the place of its text.
        this.hold(size - this.openText.length);
        this.addItem(asObject(event.item));
        return true;
      case 'response.completed':
      case 'response.incomplete':
        this.complete(asObject(event.response), event.type === 'response.completed');
        return true;
      case 'response.failed':
        throw new StreamError({ error: asObject(event.response).error });
      case 'ping':
      case 'keepalive':
      case 'response.in_progress':
        return false;
      default:
        if (event.type === 'error' || event.error) throw new StreamError(event);
        return true;
    }
  }

  private show(channel: Delta['channel'], delta: unknown): boolean {
    if (!asText(delta)) return false;
    this.take(this.gap[channel] + delta, channel);
    this.gap[channel] = '';
    return true;
  }

  private addItem(item: JsonObject): void {
    this.done.push(item);
    if (item.type !== 'message' || !this.openText) return;
    this.openText = '';
    this.gap.text = '\n\n';
  }

  private complete(response: JsonObject, isCompleted: boolean): void {
    // Not every server sends each item as it ends.
    const output = asObjects(response.output);
    if (output.length > this.done.length) {
      this.done = [];
      for (const item of output) this.addItem(item);
    }
    this.usage = asObject(response.usage);
    if (asObject(response.incomplete_details).reason === 'content_filter' || this.done.some(isRefusal)) {
      this.end('refused');
    } else {
      this.end(isCompleted && response.status !== 'incomplete' ? 'complete' : 'length');
    }
  }

  protected items(isWhole: boolean): JsonObject[] {
    const idFor = distinctIds();
    const items = this.done.flatMap((item): JsonObject[] => {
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
