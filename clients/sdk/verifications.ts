import type { Verification } from '../../server/contract/reviews.ts';
import type { ApiClient } from './api-client.ts';
import { lendKeys } from './follow.ts';

export interface VerificationFollowing {
  onChange?: (verification: Verification) => void;
  /** Ends the following, not the verification. */
  signal?: AbortSignal;
}

/** Resolves once the verification is final or cannot go on without a person. */
export async function followVerification(
  client: ApiClient,
  accepted: Verification,
  { onChange, signal }: VerificationFollowing = {},
): Promise<Verification> {
  const params = { id: accepted.id };
  for (let now = accepted; ; ) {
    const offered = new Set<string>();
    while (now.checks.some(({ status, runId }) => status === 'WAITING' && runId && !offered.has(runId))) {
      for (const { status, runId } of now.checks) if (status === 'WAITING' && runId) offered.add(runId);
      await lendKeys(client);
      now = await client.call('GET /v1/verifications/:id', { params, signal });
    }
    onChange?.(now);
    if (now.status !== 'RUNNING') return now;
    now = await client.call('GET /v1/verifications/:id', {
      params,
      query: { wait: 'true', after: now.revision },
      signal,
    });
  }
}
