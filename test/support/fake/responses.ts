import { type Dialect, partsOf, pieces, type Said, textsOf } from './dialect.ts';
import { functionsOf, judge, seal } from './responses-rules.ts';
import { events, type Json } from './steps.ts';

const INCOMPLETE = { length: 'max_output_tokens', refused: 'content_filter' };

export const responses: Dialect = {
  judge,
  instructions: ({ input }) => textsOf(input[0].content).join(''),
  tools: (body) => functionsOf(body).map(({ name }) => name),
  images: ({ input }) => partsOf(input, 'input_image').map((part) => part.image_url),

  said: ({ input }) =>
    input.flatMap((item: Json, at: number): Said[] => {
      if (item.type === 'function_call') return [{ at, role: 'call', id: item.call_id }];
      if (item.type === 'function_call_output') return [{ at, role: 'result', text: textsOf(item.output).join('') }];
      if (item.role !== 'user' && item.role !== 'assistant') return [];
      return [{ at, role: item.role, text: textsOf(item.content).join('\n\n') }];
    }),

  stream({ id, text, reasoning, calls, usage, stop }, body) {
    const event = (type: string, fields: Json) => ({ type: `response.${type}`, ...fields });
    const thought = reasoning && {
      type: 'reasoning',
      id: `rs_${id}`,
      summary: [{ type: 'summary_text', text: reasoning }],
      encrypted_content: seal(body, body.input),
    };
    const message = text && {
      type: 'message',
      id: `msg_${id}`,
      role: 'assistant',
      status: 'completed',
      content: [{ type: 'output_text', text, annotations: [] }],
    };
    const namespace = body.tools?.find((tool: Json) => tool.type === 'namespace')?.name;
    const output: Json[] = [
      ...[thought, message].filter(Boolean),
      ...calls.map((call) => ({ type: 'function_call', ...call, id: `fc_${call.id}`, call_id: call.id, namespace })),
    ];
    const status = stop ? 'incomplete' : 'completed';
    const incomplete_details = stop && { reason: INCOMPLETE[stop] };
    const counts = {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
    };
    return [
      [
        event('created', { response: { id } }),
        ...pieces(reasoning).map((delta) => event('reasoning_summary_text.delta', { delta, summary_index: 0 })),
        ...pieces(text).map((delta) => event('output_text.delta', { delta, output_index: thought ? 1 : 0 })),
      ],
      [
        ...output.map((item, output_index) => event('output_item.done', { item, output_index })),
        event(status, { response: { id, status, incomplete_details, output, usage: counts } }),
      ],
    ];
  },

  overflow: () =>
    events({
      type: 'response.failed',
      response: { error: { code: 'context_length_exceeded', message: 'Your input exceeds the context window.' } },
    }),
};
