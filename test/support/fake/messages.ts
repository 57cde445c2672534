import { type Dialect, fingerprint, partsOf, pieces, type Said, textsOf } from './dialect.ts';
import { blocksOf, judge, signature } from './messages-rules.ts';
import { fail, type Json } from './steps.ts';

const STOP_REASONS = { length: 'max_tokens', refused: 'refusal' };

export const messages: Dialect = {
  judge,
  instructions: ({ system }) => textsOf(system).join(''),
  tools: ({ tools = [] }) => tools.map(({ name }: Json) => name),
  images: ({ messages }) =>
    partsOf(messages, 'image').map(({ source }) => `data:${source.media_type};base64,${source.data}`),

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

  stream({ id, text, reasoning, calls, usage, stop }, body) {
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
          { type: 'signature_delta', signature: signature(body, body.messages) + fingerprint(reasoning) },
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
          delta: { stop_reason: stop ? STOP_REASONS[stop] : calls.length > 0 ? 'tool_use' : 'end_turn' },
          usage: {
            output_tokens: usage.outputTokens,
            output_tokens_details: { thinking_tokens: usage.reasoningTokens },
          },
        },
        { type: 'message_stop' },
      ],
    ];
  },

  overflow: (tokens, window) =>
    fail(400, {
      type: 'error',
      error: { type: 'invalid_request_error', message: `prompt is too long: ${tokens} tokens > ${window} maximum` },
    }),
};
