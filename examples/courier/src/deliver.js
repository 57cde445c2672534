import { retry } from './retry.js';

const TRANSIENT_STATUSES = [408, 429, 502, 503, 504];

// An error without a status never reached the receiver.
const isTransient = ({ status }) => status === undefined || TRANSIENT_STATUSES.includes(status);

/** Posts an event as JSON. */
export function deliver(url, event) {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(event) };
  const post = async () => {
    const { ok, status } = await fetch(url, request);
    if (!ok) throw Object.assign(new Error(`${url} answered ${status}`), { status });
  };
  return retry(post, { shouldRetry: isTransient });
}
