/** Every error code of the API, with its HTTP status. Codes are stable; messages are not. */
export const errorStatus = {
  invalid_request: 400,
  invalid_config: 400,
  invalid_image: 400,
  no_model: 400,
  no_key: 400,
  unknown_provider: 400,
  ambiguous_session: 400,
  workspace_missing: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  session_not_found: 404,
  session_elsewhere: 404,
  run_not_found: 404,
  session_busy: 409,
  daemon_busy: 409,
  idempotency_conflict: 409,
  too_large: 413,
  queue_full: 429,
  internal: 500,
  store_unavailable: 503,
  disk_full: 507,
} as const;

export type ErrorCode = keyof typeof errorStatus;

/** A failure that a person can act on: `message` names the cause, `hint` the next step. */
export class SpoolError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** The `code` of a system or SQLite error, such as ENOENT. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
