import type { WireName } from '../contract/settings.ts';
import { chat } from './chat.ts';
import { messages } from './messages.ts';
import { responses } from './responses.ts';
import type { Wire } from './wire.ts';

export const wires: Record<WireName, Wire> = { responses, messages, chat };
