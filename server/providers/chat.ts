import type { JsonObject } from '../contract/common.ts';
import { ChatDecoder } from './chat-decoder.ts';
import {
  dataUrl,
  isOpenAiReasoner,
  openAiEffort,
  replayableArguments,
  replayableName,
  systemText,
  temperatureOf,
} from './encoding.ts';
import { splitModel } from './endpoint.ts';
import { asObject, asObjects, asText, isBlank, withoutNulls } from './json.ts';
import { openAiFormat } from './output-schema.ts';
import { declarationOf } from './tool-schema.ts';
import type { ModelTurn, UserPart, Wire } from './wire.ts';

/** Gemini wants its signature on every call, and takes this one for calls that it did not make. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

/** Plain text where there is no image: some chat templates take nothing else. */
function userContent(parts: UserPart[]): string | JsonObject[] {
  if (parts.every((part) => part.type === 'text')) return parts.map((part) => part.text).join('\n\n');
  return parts.map((part) =>
    part.type === 'text' ? { type: 'text', text: part.text } : { type: 'image_url', image_url: { url: dataUrl(part) } },
  );
}

const rebuild = ({ text, calls }: ModelTurn, model: string): JsonObject => ({
  content: text,
  tool_calls: calls.map((call) => ({
    id: call.id,
    function: { name: call.name, arguments: call.arguments },
    ...(/gemini/i.test(model) && { extra_content: UNSIGNED }),
  })),
});

function replayCall(call: JsonObject): JsonObject {
  const { name, arguments: text } = asObject(call.function);
  return {
    ...call,
    type: 'function',
    function: { name: replayableName(asText(name)), arguments: replayableArguments(asText(text)) },
  };
}

function replay({ content, tool_calls, ...reasoning }: JsonObject, model: string): JsonObject {
  const calls = asObjects(tool_calls).map(replayCall);
  return {
    role: 'assistant',
    content: isBlank(content) ? null : content,
    // DeepSeek rejects a reply without this field, even one that had no reasoning.
    ...(/\/deepseek-[\w.-]+$/.test(model) && !reasoning.reasoning && { reasoning_content: '' }),
    ...reasoning,
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

export const chat = {
  envelope({ config, tools }) {
    const { provider, id } = splitModel(config.model);
    const isOpenAi = provider === 'openai' || isOpenAiReasoner(config.model);
    // vLLM and Ollama hold every reply to the schema, so that the model could never call a tool.
    const format = isOpenAi || tools.length === 0 ? openAiFormat(config.output_schema) : undefined;
    return {
      fields: withoutNulls({
        model: id,
        stream: true,
        stream_options: { include_usage: true },
        reasoning_effort: openAiEffort(config),
        verbosity: config.verbosity,
        service_tier: config.service_tier,
        temperature: temperatureOf(config),
        [isOpenAi ? 'max_completion_tokens' : 'max_tokens']: config.max_output_tokens,
        response_format: format && { type: 'json_schema', json_schema: format },
        // Claude caches nothing unless asked.
        cache_control: config.model.startsWith('openrouter/anthropic/') ? { type: 'ephemeral' } : undefined,
        tools:
          tools.length > 0 ? tools.map((tool) => ({ type: 'function', function: declarationOf(tool) })) : undefined,
      }),
      historyKey: 'messages',
      lead: [{ role: 'system', content: systemText(config) }],
    };
  },

  encode(turn, { config }) {
    if (turn.role === 'user') return [{ role: 'user', content: userContent(turn.parts) }];
    return [
      replay(turn.items?.[0] ?? rebuild(turn, config.model), config.model),
      ...turn.calls.map((call) => ({ role: 'tool', tool_call_id: call.id, content: call.result })),
    ];
  },

  decoder: (onDelta) => new ChatDecoder(onDelta),

  read([message = {}]) {
    return {
      text: asText(message.content),
      reasoning: asText(message.reasoning_content) || asText(message.reasoning),
      calls: asObjects(message.tool_calls).map((call) => {
        const { name, arguments: text } = asObject(call.function);
        return { id: asText(call.id), name: asText(name), arguments: asText(text) };
      }),
    };
  },
} satisfies Wire;
