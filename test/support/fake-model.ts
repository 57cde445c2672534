import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { JsonObject } from '../../server/contract/common.ts';
import type { WireName } from '../../server/contract/settings.ts';
import { chat } from './fake/chat.ts';
import { type Answer, type Dialect, demand, Rejection, type Said } from './fake/dialect.ts';
import { messages } from './fake/messages.ts';
import { PrefixCheck } from './fake/prefix-check.ts';
import { responses } from './fake/responses.ts';
import { judgeForPlan } from './fake/responses-rules.ts';
import { fail, type Json, type ModelRequest, type Reply, type Step, toEvent } from './fake/steps.ts';
import { eventually } from './spool.ts';

export * from './fake/steps.ts';

export const wireNames = ['responses', 'messages', 'chat'] as const;

const dialects: Record<WireName, Dialect> = { responses, messages, chat };
const wireAt: Record<string, WireName> = {
  '/v1/responses': 'responses',
  '/v1/messages': 'messages',
  '/v1/chat/completions': 'chat',
};

const NOTE = /\s*<note topic="([^"]*)">\n([\s\S]*?)\n<\/note>\s*/g;
const LARGEST_MESSAGES_REQUEST = 32 * 2 ** 20;
const NO_REPLY = '(This turn ended without a reply.)';

export type Script = Step[] | ((request: ModelRequest) => Step | Promise<Step>);

export interface FakeOptions {
  /** How many requests may fail to extend the one before, as the first after a transition does. */
  prefixBreaks?: number;
  /** In the fake's tokens, which are four bytes each. Longer requests overflow. */
  contextWindow?: number;
  /** The only key that it takes. */
  key?: string;
  /** Makes it a ChatGPT plan, which refuses more. */
  plan?: { isValid(token: string): boolean };
}

/** For `startSpool`'s `config`: a provider for each wire, named after it, so that one daemon serves all three. */
export const onEveryWire = ({ url }: { url: string }, more: JsonObject = {}) => ({
  providers: Object.fromEntries(wireNames.map((wire) => [wire, { wire, base_url: url, ...more }])),
});

export const tokensOf = (raw: string): number => Math.ceil(Buffer.byteLength(raw) / 4);

function neutral(
  said: Said[],
): Pick<ModelRequest, 'history' | 'notes' | 'lastUserText' | 'toolResults' | 'afterTools'> {
  const history: ModelRequest['history'] = [];
  const notes: ModelRequest['notes'] = [];
  let toolResults: string[] = [];
  let afterTools = false;
  for (const entry of said) {
    if (entry.role === 'result') toolResults.push(entry.text);
    else if (entry.role === 'call' || (entry.role === 'assistant' && entry.text !== NO_REPLY)) toolResults = [];
    afterTools ||= entry.role === 'result';
    if (entry.role === 'assistant') history.push({ role: 'assistant', text: entry.text });
    if (entry.role !== 'user') continue;
    const found = [...entry.text.matchAll(NOTE)].map(([, topic = '', text = '']) => ({ topic, text }));
    notes.push(...found);
    const words = entry.text.replace(NOTE, '');
    if (!words && found.length > 0) continue;
    history.push({ role: 'user', text: words });
    afterTools = false;
  }
  return {
    history,
    notes,
    toolResults,
    afterTools,
    lastUserText: history.findLast(({ role }) => role === 'user')?.text ?? '',
  };
}

function judgeOnAnyWire({ raw, body, tools }: ModelRequest, said: Said[]): void {
  demand(body.stream === true, 'stream must be true');
  if (raw.includes('\\ud')) JSON.parse(raw, (_, value) => demand(value?.isWellFormed?.() ?? true, 'lone surrogate'));
  demand(new Set(tools).size === tools.length, 'tool names repeat');
  for (const name of tools) demand(/^[\w-]{1,64}$/.test(name), `bad tool name ${name}`);
  const ids = said.flatMap((entry) => (entry.role === 'call' ? entry.id : []));
  demand(new Set(ids).size === ids.length && ids.every((id) => id.length <= 64), 'call ids repeat or are too long');
}

/**
 * A model server for all three wires. It refuses what the real ones refuse and checks that the prefix only
 * grows; either fails the test when it ends.
 */
export class FakeModel {
  url = '';
  readonly requests: ModelRequest[] = [];
  /** Indexes of the requests that did not extend an earlier one. */
  readonly breaks: number[] = [];
  readonly complaints: string[] = [];
  maxInFlight = 0;
  private inFlight = 0;
  private readonly prefixes = new PrefixCheck();

  constructor(
    private readonly script: Script,
    private readonly options: FakeOptions,
  ) {}

  async received(count: number): Promise<void> {
    await eventually(() => expect(this.requests.length).toBeGreaterThanOrEqual(count));
  }

  /** Adds to a script that is a list. */
  next(...steps: Step[]): void {
    (this.script as Step[]).push(...steps);
  }

  /** The latest request. */
  get last(): ModelRequest {
    return this.requests.at(-1) ?? expect.fail('no request has come');
  }

  /** For a test that takes the log back to before that request. */
  forgetLastRequest(): void {
    this.prefixes.forgetUnanswered();
  }

  async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const json = (status: number, body: unknown, headers = {}) =>
      void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const { key, plan, contextWindow } = this.options;
    if (key && incoming.headers.authorization !== `Bearer ${key}`) {
      return json(401, { error: { code: 'invalid_api_key', message: 'Incorrect API key provided.' } });
    }
    if (plan && !plan.isValid(`${incoming.headers.authorization}`.replace('Bearer ', ''))) {
      return json(401, { detail: 'Could not validate your credentials.' });
    }
    if (incoming.url?.startsWith('/v1/models')) {
      const models = ['list', 'hide'].map((visibility) => ({ slug: `${visibility}-me`, visibility }));
      return json(200, plan ? { models } : { data: [{ id: 'model', context_length: contextWindow }] });
    }
    const wire = wireAt[incoming.url ?? ''];
    if (!wire) return json(404, { error: { message: 'Not found' } });
    const raw = await text(incoming).catch(() => undefined);
    if (raw === undefined) return;

    this.maxInFlight = Math.max(this.maxInFlight, ++this.inFlight);
    let isOver = false;
    const land = () => {
      if (!isOver) this.inFlight--;
      isOver = true;
    };
    response.once('close', land);
    const dialect = dialects[wire];
    const body: Json = JSON.parse(raw);
    const said = dialect.said(body);
    const request: ModelRequest = {
      ...{ wire, raw, body, headers: incoming.headers, model: body.model },
      instructions: dialect.instructions(body),
      tools: dialect.tools(body),
      images: dialect.images(body),
      ...neutral(said),
    };
    const index = this.requests.push(request) - 1;
    if (!this.prefixes.holds(raw, said, body.prompt_cache_key)) this.breaks.push(index);

    const step = await this.stepFor(request, said, index);
    if (step.kind !== 'hang') land();
    if (step.kind === 'fail') return json(step.status, step.body, step.headers);
    const answer = answerOf(step, raw);
    const [opening, closing] = dialect.stream(answer, body);
    // A plan's streams have no content type.
    if (!plan) response.setHeader('content-type', 'text/event-stream');
    if (step.kind === 'reply' && !response.destroyed) this.prefixes.answered(raw, answer, body.prompt_cache_key);
    if (step.deliver) return void step.deliver(response, [...opening, ...closing].map(toEvent).join(''));
    response.write(opening.map(toEvent).join(''));
    if (step.kind !== 'hang') response.end(step.kind === 'cut' ? '' : closing.map(toEvent).join(''));
  }

  private async stepFor(request: ModelRequest, said: Said[], index: number): Promise<Step> {
    const dialect = dialects[request.wire];
    try {
      judgeOnAnyWire(request, said);
      dialect.judge(request.body, request.headers);
      const { contextWindow = Infinity, plan } = this.options;
      if (plan) judgeForPlan(request.body);
      if (request.wire === 'messages' && request.raw.length > LARGEST_MESSAGES_REQUEST) {
        return fail(413, { type: 'error', error: { type: 'request_too_large', message: 'Request is too large.' } });
      }
      const tokens = tokensOf(request.raw);
      if (tokens > contextWindow) return dialect.overflow(tokens, contextWindow);
      const step = Array.isArray(this.script) ? this.script.shift() : await this.script(request);
      demand(step, 'the script has no step left');
      return step;
    } catch (error) {
      const message = error instanceof Rejection ? error.message : `${(error as Error).stack}`;
      this.complaints.push(`Request ${index}: ${message}`);
      return fail(400, { type: 'error', error: { type: 'invalid_request_error', message } });
    }
  }
}

let replies = 0;

function answerOf({ text = '', reasoning = '', calls = [], usage, stop }: Reply, raw: string): Answer {
  const id = `r${++replies}`;
  return {
    ...{ id, text, reasoning, stop },
    calls: calls.map((call, index) => ({
      id: call.id ?? `call_${id}_${index}`,
      name: call.name,
      arguments: typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments),
    })),
    usage: {
      ...{ inputTokens: tokensOf(raw), outputTokens: tokensOf(text + reasoning) + 10 * calls.length },
      ...{ cacheReadTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0, ...usage },
    },
  };
}

export async function fakeModel(script: Script, options: FakeOptions = {}): Promise<FakeModel> {
  const model = new FakeModel(Array.isArray(script) ? [...script] : script, options);
  const server = createServer((request, response) => void model.serve(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  onTestFinished(() => {
    server.close().closeAllConnections();
    expect(model.complaints, 'requests that the provider refuses').toEqual([]);
    expect(model.breaks.slice(options.prefixBreaks ?? 0), 'requests that do not extend the one before').toEqual([]);
  });
  return model;
}
