import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { denyRule } from '../deny-read.ts';
import type { WriteLog } from './write-log.ts';

/** A command's report is sent before its write, and needs only to be read. */
const REPORT_MS = 10;
/** A program may open a file well before it writes, as one that makes a key does. A person takes longer to fill one in. */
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
  const checking = new Set<string>();

  async function check(root: string, name: string): Promise<void> {
    const path = join(root, name);
    if (checking.has(path) || hidden.includes(path)) return;
    checking.add(path);
    await delay(REPORT_MS);
    checking.delete(path);
    const stats = lstatSync(path);
    if (stats.isSymbolicLink() || !denies(name.normalize(), stats.isDirectory())) return;
    const writtenAt = performance.now() - (Date.now() - stats.mtimeMs);
    if (!(await mayBeWrittenBy(logs(), path, writtenAt))) onWritten(path);
  }

  const watchers = places.flatMap(({ root, folders }) =>
    folders.flatMap((folder): FSWatcher | [] => {
      try {
        return watch(join(root, folder), (_, entry) => {
          const name = join(folder, entry ?? '');
          // One that has gone again needs no hiding.
          if (denies(name.normalize(), true)) check(root, name).catch(() => {});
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

async function mayBeWrittenBy(logs: WriteLog[], path: string, at: number): Promise<boolean> {
  const kept = logs.filter(({ isKept }) => isKept);
  const isAccounted = () =>
    kept.some((log) => log.wasSeenWriting(path, [at - OPENED_BEFORE_MS, Infinity]) || log.hasGapIn([at, Infinity]));
  if (kept.length === 0 || isAccounted()) return true;
  await Promise.all(kept.flatMap((log) => [log.noteOpenFiles(), log.followLinks()]));
  return isAccounted();
}
