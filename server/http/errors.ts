import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { explainStoreError } from '../store/store-error.ts';

export const invalidRequest = (problem: string): SpoolError =>
  new SpoolError('invalid_request', problem, '/v1/openapi.json describes each call.');

/** Undefined for a fault of our own. */
export function toSpoolError(thrown: unknown): SpoolError | undefined {
  const error = explainStoreError(thrown);
  if (error instanceof SpoolError) return error;
  const code = codeOf(error) ?? '';
  if (code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
    return new SpoolError('too_large', `The request is over ${limits.bodyBytes} bytes.`, 'Send less in one call.');
  }
  if (code === 'FST_ERR_CTP_INVALID_MEDIA_TYPE')
    return invalidRequest('The body must be JSON, sent with `Content-Type: application/json`.');
  if (/^FST_ERR_(CTP_|BAD_URL|MAX_PARAM)/.test(code)) return invalidRequest(`${messageOf(error)}.`);
  return undefined;
}
