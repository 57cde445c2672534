import { setTimeout as sleep } from 'node:timers/promises';

export const MAX_ATTEMPTS = 4;
export const FIRST_DELAY_MS = 200;

/** Calls the operation until it succeeds, and doubles the wait after each failure. */
export async function retry(operation, { shouldRetry = () => true, wait = sleep } = {}) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await operation();
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !shouldRetry(error)) throw error;
      await wait(FIRST_DELAY_MS * 2 ** (attempt - 1));
    }
  }
}
