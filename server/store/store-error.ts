import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';

export const damagedStore = (problem: string): SpoolError =>
  new SpoolError(
    'store_unavailable',
    `spool.db in the state folder is damaged: ${problem.replace(/\s+/g, ' ')}.`,
    'The file is kept. Run `spool daemon stop`, then restore it from a backup, or move spool.db* aside to start empty.',
  );

/** Puts SQLite's complaints about the file or the disk in a person's terms. Other errors pass through. */
export function explainStoreError(error: unknown): unknown {
  const code = codeOf(error) ?? '';
  if (code === 'SQLITE_FULL' || code === 'ENOSPC') {
    return new SpoolError(
      'disk_full',
      'The disk that holds the state folder is full.',
      'Free some space. Nothing that was accepted is lost, and it goes on by itself.',
    );
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return damagedStore(messageOf(error));
  if (/^SQLITE_(IOERR|CANTOPEN|READONLY|BUSY)/.test(code)) {
    return new SpoolError(
      'store_unavailable',
      `spool.db in the state folder cannot be used: ${messageOf(error)}.`,
      'Check the disk and its free space, and that no other program is writing to the file.',
    );
  }
  return error;
}
