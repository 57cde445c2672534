import { randomBytes } from 'node:crypto';
import type { EventSourceMessage } from 'eventsource-parser';
import type { JsonObject, TokenCounts } from '../contract/common.ts';
import type { Delta, Stop } from '../contract/events.ts';
import { asObject, asText, parseJson } from './json.ts';
import type { Decoder, OnDelta, WireReply } from './wire.ts';

/** In UTF-16 units: several times what any model may write, so only a reply without end gets here. */
const LONGEST_REPLY = 4 * 1024 * 1024;

/** An error as a stream reported it. The request, which knows the endpoint, classifies it. */
export class StreamError extends Error {
  constructor(readonly body: unknown) {
    super('The stream reported an error.');
  }
}

/** What the wires' decoders share: the bound on a reply, and when it counts as whole. */
export abstract class ReplyDecoder implements Decoder {
  /** True once nothing more is to be read. */
  ended = false;
  protected stop: Stop | undefined;
  private size = 0;

  constructor(private readonly onDelta: OnDelta) {}

  push({ data, event }: EventSourceMessage): boolean {
    if (this.ended) return false;
    if (data === '[DONE]') {
      this.ended = true;
      return true;
    }
    const payload = parseJson(data);
    if (event === 'error') throw new StreamError(payload ?? data);
    if (event === 'ping' || event === 'keepalive' || data === '') return false;
    // To skip it would leave a hole in the answer.
    if (payload === undefined) throw new StreamError('The stream held an event that is not JSON.');
    const isProgress = this.accept(asObject(payload), data.length);
    if (this.size > LONGEST_REPLY) this.end('length');
    return isProgress;
  }

  finish(): WireReply | undefined {
    const { stop } = this;
    return stop && { items: this.items(stop === 'complete'), stop, tokens: this.tokens() };
  }

  /** Returns false when the event shows no progress. */
  protected abstract accept(event: JsonObject, size: number): boolean;
  /** A reply that is not whole keeps no calls: they may be cut short, and must never run. */
  protected abstract items(isWhole: boolean): JsonObject[];
  protected abstract tokens(): TokenCounts;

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
