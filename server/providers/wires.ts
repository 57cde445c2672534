import type { JsonObject } from '../contract/common.ts';
import type { ReplyContent } from '../contract/events.ts';
import type { WireName } from '../contract/settings.ts';
import { chat } from './chat.ts';
import { messages } from './messages.ts';
import { responses } from './responses.ts';
import type { Wire } from './wire.ts';

export const wires: Record<WireName, Wire> = { responses, messages, chat };

/** A step asks this of its reply several times. */
const contents = new WeakMap<JsonObject[], ReplyContent>();

/** What a reply says. */
export function contentOf({ wire, items }: { wire: WireName; items: JsonObject[] }): ReplyContent {
  const content = contents.get(items) ?? wires[wire].read(items);
  contents.set(items, content);
  return content;
}
