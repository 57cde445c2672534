import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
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
  /** As data URLs. */
  images: string[];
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
  stop?: 'length' | 'refused';
  /** Takes over the sending of the reply's stream, to spoil it. The headers are set and not yet sent. */
  deliver?(response: ServerResponse, stream: string): unknown;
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

/** As a server-sent event. A string is sent as it is. */
export const toEvent = (data: Json): string =>
  `${data.type ? `event: ${data.type}\n` : ''}data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;

/** A stream of just these events, for what only one wire or one server does. */
export const events = (...data: Json[]): Step => ({
  kind: 'cut',
  deliver: (response) => response.end(data.map(toEvent).join('')),
});

export const fail = (status: number, body: unknown, headers?: Record<string, string>): Step => ({
  kind: 'fail',
  status,
  body,
  headers,
});
