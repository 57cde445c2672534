import * as z from 'zod';
import { limits } from './limits.ts';

export const Timestamp = z.string().describe('ISO 8601, UTC');

export const Folder = z
  .string()
  .regex(/^\/[^\0]*$/, 'expected an absolute path')
  .describe('The workspace, or any folder within it');

export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = z.infer<typeof JsonObject>;

const isDeeperThan = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => isDeeperThan(inner, levels - 1)));

/** Much that reads an object recurses. `above` is how many of its levels lie above a schema. */
const shallowObject = (above: number) =>
  JsonObject.refine(
    (value) => !isDeeperThan(value, limits.schemaDepth + above),
    `expected at most ${limits.schemaDepth} levels`,
  );

export const JsonSchema = shallowObject(0);
export const GivenSettings = shallowObject(1).describe("Session settings, with config.toml's keys");

export const Problem = z.object({
  code: z.string(),
  message: z.string(),
  hint: z.string(),
  details: JsonObject.optional(),
});
export type Problem = z.infer<typeof Problem>;

export const Environment = z
  .record(z.string(), z.string())
  .describe("The caller's environment. Keys in it are held in memory only.");
export type Environment = z.infer<typeof Environment>;

export const Usage = z.object({
  inputTokens: z.int().describe('Cached ones included'),
  outputTokens: z.int().describe('Reasoning included'),
  cacheReadTokens: z.int(),
  cacheWriteTokens: z.int(),
  reasoningTokens: z.int(),
  costUsd: z.number().nullable().describe('Null when a price is unknown'),
});
export type Usage = z.infer<typeof Usage>;
export type TokenCounts = Omit<Usage, 'costUsd'>;

export const noUsage: Usage = {
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
  costUsd: 0,
};

export const addUsage = (a: Usage, b: Usage): Usage => ({
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
  cacheReadTokens: a.cacheReadTokens + b.cacheReadTokens,
  cacheWriteTokens: a.cacheWriteTokens + b.cacheWriteTokens,
  reasoningTokens: a.reasoningTokens + b.reasoningTokens,
  costUsd: a.costUsd === null || b.costUsd === null ? null : a.costUsd + b.costUsd,
});

export const PageQuery = z.object({
  limit: z.coerce.number<number>().int().min(1).max(1000).default(100),
  cursor: z
    .string()
    .regex(/^\d{1,15}$/, 'expected the `next` of an earlier page')
    .optional(),
});
export type PageQuery = z.infer<typeof PageQuery>;

export const page = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable().describe('The cursor of the next page') });
export interface Page<Item> {
  items: Item[];
  next: string | null;
}

/** A boolean in a query string. */
export const Flag = z.enum(['true', 'false']).transform((value) => value === 'true');
