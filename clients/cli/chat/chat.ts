import { explanationOf } from '../../sdk/error.ts';
import {
  type Busy,
  type Client,
  Conversation,
  type ConversationListener,
  type Question,
  type Session,
  type StreamEvent,
  type Turn,
} from '../../sdk/index.ts';
import { usageLine } from '../terminal/format.ts';
import { Screen } from '../terminal/screen.ts';
import { type Output, plain } from '../terminal/text.ts';
import { Transcript } from '../terminal/transcript.ts';
import { parseCommand } from './slash-commands.ts';

const RESULT_LINES = 3;
/** How much of a long session is shown again. */
export const RECENT_EVENTS = 200;

/** What a chat needs from whoever feeds it lines. */
export interface Frontend {
  output: Output;
  onStatus?(text: string | undefined): void;
  onEvent?(event: StreamEvent): void;
  onQuestion(question: Question): void;
  leave(): void;
}

/** Shows a session, and acts on lines: messages and slash commands. */
export class Chat implements ConversationListener {
  readonly conversation: Conversation;
  readonly screen: Screen;
  private readonly transcript: Transcript;

  constructor(
    readonly client: Client,
    readonly session: Session,
    private readonly frontend: Frontend,
  ) {
    this.screen = new (class extends Screen {
      override status(text: string | undefined): void {
        frontend.onStatus?.(text);
      }
    })(frontend.output, false, frontend.output);
    const detail = { answers: true, activity: true, conversation: { resultLines: RESULT_LINES } };
    this.transcript = new Transcript(this.screen, detail);
    // The event that named the model may lie before what is shown.
    this.transcript.add({ type: 'pinned', model: session.model, pin: '', seq: 0, runId: null, at: session.createdAt });
    this.conversation = new Conversation(client, session, this);
  }

  /** Returns the run that the line started, if it started one. */
  async act(line: string, busy: Busy): Promise<Turn | undefined> {
    const { client, conversation, frontend } = this;
    let turn: Turn | undefined;
    const start = async (starting: Promise<Turn>) => {
      turn = await starting;
    };
    const command = parseCommand(line) ?? (() => start(conversation.say(line, busy)));
    const text = await command({
      ...{ client, conversation, leave: () => frontend.leave() },
      queue: (message) => start(conversation.say(message)),
      compact: (focus) => start(conversation.compact(focus)),
    });
    // Each is a group of its own, with a blank line before it.
    if (text) this.screen.print(line, `${this.screen.paint('dim', plain(line.trim()))}\n${text}`);
    return turn;
  }

  show(event: StreamEvent): void {
    // Notes are for the model, and a question is shown when it is put.
    if (event.type !== 'note' && !(event.type === 'waiting' && event.hint)) this.transcript.add(event);
    this.frontend.onEvent?.(event);
  }

  async onEvent(event: StreamEvent): Promise<void> {
    this.show(event);
    if (event.type !== 'run_end' || event.status !== 'done' || !event.runId || !this.frontend.output.isTTY) return;
    const { usage } = await this.client.call('GET /v1/runs/:id', { params: { id: event.runId } });
    if (usage.inputTokens > 0) this.screen.print('end', this.screen.paint('dim', usageLine(usage)));
  }

  onQuestion(question: Question): void {
    this.frontend.onQuestion(question);
  }

  onError(error: unknown): void {
    this.screen.print('error', this.screen.paint('red', `✗ ${plain(explanationOf(error))}`));
  }
}
