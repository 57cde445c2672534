import { demand, demandKnownFields, fingerprint, judgeOpenAiSampling } from './dialect.ts';
import { judgeOpenAiSchema } from './schemas.ts';
import type { Json } from './steps.ts';

const PLAN_FIELDS = 'model input tools stream store include prompt_cache_key reasoning text service_tier';
const FIELDS = `${PLAN_FIELDS} temperature top_p max_output_tokens`;
const ID_PREFIXES: Json = { message: 'msg_', reasoning: 'rs_', function_call: 'fc_' };

/** Reasoning is bound to all that came before it. */
export const seal = (body: Json, before: Json[]) =>
  fingerprint(body.model, body.tools, body.text?.format, body.reasoning?.effort, before);

export const functionsOf = ({ tools = [] }: Json): Json[] => tools.flatMap((tool: Json) => tool.tools ?? tool);

function judgeInput(body: Json): void {
  const { input } = body;
  const idsOf = (type: string) => input.filter((item: Json) => item.type === type).map((item: Json) => item.call_id);
  demand(`${idsOf('function_call')}` === `${idsOf('function_call_output')}`, 'calls and outputs do not pair up');
  const ids = input.flatMap((item: Json) => item.id ?? []);
  demand(new Set(ids).size === ids.length, 'duplicate item id');
  for (const [at, item] of input.entries()) {
    demand(!item.id || item.id.startsWith(ID_PREFIXES[item.type] ?? ''), 'foreign item id');
    if (item.role === 'assistant') {
      demand(!JSON.stringify(item.content).includes('"type":"input_text"'), 'input_text from the assistant');
    }
    if (item.type !== 'reasoning') continue;
    demand(item.encrypted_content === seal(body, input.slice(0, at)), 'invalid_encrypted_content');
    const next = input[at + 1];
    demand(next?.type === 'function_call' || next?.role === 'assistant', "type 'reasoning' without its following item");
  }
}

export function judge(body: Json): void {
  demandKnownFields(body, FIELDS);
  demand(body.store === false, 'store must be false');
  demand((body.prompt_cache_key ?? '').length <= 64, 'prompt_cache_key is too long');
  demand(!(body.max_output_tokens < 16), 'max_output_tokens is below 16');
  judgeOpenAiSampling(body, body.reasoning?.effort);
  for (const tool of functionsOf(body)) {
    demandKnownFields(tool, 'type name description parameters strict');
    // Unless it is told not to, the server takes a schema for strict.
    judgeOpenAiSchema(tool.parameters, tool.strict ?? true);
  }
  if (body.text?.format) judgeOpenAiSchema(body.text.format.schema, body.text.format.strict);
  judgeInput(body);
}

/** What a ChatGPT plan refuses beyond that. */
export function judgeForPlan(body: Json): void {
  demandKnownFields(body, PLAN_FIELDS);
  const namespaces = (body.tools ?? []).map((tool: Json) => tool.type === 'namespace' && tool.description && tool.name);
  demand(namespaces.every(Boolean), 'a function outside a namespace');
  for (const item of body.input) {
    demand(item.role !== 'system', 'a system message');
    demand(item.type !== 'function_call' || namespaces.includes(item.namespace), 'a call without its namespace');
  }
}
