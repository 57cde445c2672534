import { takingTurns } from '../turns.ts';

/** A loop over very many items that lets other requests through every few milliseconds. */
export async function paced<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  const turn = takingTurns();
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % 64 === 0 && turn.isOver()) await turn.next();
  }
}

/** Runs the work given for one key in order, one at a time. */
export class Turns {
  private readonly lasts = new Map<string, Promise<unknown>>();

  take<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.lasts.get(key) ?? Promise.resolve()).then(work);
    const forget = () => this.lasts.get(key) === last && this.lasts.delete(key);
    const last: Promise<unknown> = result.then(forget, forget);
    this.lasts.set(key, last);
    return result;
  }
}
