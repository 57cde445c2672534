import { addAbortListener } from 'node:events';
import { setImmediate } from 'node:timers/promises';

const TURN_MS = 5;

/** Lets a long loop share the event loop: `if (turn.isOver()) await turn.next()`. */
export function takingTurns() {
  let began = performance.now();
  return {
    isOver: () => performance.now() - began > TURN_MS,
    async next(): Promise<void> {
      await setImmediate();
      began = performance.now();
    },
  };
}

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

/** Stops waiting for `work`, and leaves it be. */
export function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(() => listener[Symbol.dispose]());
  });
}
