import type { JsonObject } from '../contract/common.ts';
import type { ReplyContent, ToolCall } from '../contract/events.ts';
import type { Pin } from '../contract/settings.ts';
import type { OnDelta, ReplyDecoder } from './reply-decoder.ts';

export type { OnDelta };

export type UserPart = { type: 'text'; text: string } | { type: 'image'; mediaType: string; base64: string };

export interface AnsweredCall extends ToolCall {
  /** Never blank. */
  result: string;
  failed: boolean;
}

/** Messages and notes that stand together. No text part is blank, and two of these never follow each other. */
export interface UserTurn {
  role: 'user';
  parts: UserPart[];
}

/** A reply with the results of its calls. It has some text, or a call. */
export interface ModelTurn {
  role: 'model';
  /** Empty or not blank. */
  text: string;
  calls: AnsweredCall[];
  /**
   * The provider's own items, to go back as they came. Absent when the reply is from another wire or
   * segment: it is then rebuilt from `text` and `calls`, whose ids are ones that every provider takes.
   */
  items?: JsonObject[];
}

export type Turn = UserTurn | ModelTurn;

/** All that a request holds beside the history. */
export interface RequestSettings extends Pick<Pin, 'config' | 'tools'> {
  cacheKey: string;
}

export interface Envelope {
  /** The body without its history. */
  fields: JsonObject;
  /** The body's last key, which holds the history. */
  historyKey: string;
  /** What stands in the history before the first turn. */
  lead: JsonObject[];
}

/**
 * One provider protocol. `envelope` and `encode` are pure, and their output for a stored session must
 * never change: each request has to extend the one before it, across upgrades too.
 */
export interface Wire {
  envelope(settings: RequestSettings): Envelope;
  encode(turn: Turn, settings: RequestSettings): JsonObject[];
  decoder(onDelta: OnDelta): ReplyDecoder;
  /** What a reply's items say. Call ids are distinct within the reply. */
  read(items: JsonObject[]): ReplyContent;
}
