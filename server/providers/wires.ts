import type { WireName } from '../contract/settings.ts';
import { chat } from './chat.ts';
import { messages } from './messages.ts';
import type { ReplyDecoder } from './reply-decoder.ts';
import { responses } from './responses.ts';
import type { OnDelta, Wire } from './wire.ts';

export const wires: Record<WireName, { decoder(onDelta: OnDelta): ReplyDecoder } & Wire> = {
  responses,
  messages,
  chat,
};
