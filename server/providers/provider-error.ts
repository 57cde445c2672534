/** `rate_limited` and `provider_unavailable` are worth another attempt; the rest are not. */
export type ProviderErrorCode =
  | 'context_overflow'
  | 'quota_exhausted'
  | 'rate_limited'
  | 'provider_unavailable'
  | 'bad_key'
  | 'unknown_model'
  | 'request_rejected';

export class ProviderError extends Error {
  constructor(
    readonly code: ProviderErrorCode,
    message: string,
    readonly hint: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
