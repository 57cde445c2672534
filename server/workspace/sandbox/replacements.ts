import { type FSWatcher, lstatSync, watch } from 'node:fs';
import { basename, dirname } from 'node:path';

// Linux protects a path by a mount on its file. When someone outside puts another file there, as editors and
// `git config` do, the mount is gone, and nothing can set it again within a running sandbox.

const LOOK_AGAIN_MS = 100;

function identityOf(path: string): string {
  try {
    const { ino, birthtimeMs } = lstatSync(path);
    return `${ino} ${birthtimeMs}`;
  } catch {
    return '';
  }
}

/** Tells as soon as one of `paths`, or a folder above it, is replaced, moved or removed. Returns the way to stop. */
export function watchForReplacement(paths: string[], onReplaced: (path: string) => void): () => void {
  const identities = new Map(paths.map((path) => [path, identityOf(path)] as const).filter(([, exists]) => exists));
  const check = () => {
    const replaced = [...identities.keys()].find((path) => identityOf(path) !== identities.get(path));
    if (replaced) onReplaced(replaced);
  };
  const namesIn = new Map<string, Set<string>>();
  for (const path of identities.keys()) {
    for (let place = path; place !== '/'; place = dirname(place)) {
      namesIn.set(dirname(place), (namesIn.get(dirname(place)) ?? new Set<string>()).add(basename(place)));
    }
  }
  const watchers: FSWatcher[] = [];
  let timer: NodeJS.Timeout | undefined;
  // Editors and bundlers often use up the system's watches.
  const lookByClock = () => {
    timer ??= setInterval(check, LOOK_AGAIN_MS);
  };
  for (const [folder, names] of namesIn) {
    try {
      watchers.push(watch(folder, (_, name) => names.has(name ?? '') && check()).on('error', lookByClock));
    } catch {
      lookByClock();
    }
  }
  return () => {
    clearInterval(timer);
    for (const watcher of watchers) watcher.close();
  };
}
