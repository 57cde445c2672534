import type { Answer, Said } from './dialect.ts';

/** A request's bytes but for the end of its history, which is where the next one goes on. */
const stem = (raw: string): string => raw.slice(0, -']}'.length);

/**
 * Rule 4. A request that replays one of the fake's replies must begin with the very bytes of a request that
 * got that reply. That holds for any number of sessions and forks, with no need to tell them apart.
 */
export class PrefixCheck {
  /** By a reply's first call id, or else by its text. */
  private readonly askedWith = new Map<string, string[]>();
  /** By cache key: a request that got no reply, and so is repeated or extended. */
  private readonly unanswered = new Map<string, string>();

  holds(raw: string, said: Said[], cacheKey: string | undefined): boolean {
    const pending = cacheKey && this.unanswered.get(cacheKey);
    if (cacheKey) this.unanswered.set(cacheKey, stem(raw));
    if (pending && !raw.startsWith(pending)) return false;
    for (const entry of said.toReversed()) {
      const key = entry.role === 'call' ? entry.id : entry.role === 'assistant' && entry.text;
      const stems = key && this.askedWith.get(key);
      if (stems) return stems.some((earlier) => raw.startsWith(earlier));
    }
    return true;
  }

  answered(raw: string, { text, calls }: Answer, cacheKey: string | undefined): void {
    if (cacheKey) this.unanswered.delete(cacheKey);
    for (const key of [text, ...calls.map(({ id }) => id)]) {
      this.askedWith.set(key, [stem(raw), ...(this.askedWith.get(key) ?? [])]);
    }
  }

  forgetUnanswered(): void {
    this.unanswered.clear();
  }
}
