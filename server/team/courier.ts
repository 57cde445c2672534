import { codeOf } from '../contract/errors.ts';
import { PublishResponse } from '../contract/team-store.ts';
import type { Store } from '../store/store.ts';
import type { Access } from './access.ts';
import type { OfflineCopy } from './offline-copy.ts';
import type { Letter, Outbox } from './outbox.ts';
import { ask } from './remote.ts';

const PUBLISH_TIMEOUT_MS = 30_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 5 * 60_000;

const NEEDS_A_PERSON: unknown[] = ['team_rejected', 'invalid_config'];

export interface Delivery {
  /** How many records the store gained. */
  added: number;
  /** Why the rest still wait. */
  error?: unknown;
}

/** Empties one workspace's outbox when told to. Its only timer is the retry after a failure. */
export class Courier {
  private readonly refusals = new Set<string>();
  private trip: Promise<Delivery> | undefined;
  private retry: NodeJS.Timeout | undefined;
  private failures = 0;

  constructor(
    private readonly workspace: string,
    private readonly parts: { store: Store; outbox: Outbox; copy: OfflineCopy },
    private readonly access: () => Access | undefined,
  ) {}

  /** The last attempt failed, and another is due. */
  get isBackingOff(): boolean {
    return this.retry !== undefined;
  }

  /** Joins the delivery that is under way, or starts one. It never rejects. */
  deliver(): Promise<Delivery> {
    this.cancelRetry();
    this.trip ??= this.drain();
    return this.trip;
  }

  /** The store has failed: leaves it alone for a while, and longer each time. */
  backOff(): void {
    this.cancelRetry();
    // Jitter, so that a store that comes back is not met by the whole team at once.
    const ms = Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
    this.retry = setTimeout(() => this.deliver(), ms).unref();
  }

  cancelRetry(): void {
    clearTimeout(this.retry);
    this.retry = undefined;
  }

  /** Why the store has refused verdicts since this was last asked. */
  takeRefusals(): string[] {
    const reasons = [...this.refusals];
    this.refusals.clear();
    return reasons;
  }

  private async drain(): Promise<Delivery> {
    const { store, outbox } = this.parts;
    let added = 0;
    try {
      for (;;) {
        await store.committed();
        const [access, letters] = [this.access(), outbox.nextBatch(this.workspace)];
        if (!access || letters.length === 0) return { added };
        added += await this.publish(access, letters);
        this.failures = 0;
      }
    } catch (error) {
      if (!NEEDS_A_PERSON.includes(codeOf(error))) this.backOff();
      return { added, error };
    } finally {
      this.trip = undefined;
    }
  }

  private async publish(access: Access, letters: Letter[]): Promise<number> {
    const { store, outbox, copy } = this.parts;
    // A verdict leaves only once it is on disk.
    await store.committed();
    const { publisher, added, refused } = await ask(access, '/v1/records', PublishResponse, {
      body: `{"records":[${letters.map(({ verdict }) => verdict).join(',')}]}`,
      timeoutMs: PUBLISH_TIMEOUT_MS,
    });
    store.write(() => {
      for (const letter of letters) {
        const reason = refused.find(({ id }) => id === letter.id)?.reason.slice(0, 200);
        if (reason === undefined) {
          outbox.remove(letter);
          copy.add(access.url, { ...JSON.parse(letter.verdict), publisher });
        } else {
          outbox.refuse(letter, reason);
          this.refusals.add(reason);
        }
      }
    });
    return added;
  }
}
