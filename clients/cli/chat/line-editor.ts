import { createInterface, emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { counted } from '../terminal/format.ts';
import type { Output } from '../terminal/text.ts';

const HISTORY_SIZE = 500;
/** A paste that is longer, or has several lines, stands in the line as a short label. */
const INLINE_PASTE_LENGTH = 200;
const NEWLINE = '␤';
const BRACKETED_PASTE = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

export interface Typist {
  /** `begunAt`: when its first key was pressed, by `performance.now()`. */
  onLine(text: string, begunAt: number): void;
  /** Ctrl-C on an empty line. */
  onInterrupt(): void;
  onEnd(): void;
}

/**
 * A line that stays editable at the foot of the terminal while output scrolls above it.
 * Readline does the editing. It gets its keys from here, so that a paste or a newline does not send the line.
 */
export class LineEditor implements Output {
  readonly isTTY = true;
  private readonly history: string[] = [];
  private readonly pastes = new Map<string, string>();
  private readonly lines: Interface;
  private pasted: string | undefined;
  private begunAt = 0;
  /** Output that is yet to be drawn, or that does not end a line yet. */
  private unfinished = '';
  private foot = '';
  private drawing: NodeJS.Immediate | undefined;
  private isClosed = false;

  constructor(
    private readonly terminal: NodeJS.WriteStream,
    private readonly typist: Typist,
  ) {
    const { history } = this;
    const options = { terminal: true, prompt: '', history, historySize: HISTORY_SIZE };
    this.lines = createInterface({ input: new PassThrough(), output: terminal, ...options });
    emitKeypressEvents(process.stdin);
    process.stdin.on('keypress', (text: string | undefined, key: Key) => this.press(text, key));
    process.stdin.on('end', () => typist.onEnd());
    process.on('exit', () => this.close());
    this.takeTerminal(true);
  }

  get columns(): number {
    return this.terminal.columns;
  }

  hasColors(): boolean {
    return this.terminal.hasColors();
  }

  write(text: string): void {
    this.unfinished += text;
    this.drawSoon();
  }

  /** What stands between the output and the cursor: a status, then the prompt. */
  setFoot(text: string): void {
    if (text !== this.foot) this.drawSoon();
    this.foot = text;
  }

  /** Makes an earlier message reachable with the Up key. */
  remember(text: string): void {
    this.history.unshift(this.folded(text));
  }

  /** Gives back text that could not be sent, unless something else has been typed. Then it is in the history. */
  restore(text: string): void {
    if (!this.lines.line && !this.isClosed) this.lines.write(this.folded(text));
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.terminal.write(this.erasure() + this.unfinished + (/[^\n]$/.test(this.unfinished) ? '\n' : ''));
    this.takeTerminal(false);
    this.lines.close();
  }

  private takeTerminal(isTaken: boolean): void {
    this.terminal.write(isTaken ? BRACKETED_PASTE.on : BRACKETED_PASTE.off);
    process.stdin.setRawMode(isTaken)[isTaken ? 'resume' : 'pause']();
  }

  private press(text: string | undefined, key: Key): void {
    const { lines, typist } = this;
    const control = key.ctrl ? key.name : undefined;
    if (this.isClosed) return;
    if (!lines.line) this.begunAt = performance.now();
    if (key.name === 'paste-start') this.pasted = '';
    else if (key.name === 'paste-end') {
      lines.write(this.folded(this.pasted?.replace(/\r\n?/g, '\n') ?? ''));
      this.pasted = undefined;
    } else if (this.pasted !== undefined) this.pasted += key.sequence;
    else if (key.name === 'return' || key.name === 'enter') this.enter(key);
    else if (control === 'c' && lines.line) this.clear();
    else if (control === 'c') typist.onInterrupt();
    else if (control === 'd' && !lines.line) typist.onEnd();
    else if (control === 'z') this.suspend();
    else lines.write(text ?? null, key);
  }

  private enter({ meta }: Key): void {
    const isEscaped = this.lines.line[this.lines.cursor - 1] === '\\';
    if (isEscaped) this.lines.write(null, { name: 'backspace' });
    if (isEscaped || meta) this.lines.write(NEWLINE);
    else this.submit();
  }

  private folded(text: string): string {
    if (text.length <= INLINE_PASTE_LENGTH && !/[\p{Cc}␤]/u.test(text)) return text;
    const label = `[paste ${this.pastes.size + 1}: ${counted(text.trimEnd().split('\n').length, 'line')}]`;
    this.pastes.set(label, text);
    return label;
  }

  private submit(): void {
    const { lines } = this;
    const text = lines.line
      .replaceAll(NEWLINE, '\n')
      .replace(/\[paste \d+: \d+ lines?\]/g, (label) => this.pastes.get(label) ?? label);
    lines.write(null, { name: 'end' });
    const rows = lines.getCursorPos().rows + 1;
    // Readline keeps the line in its history and moves below it. The transcript will show the message.
    lines.write(null, { name: 'return' });
    this.terminal.write(this.erasure(rows));
    lines.prompt();
    this.typist.onLine(text, this.begunAt);
  }

  private clear(): void {
    this.lines.write(null, { name: 'end' });
    this.lines.write(null, { ctrl: true, name: 'u' });
  }

  private suspend(): void {
    this.takeTerminal(false);
    process.once('SIGCONT', () => {
      this.takeTerminal(true);
      this.terminal.write('\n'.repeat(this.lines.getCursorPos().rows));
      this.lines.prompt(true);
    });
    process.kill(process.pid, 'SIGTSTP');
  }

  private erasure(rows = this.lines.getCursorPos().rows): string {
    return `${rows > 0 ? `\x1b[${rows}A` : ''}\r\x1b[J`;
  }

  private drawSoon(): void {
    this.drawing ??= setImmediate(() => {
      this.drawing = undefined;
      if (!this.isClosed) this.draw();
    });
  }

  /** Whole lines are printed for good. The line still being written is part of the prompt, and so is redrawn. */
  private draw(): void {
    const { lines, terminal } = this;
    const end = this.unfinished.lastIndexOf('\n') + 1;
    const finished = this.unfinished.slice(0, end);
    this.unfinished = this.unfinished.slice(end);
    // What scrolls off the screen could not be erased again.
    const room = Math.floor((terminal.rows * terminal.columns) / 4);
    const partial =
      this.unfinished.length > room ? `…${stripVTControlCharacters(this.unfinished).slice(-room)}` : this.unfinished;
    terminal.cork();
    // Readline first goes up by as many rows as it last drew, so they are given back as blank ones.
    if (finished) terminal.write(this.erasure() + finished + '\n'.repeat(lines.getCursorPos().rows));
    lines.setPrompt(`${partial && `${partial}\n`}\n${this.foot}`);
    lines.prompt(true);
    terminal.uncork();
  }
}
