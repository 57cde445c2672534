import type { Running } from '../processes/processes.ts';
import type { Enclosure } from './link.ts';
import { watchForSecrets } from './new-secrets.ts';
import { watchForReplacement } from './replacements.ts';

/** Starts a program, and kills it once its sandbox cannot keep a path from it. `exposed` then gives that path. */
export async function startGuarded(
  enclosure: Enclosure | undefined,
  start: () => Promise<Running>,
): Promise<Running & { exposed(): string | undefined }> {
  let exposed: string | undefined;
  let running: Running | undefined;
  const onExposed = (path: string) => {
    exposed ??= path;
    running?.kill();
  };
  const watches = [
    watchForReplacement(enclosure?.mounted ?? [], onExposed),
    enclosure?.allWrites && watchForSecrets(enclosure.lookout, enclosure.mounted, enclosure.allWrites, onExposed),
  ];
  const stopWatching = () => {
    running = undefined;
    for (const stop of watches) stop?.();
  };
  running = await start().catch((error) => {
    stopWatching();
    throw error;
  });
  if (exposed) running.kill();
  if (enclosure?.writes) enclosure.writes.pid = running.pid;
  return { ...running, ended: running.ended.finally(stopWatching), exposed: () => exposed };
}
