import { type Dialect, demand, demandKnownFields, pieces, type Said, textsOf } from './dialect.ts';
import type { Json } from './steps.ts';

const FIELDS =
  'model messages tools stream stream_options reasoning_effort verbosity service_tier temperature max_tokens ' +
  'max_completion_tokens response_format cache_control';

export const chat: Dialect = {
  historyKey: 'messages',
  instructions: ({ messages }) => messages[0].content,
  tools: ({ tools = [] }) => tools.map((tool: Json) => tool.function.name),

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
    demandKnownFields(body, FIELDS);
    demand(body.tools?.length !== 0, 'tools must not be empty');
    const open: string[] = [];
    for (const [at, { role, content, tool_calls = [], tool_call_id }] of body.messages.entries()) {
      demand(role !== 'developer' && (role !== 'system' || at === 0), 'a system message must come first');
      demand(role !== 'user' || body.messages[at - 1]?.role !== 'user', 'two user messages in a row');
      demand(role !== 'assistant' || content || tool_calls.length > 0, 'an empty assistant message');
      demand(open.shift() === tool_call_id, 'calls and results do not pair up');
      for (const call of tool_calls) {
        demand(call.function.arguments.trim().startsWith('{') && JSON.parse(call.function.arguments), 'bad arguments');
        open.push(call.id);
      }
    }
    demand(open.length === 0, 'a call without its result');
  },

  stream({ id, text, reasoning, calls, usage }) {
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
        chunk({}, calls.length > 0 ? 'tool_calls' : 'stop'),
        { id, choices: [], usage: counts },
        '[DONE]',
      ],
    ];
  },

  overflow: (tokens, window) => ({
    error: {
      message: `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens.`,
    },
  }),
};
