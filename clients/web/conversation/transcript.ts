import { CurrentRun } from '../../sdk/current-run.ts';
import type { Delta, SessionEventOf, StreamEvent, ToolCall, Usage } from '../../sdk/portable.ts';

export interface CallEntry {
  type: 'call';
  seq: number;
  call: ToolCall;
  /** False once its run has ended. */
  isOpen: boolean;
  /** The end of what it has printed so far. */
  output?: string;
  result?: SessionEventOf<'tool_result'>;
  agentSessionId?: string;
}

interface RunTotals {
  startedAt: string;
  usages: Usage[];
  mayHaveEdited: boolean;
}

export type EndEntry = SessionEventOf<'run_end'> & RunTotals;
export type Entry =
  | SessionEventOf<'message' | 'plan' | 'transition' | 'waiting' | 'warning'>
  | { type: 'notes'; seq: number; notes: SessionEventOf<'note'>[] }
  | Pick<SessionEventOf<'reply'>, 'type' | 'seq' | 'text' | 'reasoning' | 'stop'>
  | CallEntry
  | EndEntry;

const LIVE_OUTPUT_CHARACTERS = 4000;
const READING_TOOLS = ['read', 'list', 'glob', 'grep', 'plan', 'recall', 'skill'];

const noDraft = () => ({ text: '', reasoning: '', next: { text: 0, reasoning: 0 } });

/** A session's events, folded into what a person reads. An entry that changes is replaced, never edited. */
export class Transcript {
  readonly entries: Entry[] = [];
  lastSeq = 0;
  /** The reply that is streaming. */
  draft = noDraft();
  private readonly openCalls = new Map<string, number>();
  private readonly currentRun = new CurrentRun();
  private run: RunTotals = { startedAt: '', usages: [], mayHaveEdited: false };

  get isCalling(): boolean {
    return this.openCalls.size > 0;
  }

  /** One past the last entry is the draft. Its reply takes that place, so what was streamed is not drawn again. */
  at(index: number): Entry {
    return this.entries[index] ?? { type: 'reply', seq: this.lastSeq + 1, stop: 'complete', ...this.draft };
  }

  add(event: StreamEvent): void {
    if ('seq' in event) this.lastSeq = event.seq;
    if (!this.currentRun.admit(event)) return;
    switch (event.type) {
      case 'connection':
        // After a crash the step is asked for again, and its reply starts over.
        if (event.state === 'open') this.draft = noDraft();
        break;
      case 'delta':
        this.delta(event);
        break;
      case 'run_start':
        this.run = { startedAt: event.at, usages: [], mayHaveEdited: false };
        break;
      case 'reply':
        this.reply(event);
        break;
      case 'tool_output':
        this.amend(event.callId, ({ output = '' }) => ({
          output: (output + event.text).slice(-LIVE_OUTPUT_CHARACTERS),
        }));
        break;
      case 'agent':
        this.amend(event.callId, () => ({ agentSessionId: event.sessionId }));
        break;
      case 'tool_result':
        this.amend(event.callId, () => ({ result: event, isOpen: false, output: undefined }));
        this.openCalls.delete(event.callId);
        this.run.mayHaveEdited ||= !READING_TOOLS.includes(event.name);
        break;
      case 'waiting':
        this.draft = noDraft();
        // What needs a person shows for as long as it does, and a sub-agent shows in its call.
        if (event.reason === 'retry') this.entries.push(event);
        break;
      case 'run_end':
        this.draft = noDraft();
        for (const callId of this.openCalls.keys()) this.amend(callId, () => ({ isOpen: false }));
        this.openCalls.clear();
        this.entries.push({ ...event, ...this.run });
        this.run = { startedAt: event.at, usages: [], mayHaveEdited: false };
        break;
      case 'note':
        this.note(event);
        break;
      case 'message':
      case 'plan':
      case 'transition':
      case 'warning':
        this.entries.push(event);
        break;
    }
  }

  private delta({ channel, offset, text }: Delta): void {
    const { draft } = this;
    const gap = offset === draft.next[channel] ? '' : ' … ';
    draft[channel] = offset === 0 ? text : draft[channel] + gap + text;
    draft.next[channel] = offset + text.length;
  }

  private note(event: SessionEventOf<'note'>): void {
    const last = this.entries.at(-1);
    if (last?.type === 'notes') this.entries.splice(-1, 1, { ...last, notes: [...last.notes, event] });
    else this.entries.push({ type: 'notes', seq: event.seq, notes: [event] });
  }

  private reply(event: SessionEventOf<'reply'>): void {
    this.draft = noDraft();
    this.run.usages.push(event.usage);
    // A summary shows in its transition.
    if (event.purpose) return;
    if (event.text.trim() || event.reasoning.trim() || event.stop !== 'complete') this.entries.push(event);
    for (const call of event.calls) {
      this.openCalls.set(call.id, this.entries.push({ type: 'call', seq: event.seq, call, isOpen: true }) - 1);
    }
  }

  private amend(callId: string, change: (entry: CallEntry) => Partial<CallEntry>): void {
    const index = this.openCalls.get(callId) ?? -1;
    const entry = this.entries[index];
    if (entry?.type === 'call') this.entries[index] = { ...entry, ...change(entry) };
  }
}
