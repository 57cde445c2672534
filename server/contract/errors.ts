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
  invalid_lockfile: 400,
  no_team: 400,
  team_rejected: 400,
  not_a_repository: 400,
  unauthorized: 401,
  forbidden: 403,
  needs_trust: 403,
  not_found: 404,
  session_not_found: 404,
  session_elsewhere: 404,
  run_not_found: 404,
  session_busy: 409,
  daemon_busy: 409,
  idempotency_conflict: 409,
  conflict: 409,
  lockfile_mismatch: 409,
  already_answered: 409,
  undo_conflict: 409,
  undo_unsure: 409,
  session_removed: 410,
  snapshot_missing: 410,
  too_large: 413,
  queue_full: 429,
  rate_limited: 429,
  internal: 500,
  export_failed: 500,
  unreadable_transition: 500,
  team_unreachable: 502,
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
    readonly details?: Record<string, unknown>,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A fault of our own, as a person is told of it. */
export const internalError = (thrown: unknown): SpoolError =>
  new SpoolError('internal', `Spool failed: ${messageOf(thrown)}`, '`spool daemon logs` has the details.');

export function problemOf(thrown: unknown): { code: ErrorCode; message: string; hint: string } {
  const { code, message, hint } = thrown instanceof SpoolError ? thrown : internalError(thrown);
  return { code, message, hint };
}

/** The `code` of a system or SQLite error, such as ENOENT. */
export const codeOf = (error: unknown): string | undefined =>
  error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
