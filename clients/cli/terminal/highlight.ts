import { out } from './text.ts';

/** Colours Markdown as it streams. No character is held back or dropped, so what is copied is what was written. */
export class Highlighter {
  private lineStart = '';
  private previous = '';
  private fenced = false;
  private code = false;
  private bold = false;

  add(text: string): string {
    return text.replace(/[\n`*]|[^\n`*]+/g, (token) => (token === '\n' ? this.endLine() : this.paint(token)));
  }

  private endLine(): string {
    if (/^\s*```/.test(this.lineStart)) this.fenced = !this.fenced;
    this.lineStart = this.previous = '';
    this.code = this.bold = false;
    return '\n';
  }

  private paint(token: string): string {
    if (this.lineStart.length < 16) this.lineStart += token;
    if (token === '`') this.code = !this.code;
    const isCode = this.fenced || this.code || token === '`';
    if (!isCode && token === '*' && this.previous === '*') this.bold = !this.bold;
    this.previous = token;
    if (isCode) return out('cyan', token);
    if (token === '*') return out('dim', token);
    return this.bold || /^#+( |$)/.test(this.lineStart) ? out('bold', token) : token;
  }
}
