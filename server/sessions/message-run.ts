import type { Usage } from '../contract/common.ts';
import type { Route } from '../providers/credentials.ts';
import type { RunRecord } from '../queue/run-table.ts';
import type { Message } from './message.ts';
import type { Override } from './pins.ts';

export interface MessageInput {
  message: Message;
  override?: Override | undefined;
}

export interface MessageState {
  preview: string;
  afterSeq: number;
  route: Route;
  steps: number;
  usage?: Usage;
  /** Failed attempts at the present step. */
  attempts?: number;
  repaired?: true;
  answersInJson?: true;
  lastReplySeq?: number;
}

/** A run that answers a message in a session. */
export type MessageRun = RunRecord<MessageState> & { sessionId: string };

export const MESSAGE_KIND = 'message';

export const isMessageRun = (run: RunRecord): run is MessageRun => run.kind === MESSAGE_KIND;
