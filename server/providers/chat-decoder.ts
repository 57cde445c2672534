import type { JsonObject } from '../contract/common.ts';
import type { Stop } from '../contract/events.ts';
import { asCount, asObject, asObjects, asText, isObject, parseJson, withoutNulls } from './json.ts';
import { argumentsText, distinctIds, ReplyDecoder, type ReportedUsage, StreamError } from './reply-decoder.ts';

const STOPS = new Map<unknown, Stop>([
  ['length', 'length'],
  ['model_length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'refused'],
]);
/** Finish reasons by which OpenRouter, vLLM, DeepSeek and Gemini say that they broke the reply off. */
const BROKEN_OFF = /error|abort|insufficient_system_resource|malformed/i;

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

/** Mistral sends a list of parts where others send text. */
const textOf = (content: unknown): unknown =>
  Array.isArray(content)
    ? asObjects(content)
        .map((part) => asText(part.text))
        .join('')
    : content;

/** Builds one assistant message, which is the reply's only item. */
export class ChatDecoder extends ReplyDecoder {
  private readonly message: JsonObject = {};
  private readonly calls: OpenCall[] = [];
  private readonly callAt = new Map<unknown, OpenCall>();
  private readonly details: JsonObject[] = [];
  private usage: JsonObject = {};
  private refused = false;

  protected accept(chunk: JsonObject, size: number): void {
    const { delta, error, finish_reason } = asObject(Array.isArray(chunk.choices) && chunk.choices[0]);
    if (chunk.error || chunk.object === 'error') throw new StreamError(chunk);
    if (error) throw new StreamError({ error });
    this.extend(asObject(delta), size);
    if (isObject(chunk.usage)) this.usage = chunk.usage;
    // The first reason stands. Usage comes after it, so the stream is read on.
    if (!finish_reason) return;
    if (BROKEN_OFF.test(asText(finish_reason))) throw new StreamError(`It finished with "${finish_reason}".`);
    this.stop ??= this.refused ? 'refused' : (STOPS.get(finish_reason) ?? 'complete');
  }

  private extend(delta: JsonObject, size: number): void {
    const thoughtField = delta.reasoning_content ? 'reasoning_content' : 'reasoning';
    const thought = this.take(delta[thoughtField], 'reasoning');
    const text = this.take(textOf(delta.content) || delta.refusal, 'text');
    if (thought) this.message[thoughtField] = asText(this.message[thoughtField]) + thought;
    if (text) this.message.content = asText(this.message.content) + text;
    if (delta.refusal) this.refused = true;
    if (delta.extra_content) this.message.extra_content = delta.extra_content;
    const calls = asObjects(delta.tool_calls);
    const details = asObjects(delta.reasoning_details);
    for (const call of calls) this.extendCall(call, size / calls.length);
    for (const detail of details) this.extendDetail(detail, size / details.length);
  }

  private extendCall({ index, id, type: _, function: called, ...extra }: JsonObject, size: number): void {
    const name = asText(asObject(called).name);
    const fragment = this.take(argumentsText(asObject(called).arguments));
    let call = this.callAt.get(index ?? 0);
    // Some servers open a call with `{}` and then send its real arguments.
    if (call?.arguments === '{}' && fragment.startsWith('{') && (id ? id === call.id : !name)) call.arguments = '';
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
    // A call that is sent again under its id is still one call.
    const distinct = new Map(
      this.calls.map((call) => [call.id ? `${call.id} ${call.name} ${call.arguments}` : call, call]),
    );
    const calls = [...distinct.values()].map(({ id, name, arguments: text, extra }) => ({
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

  protected tokens(): ReportedUsage {
    const { cost, is_byok } = this.usage;
    const input = asObject(this.usage.prompt_tokens_details);
    return {
      inputTokens: asCount(this.usage.prompt_tokens),
      outputTokens: asCount(this.usage.completion_tokens),
      cacheReadTokens: asCount(input.cached_tokens ?? this.usage.prompt_cache_hit_tokens),
      cacheWriteTokens: asCount(input.cache_write_tokens),
      reasoningTokens: asCount(asObject(this.usage.completion_tokens_details).reasoning_tokens),
      // With the user's own key behind it, OpenRouter states only its fee.
      ...(typeof cost === 'number' && cost >= 0 && !is_byok && { costUsd: cost }),
    };
  }
}
