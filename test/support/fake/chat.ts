import { parseJson } from '../../../server/providers/json.ts';
import {
  type Dialect,
  demand,
  demandKnownFields,
  judgeOpenAiSampling,
  partsOf,
  pieces,
  type Said,
  textsOf,
} from './dialect.ts';
import { judgeOpenAiSchema } from './schemas.ts';
import { fail, type Json } from './steps.ts';

const FIELDS =
  'model messages tools stream stream_options reasoning_effort verbosity service_tier temperature max_tokens ' +
  'max_completion_tokens response_format cache_control';
const FINISH_REASONS = { length: 'length', refused: 'content_filter' };

const holdsObject = (text: string): boolean => /^\s*\{/.test(text) && parseJson(text) !== undefined;

function judgeSettings(body: Json): void {
  demandKnownFields(body, FIELDS);
  demand(body.tools?.length !== 0, 'tools must not be empty');
  judgeOpenAiSampling(body, body.reasoning_effort);
  for (const tool of body.tools ?? []) {
    demandKnownFields(tool.function, 'name description parameters strict');
    judgeOpenAiSchema(tool.function.parameters, tool.function.strict);
  }
  const format = body.response_format?.json_schema;
  if (format) judgeOpenAiSchema(format.schema, format.strict);
}

/** By the model's name. */
function judgeAsVendor({ model, tools, messages }: Json): void {
  for (const { reasoning_content, tool_calls = [] } of messages.filter(({ role }: Json) => role === 'assistant')) {
    if (tools && model.startsWith('deepseek-')) demand(reasoning_content !== undefined, 'reasoning_content is missing');
    const isSigned = tool_calls.every((call: Json) => call.extra_content?.google?.thought_signature);
    if (model.startsWith('gemini-')) demand(isSigned, 'a call is missing its thought_signature');
  }
}

export const chat: Dialect = {
  instructions: ({ messages }) => messages[0].content,
  tools: ({ tools = [] }) => tools.map((tool: Json) => tool.function.name),
  images: ({ messages }) => partsOf(messages, 'image_url').map((part) => part.image_url.url),

  said: ({ messages }) =>
    messages.flatMap(({ role, content, tool_calls = [] }: Json, at: number): Said[] => {
      if (role === 'system') return [];
      const text = textsOf(content).join('\n\n');
      return [
        ...(content ? [{ at, role: role === 'tool' ? 'result' : role, text }] : []),
        ...tool_calls.map(({ id }: Json) => ({ at, role: 'call', id })),
      ];
    }),

  judge(body) {
    judgeSettings(body);
    judgeAsVendor(body);
    const open: string[] = [];
    for (const [at, { role, content, tool_calls = [], tool_call_id }] of body.messages.entries()) {
      demand(role !== 'developer' && (role !== 'system' || at === 0), 'a system message must come first');
      demand(role !== 'user' || body.messages[at - 1]?.role !== 'user', 'two user messages in a row');
      demand(role !== 'assistant' || content || tool_calls.length > 0, 'an empty assistant message');
      demand(role === 'user' || partsOf([{ content }], 'image_url').length === 0, 'only a user may show an image');
      demand(open.shift() === tool_call_id, 'calls and results do not pair up');
      for (const call of tool_calls) {
        demand(holdsObject(call.function.arguments), 'bad arguments');
        open.push(call.id);
      }
    }
    demand(open.length === 0, 'a call without its result');
  },

  stream({ id, text, reasoning, calls, usage, stop }) {
    const chunk = (delta: Json, finish_reason: string | null = null) => ({
      id,
      choices: [{ index: 0, delta, finish_reason }],
    });
    const counts = {
      prompt_tokens: usage.inputTokens,
      prompt_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
      completion_tokens: usage.outputTokens,
      completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
    };
    return [
      [
        chunk({ role: 'assistant' }),
        ...pieces(reasoning).map((reasoning_content) => chunk({ reasoning_content })),
        ...pieces(text).map((content) => chunk({ content })),
      ],
      [
        ...calls.flatMap((call, index) => [
          chunk({
            tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }],
          }),
          ...pieces(call.arguments).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
        ]),
        chunk({}, stop ? FINISH_REASONS[stop] : calls.length > 0 ? 'tool_calls' : 'stop'),
        { id, choices: [], usage: counts },
        '[DONE]',
      ],
    ];
  },

  overflow: (tokens, window) =>
    fail(400, {
      error: {
        message: `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
      },
    }),
};
