import { hash } from 'node:crypto';
import type { TokenCounts } from '../../../server/contract/common.ts';
import type { Json, Reply, Step } from './steps.ts';

/** One entry of a history, whatever its wire. `at` is its index in the wire's own list. */
export type Said = { at: number } & (
  | { role: 'user' | 'assistant' | 'result'; text: string }
  | { role: 'call'; id: string }
);

export interface Answer {
  id: string;
  text: string;
  reasoning: string;
  calls: { id: string; name: string; arguments: string }[];
  usage: TokenCounts;
  stop: Reply['stop'];
}

/** How the fake speaks one wire. */
export interface Dialect {
  instructions(body: Json): string;
  tools(body: Json): string[];
  said(body: Json): Said[];
  /** As data URLs. */
  images(body: Json): string[];
  /** Throws a Rejection where the real service would refuse. */
  judge(body: Json, headers: Record<string, unknown>): void;
  /** A reply's events: those up to the end of its text, and the rest. */
  stream(answer: Answer, body: Json): [opening: Json[], closing: Json[]];
  overflow(tokens: number, window: number): Step;
}

export class Rejection extends Error {}

export function demand(condition: unknown, complaint: string): asserts condition {
  if (!condition) throw new Rejection(complaint);
}

export function demandKnownFields(body: Json, known: string): void {
  for (const key of Object.keys(body)) demand(known.split(' ').includes(key), `unknown field ${key}`);
}

export function judgeOpenAiSampling({ model, temperature, top_p }: Json, effort: string | undefined): void {
  const reasons = effort !== undefined && effort !== 'none';
  demand(!reasons || (temperature ?? top_p) === undefined, 'temperature or top_p with reasoning');
  demand(effort !== 'none' || !/^gpt-6\.[23]/.test(model), 'an effort that the model lacks');
}

export const partsOf = (messages: Json[], type: string): Json[] =>
  messages.flatMap(({ content }) => (Array.isArray(content) ? content.filter((part) => part.type === type) : []));

export const fingerprint = (...parts: unknown[]): string => hash('sha1', JSON.stringify(parts));

/** Text in a few pieces, as a model streams it. */
export const pieces = (text: string): string[] =>
  text.match(new RegExp(`.{1,${Math.max(6, text.length >> 4)}}`, 'gsu')) ?? [];

export const textsOf = (content: Json): string[] =>
  typeof content === 'string' ? [content] : (content ?? []).flatMap((part: Json) => part.text ?? []);
