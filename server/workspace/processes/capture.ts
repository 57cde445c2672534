/** The first and the last `keep` characters of a text that may have no end. */
export class Capture {
  /** Of all that was added. */
  length = 0;
  private head = '';
  private tail = '';

  constructor(private readonly keep: number) {}

  add(text: string): void {
    const room = this.keep - this.head.length;
    this.length += text.length;
    this.head += text.slice(0, room);
    this.tail += text.slice(room);
    if (this.tail.length > 2 * this.keep) this.tail = this.tail.slice(-this.keep);
  }

  /** With a line that says how much is missing from the middle. */
  toString(): string {
    const tail = this.tail.slice(-this.keep);
    const missing = this.length - this.head.length - tail.length;
    if (missing === 0) return this.head + tail;
    return `${this.head}\n[${missing} characters were not kept]\n${tail}`.toWellFormed();
  }
}
