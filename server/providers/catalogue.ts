import type { ModelSettings } from '../contract/settings.ts';
import { claudeVersion, isOpenAiReasoner } from './encoding.ts';
import { CHATGPT, splitModel } from './endpoint.ts';
import type { ReportedUsage } from './reply-decoder.ts';

export const defaultModels = {
  openai: 'openai/gpt-6.2-sol',
  anthropic: 'anthropic/claude-sonnet-5-6',
  [CHATGPT]: 'chatgpt/gpt-6.2-sol',
};

const PRICED_PROVIDERS = ['openai', 'anthropic', 'openrouter'];
const CACHE_WRITE_FACTOR = 1.25;
/** Past this many input tokens, OpenAI charges twice for input and half as much again for output. */
const OPENAI_LONG_CONTEXT = 272_000;
const LONGEST_OUTPUT = 128_000;

/** Dollars for a million tokens. */
type Prices = [input: number, cached: number, output: number];

/** Models that are newer than the price package. */
const RECENT = new Map<string, Prices>([
  ['openai/gpt-6.3-astra', [8, 0.4, 40]],
  ['openai/gpt-6.2-astra', [8, 0.4, 40]],
  ['openai/gpt-6.2-sol', [2, 0.1, 10]],
  ['openai/gpt-6.1-terra', [1, 0.05, 5]],
  ['anthropic/claude-sonnet-5-6', [2, 0.1, 10]],
  ['anthropic/claude-opus-5-6', [4, 0.2, 20]],
  // Its cached price is not published. A tenth of input is the most that any Claude charges.
  ['anthropic/claude-fable-5-2', [8, 0.8, 40]],
]);

const recentPrices = (model: string) => RECENT.get(model.replace(/-(\d{8}|\d{4}-\d\d-\d\d)$/, ''));

async function lookUp(model: string, usage: Record<string, number>) {
  const { provider, id } = splitModel(model);
  if (!PRICED_PROVIDERS.includes(provider)) return null;
  const { calcPrice } = await import('@pydantic/genai-prices');
  return calcPrice(usage, id, { providerId: provider });
}

/** The input limit, or the size past which the price rises. */
async function contextWindow(model: string): Promise<number | undefined> {
  if (splitModel(model).provider === CHATGPT) return OPENAI_LONG_CONTEXT;
  if (recentPrices(model)) return model.startsWith('openai/') ? OPENAI_LONG_CONTEXT : 1_000_000;
  const known = await lookUp(model, {});
  const price = known?.model_price.input_mtok;
  if (typeof price === 'object' && price.tiers[0]) return price.tiers[0].start;
  const window = known?.model.context_window;
  // From GPT-5 on, a part of the window is set aside for output.
  return window && window >= 400_000 && isOpenAiReasoner(model) ? window - LONGEST_OUTPUT : window;
}

function claudeDefaults(version: number): ModelSettings {
  if (version < 4) return {};
  const max_output_tokens = version >= 5 ? LONGEST_OUTPUT : version >= 4.5 ? 64_000 : 32_000;
  return { effort: 'medium', reasoning_summary: 'auto', max_output_tokens };
}

/** The defaults that go into a pin. Empty for a model that nothing is known of. */
export async function describeModel(model: string): Promise<ModelSettings> {
  const { provider } = splitModel(model);
  const context_window = await contextWindow(model);
  // The "pro" models take only their own effort.
  const takesEffort =
    (provider === 'openai' || provider === CHATGPT) && isOpenAiReasoner(model) && !model.includes('-pro');
  return {
    ...(context_window && { context_window }),
    ...(takesEffort && { effort: 'medium', reasoning_summary: 'auto' }),
    ...(provider === 'anthropic' && claudeDefaults(claudeVersion(model) ?? 0)),
  };
}

/** In dollars: what OpenRouter says it charged, or else the list price. Null when that is unknown. */
export async function costOf(model: string, tokens: ReportedUsage): Promise<number | null> {
  const { outputTokens, cacheReadTokens, cacheWriteTokens, costUsd } = tokens;
  if (costUsd !== undefined && model.startsWith('openrouter/')) return costUsd;
  // No request is empty, so the server has left its usage out.
  if (tokens.inputTokens === 0) return null;
  // A server may leave cached tokens out of its total, and the price package throws at that.
  const inputTokens = Math.max(tokens.inputTokens, cacheReadTokens + cacheWriteTokens);
  const prices = recentPrices(model);
  if (!prices) {
    const known = await lookUp(model, {
      input_tokens: inputTokens,
      output_tokens: outputTokens,
      cache_read_tokens: cacheReadTokens,
      cache_write_tokens: cacheWriteTokens,
    });
    return known?.total_price ?? null;
  }
  const [input, cached, output] = prices;
  const fresh = inputTokens - cacheReadTokens - cacheWriteTokens;
  const inputCost = (fresh + cacheWriteTokens * CACHE_WRITE_FACTOR) * input + cacheReadTokens * cached;
  const outputCost = outputTokens * output;
  const isLong = model.startsWith('openai/') && inputTokens > OPENAI_LONG_CONTEXT;
  return (isLong ? inputCost * 2 + outputCost * 1.5 : inputCost + outputCost) / 1e6;
}
