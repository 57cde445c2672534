import { CurrentRun } from '../../sdk/current-run.ts';
import { explanationOf } from '../../sdk/error.ts';
import type { Client, JsonObject, Question, Session, StreamEvent } from '../../sdk/index.ts';
import { answer } from '../../sdk/questions.ts';
import { choicesText, parseAnswer, questionText } from '../approval.ts';
import { shortId } from '../terminal/format.ts';
import { oneLine, plain } from '../terminal/text.ts';
import { Chat, type Frontend, RECENT_EVENTS } from './chat.ts';
import { LineEditor, type Typist } from './line-editor.ts';
import { parseCommand } from './slash-commands.ts';

const QUEUED_SHOWN = 3;

/** A chat with a person, who may type at any time. */
export class TerminalChat implements Frontend, Typist {
  readonly output: LineEditor;
  readonly chat: Chat;
  private readonly activeRun = new CurrentRun();
  private status = 'Working';
  private askedAt = 0;
  private hasWarned = false;
  /** Lines are acted on in the order typed. */
  private work = Promise.resolve();
  private left = () => {};

  constructor(client: Client, session: Session, terminal: NodeJS.WriteStream) {
    this.output = new LineEditor(terminal, this);
    this.chat = new Chat(client, session, this);
  }

  /** Resolves once the person leaves. */
  async run(config: JsonObject | undefined): Promise<void> {
    const { conversation, screen, session } = this.chat;
    const leaving = new Promise<void>((resolve) => {
      this.left = resolve;
    });
    this.enqueue(async () => {
      if (config) await conversation.choose(config);
      const { model, permissions } = await conversation.settings();
      const about = oneLine(`${model} · ${permissions} · ${session.workspace} · /help`);
      screen.print('heading', `${screen.paint('bold', 'Spool')} ${screen.paint('dim', about)}`);
      const after = Math.max(0, session.lastSeq - RECENT_EVENTS);
      if (after > 0) screen.print('heading', screen.paint('dim', `Earlier: spool session show ${shortId(session.id)}`));
      await conversation.replay(after, (event) => {
        this.remember(event);
        this.chat.show(event);
      });
      conversation.listen();
      if (!session.title) await this.rememberLastChat();
    });
    await leaving;
    await this.work;
    conversation.close();
    this.output.close();
  }

  get isBusy(): boolean {
    return this.activeRun.id !== null || this.chat.conversation.queued.length > 0;
  }

  leave(): void {
    this.left();
  }

  onEnd(): void {
    this.leave();
  }

  onLine(line: string, begunAt: number): void {
    this.hasWarned = false;
    if (!line.trim()) return;
    const { approval } = this.chat.conversation.question ?? {};
    // A line that was begun before the question showed is no answer to it, even if it reads "y".
    const isAnswer = approval && begunAt > this.askedAt && !parseCommand(line);
    this.enqueue(async () => {
      if (!isAnswer) return this.send(line);
      const given = parseAnswer(line.trim(), approval);
      if (given) return answer(this.chat.client, approval, given);
      this.notice('Answer the question first, or send your message with /queue.');
      this.output.restore(line);
    });
  }

  onInterrupt(): void {
    this.enqueue(async () => {
      if (await this.chat.conversation.cancel()) return;
      if (this.hasWarned) return this.leave();
      this.notice('Nothing is running. Ctrl-C again, or Ctrl-D, leaves.');
      this.hasWarned = true;
    });
  }

  onStatus(text: string | undefined): void {
    this.status = text ?? 'Writing';
    this.refresh();
  }

  onEvent(event: StreamEvent): void {
    if (event.type === 'connection') return;
    if (event.type === 'run_start') this.status = 'Thinking';
    this.activeRun.admit(event);
    this.refresh();
  }

  onQuestion({ wait, approval, over }: Question): void {
    if (approval) this.chat.screen.print('question', questionText(approval));
    else this.notice(explanationOf(wait));
    this.askedAt = performance.now();
    over.addEventListener('abort', () => this.refresh());
    this.refresh();
  }

  /** The history comes from the log, so that removing a session leaves no copy of its messages. */
  private async rememberLastChat(): Promise<void> {
    const { client, session } = this.chat;
    const { items } = await client.call('GET /v1/sessions', { query: { workspace: session.workspace, limit: 10 } });
    const last = items.find(({ title }) => title);
    if (!last) return;
    const request = { params: { id: last.id }, query: { after: Math.max(0, last.lastSeq - RECENT_EVENTS) } };
    for await (const event of client.list('GET /v1/sessions/:id/events', request)) this.remember(event);
  }

  private remember(event: StreamEvent): void {
    if (event.type === 'message' && !event.from) this.output.remember(event.text);
  }

  private async send(line: string): Promise<void> {
    try {
      await this.chat.act(line, 'steer');
    } catch (error) {
      if (!parseCommand(line)) this.output.restore(line);
      throw error;
    }
  }

  private enqueue(task: () => Promise<void>): void {
    this.work = this.work
      .then(task)
      .catch((error) => this.chat.onError(error))
      .then(() => this.refresh());
  }

  private notice(text: string): void {
    this.chat.screen.print('notice', this.chat.screen.paint('yellow', plain(text)));
  }

  private refresh(): void {
    const { paint, columns } = this.chat.screen;
    const { question, queued } = this.chat.conversation;
    const notes = [
      ...queued.slice(0, QUEUED_SHOWN).map(({ preview }) => `next: ${preview}`),
      ...(this.activeRun.id && !question ? [`${oneLine(this.status, columns - 22)} · Ctrl-C cancels`] : []),
    ];
    const prompt = question?.approval ? `${choicesText(question.approval)}: ` : `${paint(['bold', 'cyan'], '›')} `;
    this.output.setFoot([...notes.map((note) => paint('dim', oneLine(note, columns))), prompt].join('\n'));
  }
}
