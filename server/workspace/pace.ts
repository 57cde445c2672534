import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 5;

/** A loop over very many items that lets other requests through every few milliseconds. */
export async function paced<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let count = 0;
  let since = performance.now();
  for (const item of items) {
    visit(item);
    if (++count % 64 > 0 || performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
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
