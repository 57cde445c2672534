import { homedir } from 'node:os';
import { resolve } from 'node:path';

/** A path as a person typed it: absolute, from `~`, or from `folder`. */
export const typedPath = (path: string, folder: string, home = homedir()): string =>
  resolve(
    folder,
    path.replace(/^~(?=\/|$)/, () => home),
  );
