import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { denyRule } from '../deny-read.ts';
import type { WriteLog } from './write-log.ts';

/** A command's report is sent before its write, and needs only to be read. */
const REPORT_MS = 10;
/** A program may open a file a while before it writes. A person takes longer to fill one in. */
const OPENED_BEFORE_MS = 5000;

export interface Lookout {
  denyRead: string[];
  /** The workspace and each readable folder, with the folders to watch in it. */
  places: { root: string; folders: string[] }[];
}

/**
 * A file cannot be hidden from a command that has started. This tells when one that `deny_read` names and that is not
 * `hidden` is written by none of the commands behind `logs`. It returns the way to stop.
 */
export function watchForSecrets(
  { denyRead, places }: Lookout,
  hidden: string[],
  logs: () => WriteLog[],
  onWritten: (path: string) => void,
): () => void {
  const denies = denyRule(denyRead);
  /** Each path that has changed since the last check, with its name from the root. */
  let changed = new Map<string, string>();
  /** A file that stays open is written with no further report, perhaps just before it is closed. */
  let wereOpen: string[] = [];

  async function check(): Promise<void> {
    await delay(REPORT_MS);
    const [batch, kept] = [changed, logs().filter(({ isKept }) => isKept)];
    changed = new Map();
    const unseen = (paths: string[]) => paths.filter((path) => !mayBeWrittenBy(kept, path));
    const secrets = [...batch].flatMap(([path, name]) => (isSecret(path, name) ? path : []));
    const open = (await Promise.all(kept.map((log) => log.noteOpenFiles()))).flat();
    const suspects = unseen(secrets.filter((path) => !wereOpen.includes(path)));
    wereOpen = [...wereOpen.filter((path) => !batch.has(path)), ...secrets.filter((path) => open.includes(path))];
    if (suspects.length > 0) await Promise.all(kept.map((log) => log.followLinks()));
    for (const path of unseen(suspects)) onWritten(path);
  }

  function isSecret(path: string, name: string): boolean {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return !!stats && !stats.isSymbolicLink() && denies(name, stats.isDirectory());
  }

  const watchers = places.flatMap(({ root, folders }) =>
    folders.flatMap((folder): FSWatcher | [] => {
      try {
        return watch(join(root, folder), (_, entry) => {
          const path = join(root, folder, entry ?? '');
          const name = join(folder, entry ?? '').normalize();
          if (!denies(name, true) || hidden.includes(path)) return;
          if (changed.size === 0) check().catch(() => {});
          changed.set(path, name);
        }).on('error', () => {});
      } catch {
        // It has gone, or the system's watches are used up.
        return [];
      }
    }),
  );
  return () => {
    for (const watcher of watchers) watcher.close();
  };
}

/** One that has gone again needs no hiding, and with no log nothing can be told. */
function mayBeWrittenBy(logs: WriteLog[], path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats || logs.length === 0) return true;
  const at = performance.now() - (Date.now() - stats.mtimeMs);
  return logs.some(
    (log) => log.wasSeenWriting(path, [at - OPENED_BEFORE_MS, Infinity]) || log.hasGapIn([at, Infinity]),
  );
}
