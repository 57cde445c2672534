export interface Addition {
  text: string;
  /** What was shown before belongs to another attempt, and `text` begins at the reply's start. */
  startsOver: boolean;
}

/** One channel of a streaming reply, for a display that can only be added to. */
export class ShownText {
  private shown = '';

  get isEmpty(): boolean {
    return this.shown === '';
  }

  /** What is new in a delta. After a skipped one there is a gap, which only the whole reply can fill. */
  add(offset: number, piece: string): Addition {
    const { shown } = this;
    if (offset > shown.length) return { text: '', startsOver: false };
    // Slicing copies a string that was built by appending, so the usual case does without.
    const overlap = offset === shown.length ? '' : shown.slice(offset, offset + piece.length);
    if (piece.startsWith(overlap)) {
      const text = piece.slice(overlap.length);
      this.shown += text;
      return { text, startsOver: false };
    }
    this.shown = shown.slice(0, offset) + piece;
    return { text: this.shown, startsOver: true };
  }

  /** What is new in the whole reply. The next reply begins afresh. */
  finish(whole: string): Addition {
    const startsOver = !whole.startsWith(this.shown);
    const text = startsOver ? whole : whole.slice(this.shown.length);
    this.clear();
    return { text, startsOver };
  }

  clear(): void {
    this.shown = '';
  }
}
