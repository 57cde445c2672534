import { failure, type Outcome } from '../../contract/runs.ts';
import type { ProviderError } from '../../providers/provider-error.ts';
import type { Provider } from '../../providers/registry.ts';
import { LONGEST_WAIT_MS } from '../../queue/run-table.ts';
import type { Store } from '../../store/store.ts';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

// Runs that failed together should not all come back together.
const backoffMs = (attempts: number): number =>
  Math.min(FIRST_BACKOFF_MS * 2 ** (attempts - 1), LONGEST_BACKOFF_MS) * (1 - Math.random() / 4);

const waitUntil = (until: number, message: string): Outcome => ({
  status: 'waiting',
  wait: { reason: 'retry', message, until: new Date(until).toISOString() },
});

/** Decides when a failed request is tried again. A rate limit holds back every run of its provider. */
export class Retries {
  constructor(private readonly store: Store) {}

  pauseOf({ name }: Provider): Outcome | undefined {
    const now = Date.now();
    // A pause that ends later than any could was set before the clock went back.
    const sql = 'SELECT until FROM provider_pauses WHERE provider = ? AND until > ? AND until <= ?';
    const pause = this.store.get<{ until: number }>(sql, name, now, now + LONGEST_WAIT_MS);
    return pause && waitUntil(pause.until, `${name} is paused by a rate limit.`);
  }

  /** Keeps each pause as long as it was, after the clock has been set back. */
  bringPausesForward(ms: number): void {
    this.store.run('UPDATE provider_pauses SET until = until - ?', ms);
  }

  /** `attempts` counts the failed ones at this step, this one included. */
  after(error: ProviderError, attempts: number, { name, maxRetries }: Provider): Outcome {
    const { code, message, hint, retryAfterMs } = error;
    if (code !== 'rate_limited' && code !== 'provider_unavailable') return failure(code, message, hint);
    const delay = Math.ceil(retryAfterMs ?? backoffMs(attempts));
    if (delay > LONGEST_WAIT_MS) {
      return failure(
        code,
        `${message} (${name} asks for a wait of ${Math.ceil(delay / 3_600_000)} hours)`,
        'Send again then, or use another model.',
      );
    }
    const until = Date.now() + delay;
    if (code === 'rate_limited') {
      const sql =
        'INSERT INTO provider_pauses VALUES (?, ?) ON CONFLICT DO UPDATE SET until = max(until, excluded.until)';
      this.store.run(sql, name, until);
    }
    if (attempts > maxRetries)
      return failure(code, attempts > 1 ? `${message} (tried ${attempts} times)` : message, hint);
    return waitUntil(until, `${message} (retry ${attempts} of ${maxRetries})`);
  }
}
