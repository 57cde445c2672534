import { lstatSync, renameSync } from 'node:fs';
import { open, rm, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Backup } from '../contract/backup.ts';
import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';
import { randomId } from './hash.ts';
import { runOffThread } from './off-thread.ts';
import type { Store } from './store.ts';
import { DamagedStore, HOW_TO_RESTORE, isDamage } from './store-error.ts';

const LEFT_OUT = [
  'config.toml, your own AGENTS.md and skills, keys, sign-ins and team tokens. They are files in the state folder.',
  "Snapshots. Without the state folder's snapshots/, earlier changes have no diff or undo, and reviewers no files.",
  'Workspaces, worktrees and logs.',
  'The rest of unfinished runs. A restore cancels them, since their effects may have happened by then.',
];

/** What was under way belongs to the daemon that goes on, and not to one that starts from the copy. */
const AMENDMENTS = ['UPDATE runs SET cancelling = 1 WHERE ended_at IS NULL', 'DELETE FROM processes'];

/** Copies the store as of one commit. The file appears whole or not at all, and replaces nothing. */
export async function backUp(store: Store, file: string): Promise<Backup> {
  const draft = `${file}.${randomId()}.draft`;
  try {
    requireAbsent(file);
    await writeFile(draft, '', { mode: 0o600, flag: 'wx' });
    await store.committed();
    await runOffThread({ path: store.path, readonly: true, sql: 'VACUUM INTO ?', parameters: [draft] });
    for (const sql of AMENDMENTS) await runOffThread({ path: draft, readonly: false, sql });
    await sync(draft);
    requireAbsent(file);
    renameSync(draft, file);
    await sync(dirname(file));
    return { file, bytes: (await stat(file)).size, leftOut: LEFT_OUT, restore: HOW_TO_RESTORE };
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw explain(error, file);
  }
}

function requireAbsent(file: string): void {
  if (!lstatSync(file, { throwIfNoEntry: false })) return;
  throw new SpoolError('conflict', `${file} exists already.`, 'Name a new file: a backup replaces nothing.');
}

async function sync(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

function explain(error: unknown, file: string): unknown {
  if (error instanceof SpoolError) return error;
  if (isDamage(error)) return new DamagedStore(messageOf(error));
  const code = codeOf(error);
  if (code === 'ENOENT' || code === 'ENOTDIR')
    return new SpoolError('invalid_request', `There is no folder ${dirname(file)}.`, 'Make it, or name another.');
  const hint = 'Check the free space there, and that you may write to the folder.';
  return new SpoolError('export_failed', `The backup ${file} could not be written (${code}).`, hint);
}
