import type { IncomingHttpHeaders } from 'node:http';
import type { TokenCounts } from '../../../server/contract/common.ts';
import type { WireName } from '../../../server/contract/settings.ts';

// biome-ignore lint/suspicious/noExplicitAny: the fake reads whatever JSON it is sent, in order to judge it.
export type Json = any;

/** A request as it came, and what it says whatever its wire. */
export interface ModelRequest {
  wire: WireName;
  raw: string;
  body: Json;
  headers: IncomingHttpHeaders;
  model: string;
  instructions: string;
  /** Their names. */
  tools: string[];
  /** What was said, without Spool's notes, calls and results. */
  history: { role: 'user' | 'assistant'; text: string }[];
  notes: { topic: string; text: string }[];
  lastUserText: string;
  /** The results of the latest reply that made calls, unless a later reply has text from the model. */
  toolResults: string[];
  /** Whether it ends with those results, so that the model is in the middle of a run. */
  afterTools: boolean;
}

export interface Reply {
  text?: string;
  reasoning?: string;
  /** Arguments that are a string are sent as they are. */
  calls?: { name: string; arguments: unknown; id?: string }[];
  usage?: Partial<TokenCounts>;
}

export type Step =
  | ({ kind: 'reply' | 'hang' | 'cut' } & Reply)
  | { kind: 'fail'; status: number; body: unknown; headers?: Record<string, string> };

export const say = (text: string, more: Reply = {}): Step => ({ kind: 'reply', text, ...more });

export const callTools = (calls: Reply['calls'], more: Reply = {}): Step => ({ kind: 'reply', calls, ...more });

export const callTool = (name: string, input: unknown, more?: Reply): Step =>
  callTools([{ name, arguments: input }], more);

/** Streams `text`, and then stays silent for good. */
export const hang = (text = ''): Step => ({ kind: 'hang', text });

/** Streams `text`, and then ends the stream cleanly without its last event. */
export const cut = (text = ''): Step => ({ kind: 'cut', text });

export const fail = (status: number, body: unknown, headers?: Record<string, string>): Step => ({
  kind: 'fail',
  status,
  body,
  headers,
});
