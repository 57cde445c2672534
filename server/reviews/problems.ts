import type { Problem } from '../contract/common.ts';
import { messageOf, SpoolError } from '../contract/errors.ts';

export const CANCELLED: Problem = { code: 'cancelled', message: 'It was cancelled.', hint: 'Verify again.' };

export const problemOf = (error: unknown): Problem =>
  error instanceof SpoolError
    ? { code: error.code, message: error.message, hint: error.hint }
    : { code: 'internal', message: `Spool failed: ${messageOf(error)}`, hint: '`spool daemon logs` has the details.' };
