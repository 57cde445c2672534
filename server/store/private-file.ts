import { renameSync, writeFileSync } from 'node:fs';

/** Replaces a file in one step, readable by its owner alone. */
export function writePrivateFile(path: string, content: string): void {
  const draft = `${path}.draft`;
  writeFileSync(draft, content, { mode: 0o600, flush: true });
  renameSync(draft, path);
}
