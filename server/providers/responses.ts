import type { JsonObject } from '../contract/common.ts';
import type { Settings, ToolSchema } from '../contract/settings.ts';
import { dataUrl, openAiEffort, replayableArguments, replayableName, systemText, temperatureOf } from './encoding.ts';
import { CHATGPT, splitModel } from './endpoint.ts';
import { asObjects, asText, isBlank, withoutNulls } from './json.ts';
import { openAiFormat } from './output-schema.ts';
import { ResponsesDecoder } from './responses-decoder.ts';
import { declarationOf } from './tool-schema.ts';
import type { ModelTurn, UserPart, Wire } from './wire.ts';

/** A ChatGPT plan takes functions only within a namespace. */
const NAMESPACE = { type: 'namespace', name: 'spool', description: 'The tools of this session.' };

const isPlan = ({ model }: Settings): boolean => splitModel(model).provider === CHATGPT;

const unlessEmpty = (fields: JsonObject): JsonObject | undefined =>
  Object.values(fields).some((value) => value != null) ? withoutNulls(fields) : undefined;

function encodeTools(tools: ToolSchema[], config: Settings): JsonObject[] | undefined {
  if (tools.length === 0) return undefined;
  // Left unset, `strict` would have the server make every optional argument required.
  const functions = tools.map((tool) => ({ type: 'function', ...declarationOf(tool), strict: false }));
  return isPlan(config) ? [{ ...NAMESPACE, tools: functions }] : functions;
}

const textOf = (part: JsonObject): string => asText(part.text ?? part.refusal);

const encodePart = (part: UserPart): JsonObject =>
  part.type === 'text'
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', image_url: dataUrl(part), detail: 'auto' };

const rebuild = ({ text, calls }: ModelTurn, config: Settings): JsonObject[] => [
  { type: 'message', role: 'assistant', content: [{ type: 'output_text', text }] },
  ...calls.map((call) => ({
    type: 'function_call',
    call_id: call.id,
    name: call.name,
    arguments: call.arguments,
    ...(isPlan(config) && { namespace: NAMESPACE.name }),
  })),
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

/** Reasoning is rejected without the item that it led to, which may have been blank or never have come. */
const replayAll = (items: JsonObject[]): JsonObject[] =>
  items.flatMap((item, at) => {
    if (item.type !== 'reasoning') return replay(item);
    const outcome = items.slice(at).find((later) => later.type !== 'reasoning');
    return outcome && replay(outcome).length > 0 ? replay(item) : [];
  });

export const responses = {
  envelope({ config, tools, cacheKey }) {
    const format = openAiFormat(config.output_schema);
    const summary = config.reasoning_summary === 'none' ? undefined : config.reasoning_summary;
    return {
      fields: withoutNulls({
        model: splitModel(config.model).id,
        stream: true,
        store: false,
        include: ['reasoning.encrypted_content'],
        prompt_cache_key: cacheKey,
        reasoning: unlessEmpty({ effort: openAiEffort(config), summary }),
        text: unlessEmpty({ format: format && { type: 'json_schema', ...format }, verbosity: config.verbosity }),
        service_tier: config.service_tier,
        ...(!isPlan(config) && { temperature: temperatureOf(config), max_output_tokens: config.max_output_tokens }),
        tools: encodeTools(tools, config),
      }),
      historyKey: 'input',
      // The `instructions` field is not cached.
      lead: [{ role: 'developer', content: systemText(config) }],
    };
  },

  encode(turn, { config }) {
    if (turn.role === 'user') return [{ role: 'user', content: turn.parts.map(encodePart) }];
    return [
      ...replayAll(turn.items ?? rebuild(turn, config)),
      ...turn.calls.map((call) => ({ type: 'function_call_output', call_id: call.id, output: call.result })),
    ];
  },

  decoder: (onDelta) => new ResponsesDecoder(onDelta),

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
