import type { Problem } from '../../server/contract/common.ts';

/** A failure that a person can act on: `message` names the cause, `hint` the next step. */
export class SpoolError extends Error {
  override readonly name = 'SpoolError';

  /** `status` is the HTTP status, where the daemon answered. */
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
    readonly status?: number,
    readonly details?: Problem['details'],
  ) {
    super(message);
  }

  toJSON(): Problem {
    return { code: this.code, message: this.message, hint: this.hint, ...(this.details && { details: this.details }) };
  }
}

/** The daemon gave no answer. It may have acted on the request only if that was `delivered`. */
export class UnreachableError extends SpoolError {
  constructor(
    url: string,
    cause: string,
    readonly delivered = false,
  ) {
    super('daemon_unreachable', `No answer from the daemon at ${url}: ${cause}.`, 'Run `spool doctor`.');
  }
}

export const hasCode = (error: unknown, code: string): boolean =>
  error instanceof Error && 'code' in error && error.code === code;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The cause and the next step, for a client that has one string to say them in. */
export const explanationOf = (error: unknown): string => {
  const { message = String(error), hint = '' } = Object(error) as Partial<Problem>;
  return `${message} ${hint}`.trim();
};
