import { type Dialect, demand, demandKnownFields, fingerprint, pieces, type Said, textsOf } from './dialect.ts';
import type { Json } from './steps.ts';

const FIELDS = 'model max_tokens system tools messages stream thinking output_config cache_control service_tier';

const signature = (body: Json, before: Json[]) => fingerprint(body.model, body.system, body.tools, before);

const blocksOf = (message: Json, type: string): Json[] =>
  message?.content.filter((block: Json) => block.type === type) ?? [];

export const messages: Dialect = {
  historyKey: 'messages',
  instructions: ({ system }) => textsOf(system).join(''),
  tools: ({ tools = [] }) => tools.map(({ name }: Json) => name),

  said: ({ messages }) =>
    messages.flatMap((message: Json, at: number): Said[] => {
      const text = textsOf(message.content).join('\n\n');
      return [
        ...blocksOf(message, 'tool_result').map(
          ({ content }): Said => ({ at, role: 'result', text: textsOf(content).join('') }),
        ),
        ...(text || blocksOf(message, 'image').length > 0 ? [{ at, role: message.role, text }] : []),
        ...blocksOf(message, 'tool_use').map(({ id }): Said => ({ at, role: 'call', id })),
      ];
    }),

  judge(body, headers) {
    demandKnownFields(body, FIELDS);
    demand(headers['anthropic-version'], 'anthropic-version is required');
    demand(body.max_tokens > 0, 'max_tokens is required');
    demand(body.messages[0]?.role === 'user', 'the first message must be from the user');
    demand(body.messages.at(-1).role === 'user', 'the last message must be from the user');
    for (const [at, message] of body.messages.entries()) {
      demand(message.content.length > 0, 'empty content');
      for (const { text } of blocksOf(message, 'text')) demand(/\S/.test(text), 'blank text block');
      for (const block of blocksOf(message, 'thinking')) {
        demand(
          block.signature === signature(body, body.messages.slice(0, at)),
          'The thinking block is bound to a different conversation',
        );
      }
      for (const { id, input } of blocksOf(message, 'tool_use')) {
        demand(/^[\w-]+$/.test(id), 'bad tool_use id');
        demand(input?.constructor === Object, 'input must be an object');
      }
      const asked = blocksOf(body.messages[at - 1], 'tool_use').map(({ id }) => id);
      const head = message.content.slice(0, asked.length).map((block: Json) => block.tool_use_id);
      demand(`${asked}` === `${head}`, 'tool_use without its tool_result');
      demand(blocksOf(message, 'tool_result').length === asked.length, 'orphan tool_result');
    }
  },

  stream({ id, text, reasoning, calls, usage }, body) {
    let index = -1;
    const block = (content_block: Json, deltas: Json[]) => [
      { type: 'content_block_start', index: ++index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
    const input = {
      input_tokens: usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens,
      cache_read_input_tokens: usage.cacheReadTokens,
      cache_creation_input_tokens: usage.cacheWriteTokens,
    };
    const opening: Json[] = [{ type: 'message_start', message: { id, usage: { ...input, output_tokens: 1 } } }];
    if (reasoning) {
      opening.push(
        ...block({ type: 'thinking', thinking: '', signature: '' }, [
          ...pieces(reasoning).map((thinking) => ({ type: 'thinking_delta', thinking })),
          { type: 'signature_delta', signature: signature(body, body.messages) },
        ]),
      );
    }
    if (text)
      opening.push(
        ...block(
          { type: 'text', text: '' },
          pieces(text).map((text) => ({ type: 'text_delta', text })),
        ),
      );
    return [
      opening,
      [
        ...calls.flatMap((call) =>
          block(
            { type: 'tool_use', id: call.id, name: call.name, input: {} },
            pieces(call.arguments).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
          ),
        ),
        {
          type: 'message_delta',
          delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
          usage: {
            output_tokens: usage.outputTokens,
            output_tokens_details: { thinking_tokens: usage.reasoningTokens },
          },
        },
        { type: 'message_stop' },
      ],
    ];
  },

  overflow: (tokens, window) => ({
    type: 'error',
    error: { type: 'invalid_request_error', message: `prompt is too long: ${tokens} tokens > ${window} maximum` },
  }),
};
