import { posix } from 'node:path';
import { BUILD_OUTPUT } from './unseen-stamps.ts';

/** Settings and code. A new file of any other kind is hardly typed while a command runs. */
const MAY_BE_TYPED = /\.(jsonc?|toml|ya?ml|ini|cfg|conf|properties|local|\w+rc|[cm]?[jt]sx?|py|rb|go|rs|sh)$/;

/** An ignored file or folder as it was last seen. It has no stamp once it is gone. */
export interface Seen {
  path: string;
  stamp: string;
  /** Whether its last change came while a command eval ran. */
  inRun: 0 | 1;
}

const folderOf = (path: string): string => `${posix.dirname(path)}/`;
const kindOf = (path: string): string => `${folderOf(path)}*${posix.extname(path)}`;

/**
 * Nothing says who changed a path while a command ran. But a command writes the same places again and again, and a
 * person seldom saves twice running just then. `ignored` has the topmost ignored files and folders.
 */
export function outputTest(seen: Seen[], ignored: string[]): (path: string) => boolean {
  const [present, inRun] = [seen.filter(({ stamp }) => stamp), seen.filter(({ inRun }) => inRun)];
  const setOf = (rows: Seen[], name = (path: string) => path) => new Set(rows.map(({ path }) => name(path)));
  const [existed, oldFolders] = [setOf(present), setOf(present, folderOf)];
  const [written, writtenKinds] = [setOf(inRun), setOf(inRun, kindOf)];
  const newFolders = new Set(ignored.filter((path) => !oldFolders.has(path)));
  return (path) =>
    BUILD_OUTPUT.test(path) ||
    written.has(path) ||
    (!existed.has(path) &&
      (!MAY_BE_TYPED.test(path) || newFolders.has(folderOf(path)) || writtenKinds.has(kindOf(path))));
}
