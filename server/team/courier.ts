import { EventEmitter, once } from 'node:events';
import { codeOf } from '../contract/errors.ts';
import { PublishResponse } from '../contract/team-store.ts';
import type { Store } from '../store/store.ts';
import type { Access } from './access.ts';
import type { OfflineCopy } from './offline-copy.ts';
import type { Letter, Outbox } from './outbox.ts';
import { ask, PATIENCE_MS } from './remote.ts';

const PUBLISH_TIMEOUT_MS = 30_000;
/** Verdicts that come close together share a request, which keeps a large verification under the rate limit. */
const GATHER_MS = 250;
const LONGEST_RETRY_MS = 5 * 60_000;

const NEEDS_A_PERSON: unknown[] = ['team_rejected', 'invalid_config'];

export interface Delivery {
  /** How many records the store gained. */
  added: number;
  /** Why the rest still wait. */
  error?: unknown;
}

/** Empties one workspace's outbox. It has a timer only while something waits there. */
export class Courier extends EventEmitter<{ done: [] }> {
  private readonly refusals = new Set<string>();
  private trip: Promise<Delivery> | undefined;
  private next: NodeJS.Timeout | undefined;
  private failures = 0;
  private missedLookup = false;

  constructor(
    private readonly workspace: string,
    private readonly parts: { store: Store; outbox: Outbox; copy: OfflineCopy },
    private readonly access: () => Access | undefined,
  ) {
    super();
    this.setMaxListeners(0);
  }

  /** Joins the delivery that is under way, or starts one. It never rejects. */
  deliver(): Promise<Delivery> {
    this.cancelNext();
    this.trip ??= this.drain();
    return this.trip;
  }

  /** Each failure in a row doubles the wait. Jitter keeps a store that comes back from meeting the whole team at once. */
  deliverSoon(): void {
    const ms = Math.min(GATHER_MS * 2 ** this.failures, LONGEST_RETRY_MS) * (0.5 + Math.random() / 2);
    this.next ??= setTimeout(() => this.deliver(), ms).unref();
  }

  cancelNext(): void {
    clearTimeout(this.next);
    this.next = undefined;
  }

  /** A lookup has shown whether the store is there. */
  lookedUp(wasAnswered: boolean): void {
    this.missedLookup = !wasAnswered;
    if (!wasAnswered) return;
    this.failures = 0;
    void this.deliver();
  }

  /** Waits briefly for the outbox to empty, unless the lookup has used up that wait. Gives the new refusals. */
  async finish(): Promise<string[]> {
    if (!this.missedLookup) {
      void this.deliver();
      await once(this, 'done', { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {});
    }
    const reasons = [...this.refusals];
    this.refusals.clear();
    return reasons;
  }

  private async drain(): Promise<Delivery> {
    const { store, outbox } = this.parts;
    const delivery: Delivery = { added: 0 };
    try {
      for (;;) {
        await store.committed();
        const letters = outbox.nextBatch(this.workspace);
        const access = letters.length > 0 && this.access();
        if (!access) break;
        delivery.added += await this.publish(access, letters);
        this.failures = 0;
      }
    } catch (error) {
      delivery.error = error;
    }
    this.trip = undefined;
    if (delivery.error && !NEEDS_A_PERSON.includes(codeOf(delivery.error))) {
      this.failures++;
      this.deliverSoon();
    } else this.emit('done');
    return delivery;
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
