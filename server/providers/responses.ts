import type { JsonObject } from '../contract/common.ts';
import { dataUrl, replayableArguments, replayableName, systemText, temperatureOf } from './encoding.ts';
import { splitModel } from './endpoint.ts';
import { asObjects, asText, isBlank, withoutNulls } from './json.ts';
import { openAiFormat } from './output-schema.ts';
import { ResponsesDecoder } from './responses-decoder.ts';
import type { ModelTurn, OnDelta, UserPart, Wire } from './wire.ts';

const textOf = (part: JsonObject): string => asText(part.text ?? part.refusal);

const encodePart = (part: UserPart): JsonObject =>
  part.type === 'text'
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', image_url: dataUrl(part), detail: 'auto' };

const rebuild = ({ text, calls }: ModelTurn): JsonObject[] => [
  { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] },
  ...calls.map((call) => ({ type: 'function_call', call_id: call.id, name: call.name, arguments: call.arguments })),
];

function replay(item: JsonObject): JsonObject[] {
  if (item.type === 'function_call') {
    const name = replayableName(asText(item.name));
    return [{ ...item, name, arguments: replayableArguments(asText(item.arguments)) }];
  }
  if (item.type === 'message') {
    const content = asObjects(item.content).filter((part) => !isBlank(textOf(part)));
    return content.length > 0 ? [{ ...item, content }] : [];
  }
  // Nothing is stored with the provider, so it cannot look up reasoning that came without its content.
  const isHollow = item.type === 'reasoning' && !item.encrypted_content && asObjects(item.content).length === 0;
  return isHollow ? [] : [item];
}

export const responses = {
  envelope({ config, tools, cacheKey }) {
    const format = openAiFormat(config.output_schema);
    const text = withoutNulls({ format: format && { type: 'json_schema', ...format }, verbosity: config.verbosity });
    const summary = config.reasoning_summary === 'none' ? undefined : config.reasoning_summary;
    return {
      fields: withoutNulls({
        model: splitModel(config.model).id,
        stream: true,
        store: false,
        include: ['reasoning.encrypted_content'],
        prompt_cache_key: cacheKey,
        reasoning: config.effort && withoutNulls({ effort: config.effort, summary }),
        text: Object.keys(text).length > 0 ? text : undefined,
        service_tier: config.service_tier,
        temperature: temperatureOf(config),
        max_output_tokens: config.max_output_tokens,
        // Left unset, `strict` would have the server make every optional argument required.
        tools:
          tools.length > 0
            ? tools.map(({ mcp, ...tool }) => ({ type: 'function', ...tool, strict: false }))
            : undefined,
      }),
      historyKey: 'input',
      // The `instructions` field is not cached.
      lead: [{ role: 'developer', content: systemText(config, !format) }],
    };
  },

  encode(turn) {
    if (turn.role === 'user') return [{ role: 'user', content: turn.parts.map(encodePart) }];
    const items = (turn.items ?? rebuild(turn)).flatMap(replay);
    // Reasoning is rejected without the item that it led to.
    while (items.at(-1)?.type === 'reasoning') items.pop();
    return [
      ...items,
      ...turn.calls.map((call) => ({ type: 'function_call_output', call_id: call.id, output: call.result })),
    ];
  },

  decoder: (onDelta: OnDelta) => new ResponsesDecoder(onDelta),

  read(items) {
    const ofType = (type: string) => items.filter((item) => item.type === type);
    const paragraphs = (texts: string[]) => texts.filter((text) => text !== '').join('\n\n');
    const thoughts = ofType('reasoning').flatMap(({ summary, content }) =>
      asObjects(asObjects(summary).length > 0 ? summary : content),
    );
    return {
      text: paragraphs(ofType('message').map((item) => asObjects(item.content).map(textOf).join(''))),
      reasoning: paragraphs(thoughts.map(textOf)),
      calls: ofType('function_call').map((item) => ({
        id: asText(item.call_id),
        name: asText(item.name),
        arguments: asText(item.arguments),
      })),
    };
  },
} satisfies Wire;
