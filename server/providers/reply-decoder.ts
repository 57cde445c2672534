import { randomBytes } from 'node:crypto';
import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject, TokenCounts } from '../contract/common.ts';
import type { Delta, Stop } from '../contract/events.ts';
import { asObject, asText, parseJson } from './json.ts';

/** In UTF-16 units: several times what any model may write, so only a reply without end gets here. */
const LONGEST_REPLY = 4 * 1024 * 1024;

/** What is kept of such a reply, which every later request would carry. */
const RUNAWAY = { items: 16, characters: 8192 };

/** Token counts, and the cost where the server states one. */
export type ReportedUsage = TokenCounts & { costUsd?: number };

export interface WireReply {
  items: JsonObject[];
  stop: Stop;
  tokens: ReportedUsage;
}

export type OnDelta = (channel: Delta['channel'], text: string) => void;

const clip = (items: JsonObject[]): JsonObject[] =>
  JSON.parse(JSON.stringify(items.slice(0, RUNAWAY.items)), (_, value) =>
    typeof value === 'string' ? value.slice(0, RUNAWAY.characters).toWellFormed() : value,
  );

/** An error as a stream reported it. The request, which knows the endpoint, classifies it. */
export class StreamError extends Error {
  constructor(readonly body: unknown) {
    super('The stream reported an error.');
  }
}

/** What the wires' decoders share: the bound on a reply, and when it counts as whole. */
export abstract class ReplyDecoder {
  /** True once nothing more is to be read. */
  ended = false;
  protected stop: Stop | undefined;
  private size = 0;

  constructor(private readonly onDelta: OnDelta) {}

  /** Whether the event added to the reply, as no keep-alive does, whatever its form. Throws a StreamError. */
  push(message: EventSourceMessage): boolean {
    const sizeBefore = this.size;
    this.read(message);
    if (this.size > LONGEST_REPLY) this.end('length');
    return this.size > sizeBefore;
  }

  private read({ data, event }: EventSourceMessage): void {
    if (data === '[DONE]') {
      this.ended = true;
      return;
    }
    const payload = parseJson(data);
    if (event === 'error') throw new StreamError(payload ?? data);
    if (event === 'ping' || event === 'keepalive' || data === '') return;
    // To skip it would leave a hole in the answer.
    if (payload === undefined) throw new StreamError('The stream held an event that is not JSON.');
    this.accept(asObject(payload), data.length);
  }

  /** Undefined when the stream ended without its last event. */
  finish(): WireReply | undefined {
    const { stop } = this;
    if (!stop) return undefined;
    const items = this.items(stop === 'complete');
    return { items: this.size > LONGEST_REPLY ? clip(items) : items, stop, tokens: this.tokens() };
  }

  /** `size` is that of the event's text. */
  protected abstract accept(event: JsonObject, size: number): void;
  /** A reply that is not whole keeps no calls: they may be cut short, and must never run. */
  protected abstract items(isWhole: boolean): JsonObject[];
  protected abstract tokens(): ReportedUsage;

  protected end(stop: Stop): void {
    this.stop = stop;
    this.ended = true;
  }

  /** Counts what is held in memory against the bound. */
  protected hold(size: number): void {
    this.size += size;
  }

  /** A fragment's text: counted, and shown to listeners if it has a channel. */
  protected take(fragment: unknown, channel?: Delta['channel']): string {
    const text = asText(fragment);
    this.hold(text.length);
    if (text && channel) this.onDelta(channel, text);
    return text;
  }
}

/** Returns a function that keeps a call's id, unless it is missing or was used before in this reply. */
export function distinctIds(): (id: unknown) => string {
  const used = new Set(['']);
  return (given) => {
    // Nine letters and digits is the one form that every chat template takes.
    const id = used.has(asText(given)) ? randomBytes(5).toString('hex').slice(1) : asText(given);
    used.add(id);
    return id;
  };
}

/** Some servers send a call's arguments as an object, not as its JSON. */
export const argumentsText = (value: unknown): string =>
  typeof value === 'string' || value == null ? asText(value) : JSON.stringify(value);
