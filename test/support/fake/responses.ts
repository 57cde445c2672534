import { type Dialect, demand, demandKnownFields, fingerprint, pieces, type Said, textsOf } from './dialect.ts';
import type { Json } from './steps.ts';

const FIELDS =
  'model input tools stream store include prompt_cache_key reasoning text service_tier temperature max_output_tokens';

/** Reasoning is bound to all that came before it. */
const seal = (body: Json, before: Json[]) =>
  fingerprint(body.model, body.tools, body.text?.format, body.reasoning?.effort, before);

export const responses: Dialect = {
  historyKey: 'input',
  instructions: ({ input }) => textsOf(input[0].content).join(''),
  tools: ({ tools = [] }) => tools.flatMap((tool: Json) => tool.tools ?? tool).map(({ name }: Json) => name),

  said: ({ input }) =>
    input.flatMap((item: Json, at: number): Said[] => {
      if (item.type === 'function_call') return [{ at, role: 'call', id: item.call_id }];
      if (item.type === 'function_call_output') return [{ at, role: 'result', text: textsOf(item.output).join('') }];
      if (item.role !== 'user' && item.role !== 'assistant') return [];
      return [{ at, role: item.role, text: textsOf(item.content).join('\n\n') }];
    }),

  judge(body) {
    demandKnownFields(body, FIELDS);
    demand(body.store === false, 'store must be false');
    demand((body.prompt_cache_key ?? '').length <= 64, 'prompt_cache_key is too long');
    demand(!(body.temperature !== undefined && body.reasoning?.effort !== 'none' && body.reasoning), 'temperature');
    const idsOf = (type: string) =>
      body.input.filter((item: Json) => item.type === type).map((item: Json) => item.call_id);
    demand(`${idsOf('function_call')}` === `${idsOf('function_call_output')}`, 'calls and outputs do not pair up');
    const ids = body.input.flatMap((item: Json) => item.id ?? []);
    demand(new Set(ids).size === ids.length, 'duplicate item id');
    for (const [at, item] of body.input.entries()) {
      if (item.role === 'assistant') {
        demand(!JSON.stringify(item.content).includes('"type":"input_text"'), 'input_text from the assistant');
      }
      if (item.type !== 'reasoning') continue;
      demand(item.encrypted_content === seal(body, body.input.slice(0, at)), 'invalid_encrypted_content');
      const next = body.input[at + 1];
      demand(next?.type === 'function_call' || next?.role === 'assistant', 'reasoning without its following item');
    }
  },

  stream({ id, text, reasoning, calls, usage }, body) {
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
    const output = [thought, message]
      .filter(Boolean)
      .concat(calls.map((call): Json => ({ type: 'function_call', ...call, id: `fc_${call.id}`, call_id: call.id })));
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
        event('completed', { response: { id, status: 'completed', output, usage: counts } }),
      ],
    ];
  },

  overflow: () => ({ error: { code: 'context_length_exceeded', message: 'Your input exceeds the context window.' } }),
};
