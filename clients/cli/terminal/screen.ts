import { Highlighter } from './highlight.ts';
import { err, type Output, oneLine, type Paint, painter, plain } from './text.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 80;
const CLEAR_LINE = '\r\x1b[2K';
/** With wrapping off, the status is one row however wide its characters are, so one erase removes it. */
const unwrapped = (text: string) => `\x1b[?7l${text}\x1b[?7h`;

/** Lays out streamed text, whole lines and a live status line, so that none runs into another. */
export class Screen {
  readonly paint: Paint;
  private readonly animated: boolean;
  private group: string | undefined;
  private highlighter = new Highlighter();
  private midLine = false;
  private halfCharacter = '';
  private spinner: { text: string; since: number; timer: NodeJS.Timeout } | undefined;
  private statusDrawn = false;

  /** Streamed text goes to `text`, whole lines to `lines`, and the status to stderr if it is `live`. */
  constructor(
    private readonly lines: Output,
    live = true,
    private readonly text: Output = process.stdout,
  ) {
    this.animated = live && process.stderr.isTTY && process.env.TERM !== 'dumb';
    this.paint = painter(lines);
  }

  get columns(): number {
    return this.lines.columns || 120;
  }

  /** Adds to a model's text. */
  stream(piece: string): void {
    const joined = this.halfCharacter + (this.group === 'text' ? piece : piece.replace(/^\s*\n/, ''));
    this.halfCharacter = /[\ud800-\udbff]$/.exec(joined)?.[0] ?? '';
    const text = plain(joined.slice(0, joined.length - this.halfCharacter.length));
    if (!text) return;
    this.status(undefined);
    this.enter('text', this.text);
    this.text.write(this.highlighter.add(text));
    this.midLine = !text.endsWith('\n');
  }

  /** Whole lines of text that is already harmless. A blank line parts them from those of another group. */
  print(group: string, text: string): void {
    this.endLine();
    this.enter(group, this.lines);
    this.lines.write(`${text}\n`);
  }

  /** Lets what comes next follow with no blank line, as under a heading. */
  attach(): void {
    this.group = undefined;
  }

  /** What is going on now. It shows below the rest, until it is replaced. */
  status(text: string | undefined): void {
    if (!this.animated || text === this.spinner?.text) return;
    clearInterval(this.spinner?.timer);
    this.spinner = undefined;
    if (text === undefined) this.erase();
    else this.spinner = { text, since: Date.now(), timer: setInterval(() => this.draw(), FRAME_MS).unref() };
  }

  /** The terminal has echoed ^C, which the next erase takes away unless it follows text. */
  interrupted(): void {
    this.statusDrawn ||= this.animated && !this.midLine;
  }

  endLine(): void {
    if (this.midLine) this.text.write('\n');
    this.midLine = false;
    this.halfCharacter = '';
    this.highlighter = new Highlighter();
  }

  close(): void {
    this.status(undefined);
    this.endLine();
  }

  private enter(group: string, stream: Output): void {
    this.erase();
    if (this.group !== undefined && this.group !== group) stream.write('\n');
    this.group = group;
  }

  private draw(): void {
    if (!this.spinner || this.midLine) return;
    const seconds = Math.floor((Date.now() - this.spinner.since) / 1000);
    const frame = SPINNER.charAt(Math.floor(Date.now() / FRAME_MS) % SPINNER.length);
    const text = oneLine(this.spinner.text, (process.stderr.columns || 80) - 10) + (seconds > 1 ? ` ${seconds}s` : '');
    process.stderr.write(CLEAR_LINE + unwrapped(`${err('cyan', frame)} ${err('dim', text)}`));
    this.statusDrawn = true;
  }

  private erase(): void {
    if (this.statusDrawn) process.stderr.write(CLEAR_LINE);
    this.statusDrawn = false;
  }
}
