import { CurrentRun } from '../../sdk/current-run.ts';
import type { ConnectionChange, Delta, SessionEventOf, StreamEvent, ToolCall } from '../../sdk/index.ts';
import { type Addition, ShownText } from '../../sdk/shown-text.ts';
import { EventText, subjectOf } from './event-text.ts';
import { duration, shortId } from './format.ts';
import type { Screen } from './screen.ts';
import { oneLine, plain } from './text.ts';

export interface Detail {
  /** The model's text, as it streams. */
  answers?: boolean;
  /** A line for each tool call. */
  activity?: boolean;
  /** Who said what, reasoning, notes, how runs ended, and this many lines of each tool result. */
  conversation?: { resultLines: number };
}

const connectionNotices = {
  lost: 'Lost the daemon. Reconnecting; nothing that it accepted is lost.',
  stopped: 'The daemon was stopped. Waiting for it to return (`spool daemon start`).',
};

/** Shows events to a person, stored or live. Retries and warnings show at every level of detail. */
export class Transcript {
  private readonly openCalls = new Map<string, ToolCall>();
  /** What is on the screen of the reply under way, and of all replies before it in this run. */
  private readonly partial = new ShownText();
  private complete = '';
  private readonly run = new CurrentRun();
  private readonly text: EventText;
  private thought = '';
  private isReview = false;
  private model: string | undefined;
  private speaker: 'person' | 'model' | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly detail: Detail,
  ) {
    this.text = new EventText(screen, detail.conversation?.resultLines);
  }

  hasShown(answer: string): boolean {
    return this.complete.includes(answer);
  }

  add(event: StreamEvent): void {
    const { screen } = this;
    const { conversation } = this.detail;
    if (!this.run.admit(event)) return;
    switch (event.type) {
      case 'connection':
        this.connection(event);
        break;
      case 'transition':
        screen.print('transition', this.text.transition(event));
        break;
      case 'plan':
        if (this.detail.activity) screen.print('plan', this.text.plan(event.items));
        break;
      case 'agent':
        if (this.detail.activity) screen.print('tools', screen.paint('dim', `↳ sub-agent ${shortId(event.sessionId)}`));
        break;
      case 'tool_output':
        screen.status(event.text.trimEnd().split('\n').at(-1) || 'Running');
        break;
      case 'pinned':
        this.model = event.model;
        break;
      case 'run_start':
        this.complete = '';
        break;
      case 'message':
        if (conversation) this.message(event);
        screen.status('Thinking');
        break;
      case 'note':
        if (conversation) screen.print('note', this.text.note(event));
        break;
      case 'delta':
        this.delta(event);
        break;
      case 'reply':
        this.reply(event);
        break;
      case 'tool_result':
        this.toolResult(event);
        break;
      case 'waiting':
        this.waiting(event);
        break;
      case 'warning':
        this.notice(event.message);
        break;
      case 'run_end':
        this.runEnd(event);
        break;
    }
  }

  private connection({ state }: ConnectionChange): void {
    if (state === 'open') return;
    this.notice(connectionNotices[state]);
    this.screen.status('Waiting');
  }

  private message(event: SessionEventOf<'message'>): void {
    this.screen.print('message', this.text.message(event));
    this.speaker = 'person';
    this.isReview = event.from === 'review';
  }

  private introduceModel(): void {
    if (!this.detail.conversation || this.speaker === 'model') return;
    const { paint } = this.screen;
    this.screen.print(
      'speaker',
      `${paint(['bold', 'magenta'], 'Assistant')} ${paint('dim', oneLine(this.model ?? ''))}`,
    );
    this.screen.attach();
    this.speaker = 'model';
  }

  private delta({ channel, offset, text }: Delta): void {
    if (channel === 'reasoning') {
      this.thought = ((offset === 0 ? '' : this.thought) + text).slice(-2000);
      const title = [...this.thought.matchAll(/^\*\*(.+)\*\*$/gm)].at(-1)?.[1];
      this.screen.status(title ?? 'Thinking');
    } else if (!this.detail.answers) this.screen.status('Writing');
    else this.reveal(this.partial.add(offset, text));
  }

  private reveal({ text, startsOver }: Addition): void {
    if (startsOver) this.warn('The reply starts over.');
    if (text) this.introduceModel();
    this.screen.stream(text);
  }

  private reply({ model, text, reasoning, calls, stop, purpose }: SessionEventOf<'reply'>): void {
    // A summary shows in its transition.
    if (purpose) return;
    const { screen } = this;
    this.model = model;
    this.introduceModel();
    if (this.detail.conversation && reasoning.trim() && this.partial.isEmpty) {
      screen.print('reasoning', screen.paint(['dim', 'italic'], plain(reasoning).trim()));
    }
    if (this.detail.answers) {
      this.reveal(this.partial.finish(text));
      screen.endLine();
      this.complete += text;
    }
    if (stop === 'length' && this.detail.conversation) this.notice('The reply reached its length limit.');
    for (const call of calls) this.openCalls.set(call.id, call);
    this.showOpenCalls();
  }

  private toolResult(event: SessionEventOf<'tool_result'>): void {
    const call = this.openCalls.get(event.callId);
    this.openCalls.delete(event.callId);
    this.showOpenCalls();
    if (!this.detail.activity || (event.name === 'plan' && !event.failed)) return;
    this.screen.print('tools', this.text.toolResult(event, call));
  }

  private showOpenCalls(): void {
    const calls = [...this.openCalls.values()].map((call) => `${call.name} ${subjectOf(call)}`);
    this.screen.status(calls.join(', ') || 'Thinking');
  }

  private waiting({ reason, message, hint, until, at }: SessionEventOf<'waiting'>): void {
    if (reason === 'agents' && !hint) {
      this.screen.status(message);
      return;
    }
    // Whoever follows one run may be able to end such a wait, and reports it if not.
    if (hint && !this.detail.conversation) return;
    const next = until ? `Trying again in ${duration(Date.parse(until) - Date.parse(at))}.` : (hint ?? '');
    this.notice(`${message} ${next}`);
    this.screen.status('Waiting');
  }

  private runEnd({ status, error }: SessionEventOf<'run_end'>): void {
    this.screen.close();
    this.partial.clear();
    this.openCalls.clear();
    if (this.isReview && status === 'done')
      this.screen.print('end', this.screen.paint('cyan', "── the answer above is the review's result ──"));
    if (!this.detail.conversation || status === 'done') return;
    const line = status === 'failed' ? `✗ Failed: ${error?.message} ${error?.hint}` : '■ Cancelled';
    this.screen.print('end', this.screen.paint(status === 'failed' ? 'red' : 'yellow', plain(line)));
  }

  /** A reply that this cuts into is shown again from its start. */
  private notice(text: string): void {
    this.warn(text);
    this.partial.clear();
  }

  private warn(text: string): void {
    this.screen.print('notice', this.screen.paint('yellow', `! ${plain(text).trim()}`));
  }
}
