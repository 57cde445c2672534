/** `rate_limited` and `provider_unavailable` are worth another attempt; the rest are not. */
export type ProviderErrorCode =
  | 'context_overflow'
  | 'quota_exhausted'
  | 'rate_limited'
  | 'provider_unavailable'
  | 'bad_key'
  | 'unknown_model'
  | 'request_rejected';

type Details = Partial<Pick<ProviderError, 'retryAfterMs' | 'contextWindow' | 'rejected'>>;

export class ProviderError extends Error {
  readonly retryAfterMs: number | undefined;
  /** With `context_overflow`: the real window in tokens, where the server states it. */
  readonly contextWindow: number | undefined;
  /** What the server objects to: a part of the history that can be left out, or the size of the body. */
  readonly rejected: 'image' | 'reasoning' | 'bytes' | undefined;

  constructor(
    readonly code: ProviderErrorCode,
    message: string,
    readonly hint: string,
    details: Details = {},
  ) {
    super(message);
    this.retryAfterMs = details.retryAfterMs;
    this.contextWindow = details.contextWindow;
    this.rejected = details.rejected;
  }
}
