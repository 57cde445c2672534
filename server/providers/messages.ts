import type { JsonObject } from '../contract/common.ts';
import type { Settings } from '../contract/settings.ts';
import { claudeVersion, replayableName, systemText } from './encoding.ts';
import { splitModel } from './endpoint.ts';
import { asObject, asText, isBlank, parseJson, withoutNulls } from './json.ts';
import { MessagesDecoder } from './messages-decoder.ts';
import { anthropicFormat } from './output-schema.ts';
import { declarationOf } from './tool-schema.ts';
import type { AnsweredCall, ModelTurn, UserPart, Wire } from './wire.ts';

/** The wire demands a limit. This one is for models that the catalogue does not know. */
const DEFAULT_MAX_TOKENS = 8192;
const LEAST_THINKING = 1024;
const THINKING_BUDGETS = { minimal: 1024, low: 4096, medium: 10_000, high: 24_000, xhigh: 32_000, max: 48_000 };
const CACHE_MARKER = { type: 'ephemeral' };

function reasoningFields(config: Settings, maxTokens: number): { thinking?: JsonObject; effort?: string } {
  const { effort, model, reasoning_summary } = config;
  if (!effort) return {};
  if ((claudeVersion(model) ?? Infinity) <= 4.5) {
    // The budget comes out of `max_tokens`, and must leave room for an answer.
    const budget = effort === 'none' ? 0 : Math.min(THINKING_BUDGETS[effort], Math.floor(maxTokens * 0.75));
    return budget < LEAST_THINKING ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
  }
  // Newer models reject thinking that is turned off; the lowest effort is as near as they go.
  if (effort === 'none') return { effort: 'low' };
  return {
    thinking: reasoning_summary === 'none' ? { type: 'adaptive' } : { type: 'adaptive', display: 'summarized' },
    effort: effort === 'minimal' ? 'low' : effort,
  };
}

const encodePart = (part: UserPart): JsonObject =>
  part.type === 'text'
    ? { type: 'text', text: part.text }
    : { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.base64 } };

const encodeResult = ({ id, result, failed }: AnsweredCall): JsonObject => ({
  type: 'tool_result',
  tool_use_id: id,
  content: result,
  ...(failed && { is_error: true }),
});

const rebuild = ({ text, calls }: ModelTurn): JsonObject[] => [
  { type: 'text', text },
  ...calls.map((call) => ({ type: 'tool_use', id: call.id, name: call.name, input: parseJson(call.arguments) })),
];

function replay(block: JsonObject): JsonObject[] {
  if (block.type === 'text' && isBlank(block.text)) return [];
  if (block.type !== 'tool_use') return [block];
  return [{ ...block, name: replayableName(asText(block.name)), input: asObject(block.input) }];
}

export const messages = {
  envelope({ config, tools }) {
    const maxTokens = config.max_output_tokens ?? DEFAULT_MAX_TOKENS;
    const { thinking, effort } = reasoningFields(config, maxTokens);
    const format = (claudeVersion(config.model) ?? Infinity) >= 4.5 ? anthropicFormat(config.output_schema) : undefined;
    const { service_tier } = config;
    return {
      // No temperature: current models reject it.
      fields: withoutNulls({
        model: splitModel(config.model).id,
        stream: true,
        max_tokens: maxTokens,
        thinking,
        output_config: effort || format ? withoutNulls({ effort, format }) : undefined,
        service_tier: service_tier === 'auto' || service_tier === 'standard_only' ? service_tier : undefined,
        // This marker follows the last block by itself, so the history's bytes never change.
        cache_control: CACHE_MARKER,
        system: [{ type: 'text', text: systemText(config), cache_control: CACHE_MARKER }],
        tools:
          tools.length > 0
            ? tools.map(declarationOf).map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters }))
            : undefined,
      }),
      historyKey: 'messages',
      lead: [],
    };
  },

  encode(turn) {
    if (turn.role === 'user') return [{ role: 'user', content: turn.parts.map(encodePart) }];
    const content = (turn.items ?? rebuild(turn)).flatMap(replay);
    // A message may not end in thinking, as one that was cut off can.
    while (asText(content.at(-1)?.type).endsWith('thinking')) content.pop();
    const reply = { role: 'assistant', content };
    return turn.calls.length > 0 ? [reply, { role: 'user', content: turn.calls.map(encodeResult) }] : [reply];
  },

  decoder: (onDelta) => new MessagesDecoder(onDelta),

  read(blocks) {
    const ofType = (type: string) => blocks.filter((block) => block.type === type);
    const joined = (type: string) =>
      ofType(type)
        .map((block) => asText(block[type]))
        .join('');
    return {
      text: joined('text'),
      reasoning: joined('thinking'),
      calls: ofType('tool_use').map(({ id, name, input }) => ({
        id: asText(id),
        name: asText(name),
        arguments: typeof input === 'string' ? input : JSON.stringify(input),
      })),
    };
  },
} satisfies Wire;
