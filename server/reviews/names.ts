export const checkIdOf = (verificationId: string, number: number): string => `chk${verificationId.slice(3)}-${number}`;

export function placeOfCheck(checkId: string): { verificationId: string; number: number } | undefined {
  const [, digits, number] = checkId.match(/^chk_([0-9a-f]+)-(\d{1,9})$/) ?? [];
  return digits ? { verificationId: `ver_${digits}`, number: Number(number) } : undefined;
}

// The owners under which snapshots are kept.
export const ownerOfVerification = (id: string): string => `verification:${id}`;
export const ownerOfAttempt = (id: string): string => `attempt:${id}`;

/** The scope of the ids of a change's findings, which must not depend on how it was split. */
export const CHANGE_EVAL = 'review';

/** The check in which a person answers for the changed files that no reviewer can read. */
export const UNSEEN_EVAL = 'unseen/signoff';
