import type { Evidence } from '../context/stalls.ts';
import type { Usage } from '../contract/common.ts';
import type { Route } from '../providers/credentials.ts';
import type { RunRecord } from '../queue/run-table.ts';
import type { Message, Note } from './message.ts';
import type { Override } from './pin/pins.ts';

export interface MessageInput {
  /** Absent for a chore. */
  message?: Message;
  override?: Override | undefined;
  /** They go before the message. */
  notes?: Note[] | undefined;
}

/** Work on a session's context that a person asked for. It takes its turn like any message. */
export type Chore =
  { kind: 'compact'; focus?: string | undefined } | { kind: 'reset' } | { kind: 'exclude'; seq: number };

export interface MessageState {
  preview: string;
  afterSeq: number;
  route: Route;
  steps: number;
  usage?: Usage;
  chore?: Chore;
  /** Its `run_start` event. Absent until its input has moved to the log. */
  startSeq?: number;
  lastReplySeq?: number;
  answersInJson?: true;
  filesChanged?: boolean;
  /** Of a sub-agent's run. */
  parentRunId?: string;
  delegated?: true;
  /** Dropped when the run ends. */
  working?: WorkingState | undefined;
}

export interface WorkingState {
  /** The latest reply whose step has been followed by its notes and steering. Its request is then fixed. */
  preparedSeq?: number | undefined;
  repaired?: true;
  evidence?: Evidence;
  hasBackground?: boolean;
  /** Time spent waiting for sub-agents, and when the present wait began. A sub-agent starts with its parent's time. */
  waitedMs?: number;
  waitingSince?: number | undefined;
  /** The stall that a reset is due for. */
  resetFor?: string | undefined;
  /** These are of the present step. */
  attempts?: number | undefined;
  overflow?: 'seen' | 'compacted' | undefined;
  /** Tokens a byte, where an overflow has shown the estimate to be low. */
  density?: number | undefined;
  emptySummaries?: number | undefined;
  summaryOverflows?: number | undefined;
  workspaceStates?: { before: string; after: string } | undefined;
}

/** A run in a session: a message to answer, or a chore. */
export type MessageRun = RunRecord<MessageState> & { sessionId: string };

export const MESSAGE_KIND = 'message';

export const isMessageRun = (run: RunRecord): run is MessageRun => run.kind === MESSAGE_KIND;
