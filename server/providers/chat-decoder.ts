import type { JsonObject, TokenCounts } from '../contract/common.ts';
import type { Stop } from '../contract/events.ts';
import { asCount, asObject, asObjects, asText, isObject, parseJson, withoutNulls } from './json.ts';
import { argumentsText, distinctIds, ReplyDecoder, StreamError } from './reply-decoder.ts';

const STOPS = new Map<unknown, Stop>([
  ['length', 'length'],
  ['content_filter', 'refused'],
]);

interface OpenCall {
  id: string;
  name: string;
  arguments: string;
  /** Fields of the server's own, such as Gemini's `extra_content`. */
  extra: JsonObject;
}

/** Some servers give every call the same index, or none, and not all give ids. */
function startsAnother(call: OpenCall, id: string, name: string, fragment: string): boolean {
  if (name && call.name && (name !== call.name || (id && call.id && id !== call.id))) return true;
  return fragment.startsWith('{') && call.arguments.endsWith('}') && isObject(parseJson(call.arguments));
}

/** Builds one assistant message, which is the reply's only item. */
export class ChatDecoder extends ReplyDecoder {
  private readonly message: JsonObject = {};
  private readonly calls: OpenCall[] = [];
  private readonly callAt = new Map<unknown, OpenCall>();
  private readonly details: JsonObject[] = [];
  private usage: JsonObject = {};
  private refused = false;

  protected accept(chunk: JsonObject, size: number): boolean {
    const choice = asObject(Array.isArray(chunk.choices) && chunk.choices[0]);
    if (chunk.error || chunk.object === 'error') throw new StreamError(chunk);
    if (choice.error || choice.finish_reason === 'error') throw new StreamError({ error: choice.error });
    const grew = this.extend(asObject(choice.delta), size);
    if (isObject(chunk.usage)) this.usage = chunk.usage;
    if (!choice.finish_reason) return grew;
    // Usage comes after this, so the stream is read on.
    this.stop = this.refused ? 'refused' : (STOPS.get(choice.finish_reason) ?? 'complete');
    return true;
  }

  private extend(delta: JsonObject, size: number): boolean {
    const thoughtField = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
    const thought = this.take(delta[thoughtField], 'reasoning');
    const text = this.take(delta.content || delta.refusal, 'text');
    if (thought) this.message[thoughtField] = asText(this.message[thoughtField]) + thought;
    if (text) this.message.content = asText(this.message.content) + text;
    if (delta.refusal) this.refused = true;
    if (delta.extra_content) this.message.extra_content = delta.extra_content;
    const calls = asObjects(delta.tool_calls);
    const details = asObjects(delta.reasoning_details);
    for (const call of calls) this.extendCall(call, size / calls.length);
    for (const detail of details) this.extendDetail(detail, size / details.length);
    return thought.length + text.length + calls.length + details.length > 0;
  }

  private extendCall({ index, id, type: _, function: called, ...extra }: JsonObject, size: number): void {
    const name = asText(asObject(called).name);
    const fragment = this.take(argumentsText(asObject(called).arguments));
    let call = this.callAt.get(index ?? 0);
    if (!call || startsAnother(call, asText(id), name, fragment)) {
      call = { id: '', name: name || (call?.name ?? ''), arguments: '', extra: {} };
      this.calls.push(call);
      this.callAt.set(index ?? 0, call);
      this.hold(size);
    }
    call.id ||= asText(id);
    call.name ||= name;
    call.arguments += fragment;
    Object.assign(call.extra, withoutNulls(extra));
  }

  /** OpenRouter streams a block of reasoning in pieces, the signature last, and wants it back in one. */
  private extendDetail(detail: JsonObject, size: number): void {
    const last = this.details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    const isSameBlock = last && last.type === detail.type && last.index === detail.index && !last.signature;
    if (isSameBlock && detail.type !== 'reasoning.encrypted') {
      Object.assign(last, withoutNulls(detail), { [field]: asText(last[field]) + this.take(detail[field]) });
    } else {
      this.details.push(detail);
      this.hold(size);
    }
  }

  protected items(isWhole: boolean): JsonObject[] {
    const idFor = distinctIds();
    const calls = this.calls.map(({ id, name, arguments: text, extra }) => ({
      id: idFor(id),
      function: { name, arguments: text || '{}' },
      ...extra,
    }));
    return [
      {
        ...this.message,
        ...(this.details.length > 0 && { reasoning_details: this.details }),
        ...(isWhole && calls.length > 0 && { tool_calls: calls }),
      },
    ];
  }

  protected tokens(): TokenCounts {
    const input = asObject(this.usage.prompt_tokens_details);
    return {
      inputTokens: asCount(this.usage.prompt_tokens),
      outputTokens: asCount(this.usage.completion_tokens),
      cacheReadTokens: asCount(input.cached_tokens ?? this.usage.prompt_cache_hit_tokens),
      cacheWriteTokens: asCount(input.cache_write_tokens),
      reasoningTokens: asCount(asObject(this.usage.completion_tokens_details).reasoning_tokens),
    };
  }
}
