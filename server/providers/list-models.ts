import type { JsonObject } from '../contract/common.ts';
import type { Endpoint } from './endpoint.ts';
import { connectionError, refusalError, strangeAnswerError } from './failures.ts';
import { asCount, asObject, asObjects, asText } from './json.ts';
import { apiUrl, readBody, send, succeeded } from './transport.ts';

const LONGEST_LIST = 16 * 1024 * 1024;

export interface ListedModel {
  id: string;
  contextWindow: number | null;
}

async function get(endpoint: Endpoint, url: URL, signal: AbortSignal): Promise<JsonObject> {
  const unreachable = (error: unknown) => {
    throw connectionError(endpoint, signal.aborted ? new Error('no answer in time') : error);
  };
  const response = await send(endpoint, url, signal).catch(unreachable);
  const body = await readBody(response, LONGEST_LIST).catch(unreachable);
  if (succeeded(response)) return asObject(body);
  throw refusalError(endpoint, { status: response.statusCode, headers: response.headers, body });
}

/** The windows that llama-server and ollama run with, which are often far below what a model was trained for. */
async function servedWindows(endpoint: Endpoint, models: JsonObject[], signal: AbortSignal) {
  const ask = (path: string): Promise<JsonObject> =>
    get(endpoint, apiUrl(endpoint, `/..${path}`), signal).catch(() => ({}));
  const [first] = models;
  if (models.length === 1 && first?.owned_by === 'llamacpp') {
    return new Map([[first.id, asObject((await ask('/props')).default_generation_settings).n_ctx]]);
  }
  const isOllama = endpoint.provider === 'ollama' || models.some((model) => model.owned_by === 'library');
  // It tells only of the models that it has loaded.
  const loaded = isOllama ? asObjects((await ask('/api/ps')).models) : [];
  return new Map(loaded.map((model) => [model.name, model.context_length]));
}

/** A ChatGPT plan has a list of its own form, with some models that are not on offer. */
const planModels = ({ models }: JsonObject): JsonObject[] =>
  asObjects(models).flatMap((model) => (model.visibility === 'list' ? { ...model, id: model.slug } : []));

export async function listModels(endpoint: Endpoint, signal: AbortSignal): Promise<ListedModel[]> {
  const url = apiUrl(endpoint, '/models');
  if (endpoint.wire === 'messages') url.searchParams.set('limit', '1000');
  const list = await get(endpoint, url, signal);
  if (!('data' in list || 'models' in list)) throw strangeAnswerError(endpoint, list, 'a list of models');
  const models = ('data' in list ? asObjects(list.data) : planModels(list)).filter((model) => asText(model.id));
  const served = await servedWindows(endpoint, models, signal);
  return models.map((model) => {
    const { max_model_len, context_length, max_input_tokens, context_window } = model;
    const windows = [served.get(model.id), max_model_len, context_length, max_input_tokens, context_window];
    return { id: asText(model.id), contextWindow: windows.map(asCount).find(Boolean) ?? null };
  });
}
