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
