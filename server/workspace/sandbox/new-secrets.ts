import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { denyRule } from '../deny-read.ts';
import type { WriteLog } from './write-log.ts';

/** The command's own report is sent before its file exists, and needs only to be read. */
const REPORT_MS = 10;

export interface Lookout {
  root: string;
  denyRead: string[];
  /** From the root. */
  folders: string[];
}

/**
 * A file cannot be hidden from a command that has started. This tells when someone else makes one that `deny_read`
 * names, and returns the way to stop.
 */
export function watchForSecrets({ root, denyRead, folders }: Lookout, log: WriteLog, onMade: (path: string) => void) {
  const denies = denyRule(denyRead);
  const check = async (path: string) => {
    const mayBeOwn = () => log.wasSeenWriting(path, [0, Infinity]) || log.hasGapIn([began, Infinity]) || !log.isKept;
    const began = performance.now();
    if (!lstatSync(path, { throwIfNoEntry: false })?.isFile()) return;
    await delay(REPORT_MS);
    if (!mayBeOwn()) await log.followLinks();
    if (!mayBeOwn()) onMade(path);
  };
  const watchers = folders.flatMap((folder): FSWatcher | [] => {
    try {
      return watch(join(root, folder), (event, name) => {
        const path = join(folder, name ?? '');
        if (event === 'rename' && denies(path.normalize(), false)) check(join(root, path)).catch(() => {});
      }).on('error', () => {});
    } catch {
      // It has gone, or the system's watches are used up.
      return [];
    }
  });
  return () => {
    for (const watcher of watchers) watcher.close();
  };
}
