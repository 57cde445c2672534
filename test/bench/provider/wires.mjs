// For each wire, an answer as server-sent events: `opening`, one `delta` for each piece, then `closing`.
// The answer is a `call` ({ name, arguments }) or a `text`; `serial` makes its ids unique.

const event = (type, fields) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;

function responses({ serial, call, text, usage: { input, cached } }) {
  const response = { id: `resp_${serial}`, object: 'response', created_at: 1, model: 'fake' };
  const part = { type: 'output_text', text, annotations: [] };
  const item = call
    ? { type: 'function_call', id: `fc_${serial}`, call_id: `call_${serial}`, ...call, status: 'completed' }
    : { type: 'message', id: `msg_${serial}`, role: 'assistant', status: 'completed', content: [part] };
  const unfinished = { ...item, status: 'in_progress', ...(call ? { arguments: '' } : { content: [] }) };
  const place = { item_id: item.id, output_index: 0, ...(!call && { content_index: 0 }) };
  const usage = {
    ...{ input_tokens: input, output_tokens: 10, total_tokens: input + 10 },
    input_tokens_details: { cached_tokens: cached },
  };
  return {
    opening: [
      event('response.created', { response: { ...response, status: 'in_progress', output: [] } }),
      event('response.output_item.added', { output_index: 0, item: unfinished }),
      call ? '' : event('response.content_part.added', { ...place, part: { ...part, text: '' } }),
    ].join(''),
    delta: (delta) => event(`response.${call ? 'function_call_arguments' : 'output_text'}.delta`, { ...place, delta }),
    closing: [
      call
        ? event('response.function_call_arguments.done', { ...place, arguments: call.arguments })
        : event('response.output_text.done', { ...place, text }) +
          event('response.content_part.done', { ...place, part }),
      event('response.output_item.done', { output_index: 0, item }),
      event('response.completed', { response: { ...response, status: 'completed', output: [item], usage } }),
    ].join(''),
  };
}

function messages({ serial, call, usage: { input, cached } }) {
  const usage = { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: 1 };
  const message = { id: `msg_${serial}`, type: 'message', role: 'assistant', model: 'fake', content: [], usage };
  const block = call
    ? { type: 'tool_use', id: `toolu_${serial}`, name: call.name, input: {} }
    : { type: 'text', text: '' };
  return {
    opening: event('message_start', { message }) + event('content_block_start', { index: 0, content_block: block }),
    delta: (piece) =>
      event('content_block_delta', {
        index: 0,
        delta: call ? { type: 'input_json_delta', partial_json: piece } : { type: 'text_delta', text: piece },
      }),
    closing: [
      event('content_block_stop', { index: 0 }),
      event('message_delta', { delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 10 } }),
      event('message_stop'),
    ].join(''),
  };
}

function chat({ serial, call, usage: { input, cached } }) {
  const head = { id: `chatcmpl-${serial}`, object: 'chat.completion.chunk', created: 1, model: 'fake' };
  const chunk = (fields) => `data: ${JSON.stringify({ ...head, ...fields })}\n\n`;
  const choice = (delta, finish_reason = null) => chunk({ choices: [{ index: 0, delta, finish_reason }] });
  const called = call && { index: 0, id: `call_${serial}`, type: 'function', function: { ...call, arguments: '' } };
  const usage = { prompt_tokens: input, completion_tokens: 10, prompt_tokens_details: { cached_tokens: cached } };
  return {
    opening: choice({ role: 'assistant', ...(call ? { tool_calls: [called] } : { content: '' }) }),
    delta: (piece) =>
      choice(call ? { tool_calls: [{ index: 0, function: { arguments: piece } }] } : { content: piece }),
    closing: `${choice({}, call ? 'tool_calls' : 'stop')}${chunk({ choices: [], usage })}data: [DONE]\n\n`,
  };
}

export const wireAt = { '/v1/responses': responses, '/v1/messages': messages, '/v1/chat/completions': chat };
