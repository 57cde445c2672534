import { appendFileSync, closeSync, constants, openSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import * as z from 'zod';
import { checkConfig, configError, parseToml, readTypedFile } from '../config/parse.ts';
import { messageOf } from '../contract/errors.ts';
import type { Finding, Priority, RecordedFinding } from '../contract/reviews.ts';
import { removePlaceholder } from '../workspace/paths.ts';

export const DISMISSALS_FILE = 'spool.dismissed.toml';

/** The reason of each dismissed finding, by its id. */
export type Dismissals = Record<string, string>;

const DismissalsFile = z.strictObject({
  dismissed: z.array(z.object({ id: z.string(), reason: z.string().regex(/\S/, 'expected a reason') })).default([]),
});

const HEADING = '# Findings that no longer fail a check. Commit this file; delete an entry to take it back.\n';

export function parseDismissals(text: string, source: string): Dismissals {
  const { dismissed } = checkConfig(DismissalsFile, parseToml(text, source), source);
  return Object.fromEntries(dismissed.map(({ id, reason }) => [id, reason]));
}

export function readDismissals(workspace: string): Dismissals {
  const path = join(workspace, DISMISSALS_FILE);
  const text = readTypedFile(path);
  return text ? parseDismissals(text, path) : {};
}

/** Appends, so that the comments and the line endings of the file stay as they are. */
export function recordDismissal(workspace: string, { id, path, title }: RecordedFinding, reason: string): void {
  if (Object.hasOwn(readDismissals(workspace), id)) return;
  const file = join(workspace, DISMISSALS_FILE);
  const before = statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, 'utf8') : '';
  const entry = `${before ? '' : HEADING}\n${stringify({ dismissed: [{ id, path, title, reason }] }).trimEnd()}\n`;
  parseDismissals(before.replace(/^\uFEFF/, '') + entry, file);
  removePlaceholder(file);
  try {
    // A cloned repository could have made the file a link to any other.
    const handle = openSync(file, constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW);
    appendFileSync(handle, before.includes('\r\n') ? entry.replaceAll('\n', '\r\n') : entry, { flush: true });
    closeSync(handle);
  } catch (error) {
    throw configError(file, `cannot be written: ${messageOf(error)}.`, 'Make it a regular, writable file.');
  }
}

/** P0 is the gravest, and sorts first. */
export const isAtOrAbove = (priority: Priority, redAt: Priority): boolean => priority <= redAt;

export function withDismissal(finding: RecordedFinding, redAt: Priority, dismissals: Dismissals): Finding {
  const reason = Object.hasOwn(dismissals, finding.id) ? dismissals[finding.id] : undefined;
  const dismissed = reason === undefined ? null : { reason };
  return { ...finding, blocking: !dismissed && isAtOrAbove(finding.priority, redAt), dismissed };
}
