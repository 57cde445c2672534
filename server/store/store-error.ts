import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';

// A journal that is left beside the restored file would be applied to it.
export const HOW_TO_RESTORE =
  'run `spool daemon stop`, move all of spool.db* out of the state folder, and copy the backup there as spool.db.';

export const isDamage = (error: unknown): boolean => /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? '');

export class DamagedStore extends SpoolError {
  constructor(problem: string) {
    super(
      'store_unavailable',
      `spool.db in the state folder is damaged: ${problem.replace(/\s+/g, ' ')}.`,
      `The file is kept. To go back to a backup, ${HOW_TO_RESTORE} With no copy, Spool starts empty.`,
    );
  }
}

/** Puts SQLite's complaints about the file or the disk in a person's terms. Other errors pass through. */
export function explainStoreError(error: unknown): unknown {
  const code = codeOf(error) ?? '';
  if (['SQLITE_FULL', 'SQLITE_IOERR_SHMSIZE', 'ENOSPC', 'EDQUOT'].includes(code)) {
    return new SpoolError(
      'disk_full',
      'The disk that holds the state folder is full.',
      'Free some space. Nothing that was accepted is lost, and a running daemon goes on by itself.',
    );
  }
  if (isDamage(error)) return new DamagedStore(messageOf(error));
  if (/^SQLITE_(IOERR|CANTOPEN|READONLY|BUSY)/.test(code)) {
    return new SpoolError(
      'store_unavailable',
      `spool.db in the state folder cannot be used: ${messageOf(error)}.`,
      'Check the disk and its free space, and that no other program is writing to the file.',
    );
  }
  return error;
}

/** The store or its disk is at fault, and not the work that met the error. */
export function isStoreFailure(thrown: unknown): boolean {
  const error = explainStoreError(thrown);
  return error instanceof SpoolError && ['disk_full', 'store_unavailable'].includes(error.code);
}
