import type { Environment } from '../contract/common.ts';
import type { Ending } from '../contract/runs.ts';
import type { Pin } from '../contract/settings.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Note } from './message.ts';
import type { MessageRun } from './message-run.ts';
import type { SessionRecord } from './session-table.ts';

/** What goes before a person's follow-up. */
export interface Framing {
  notes: Note[];
  filesChanged: boolean;
}

export interface ModelRequest {
  run: MessageRun;
  pin: Pin;
  signal: AbortSignal;
}

/**
 * What the layer above adds to the sessions that it starts, which are reviews. Such a session gets no date,
 * AGENTS.md or skills. Its first run is the review, and any later one a person's follow-up.
 */
export interface Role {
  /** What the session's tools see. Called at the first tool call of each stretch of running. */
  workspace(session: SessionRecord, pin: Pin, signal: AbortSignal): Promise<Workspace>;
  /** Resolves once the first run may make a request of this size, or with why it may make no more. */
  admit(request: ModelRequest, bytes: number): Promise<Ending | undefined>;
  /** What is wrong with the first run's answer, if anything. The model gets one turn to repair it. */
  checkAnswer(run: MessageRun, answer: string): Promise<string | undefined>;
  /** Called within the write that ends the first run. */
  ended(run: MessageRun, ending: Ending): void;
  /** Called before a follow-up is accepted. */
  frame(session: SessionRecord, env: Environment | undefined): Promise<Framing>;
  /** The session that a name such as a check id stands for. Throws if it knows why there is none. */
  sessionNamed(name: string): string | undefined;
}
