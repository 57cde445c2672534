/** What to take a snapshot of: a workspace's real path, and the pin's `deny_read`. */
export interface Source {
  root: string;
  denyRead: string[];
}

export interface Snapshot {
  /** A git tree hash. It depends on paths, modes and content, and on nothing else. */
  tree: string;
  /** What belongs in the snapshot and is not there. Denied and ignored files do not belong. */
  leftOut: LeftOut[];
}

/** A snapshot, and what else it takes to put the files back. */
export interface Inventory extends Snapshot {
  /** The files and folders that exist and that git ignores. */
  ignored: string[];
  /** Those of private and read-only files, by path. */
  permissions: [string, number][];
}

export interface LeftOut {
  /** A file, or a whole folder; "." is the workspace. */
  path: string;
  reason: 'file_size' | 'total_size' | 'time' | 'unreadable';
  /** Changes when the content does: a blob or commit hash, or a file's size and times. */
  stamp: string;
}

export type FileMode = '100644' | '100755' | '120000';

export interface Version {
  mode: FileMode;
  /** A git blob hash. A symlink's blob is its target. */
  blob: string;
  /** Of a private or read-only file. A tree does not hold them. */
  permissions?: number;
}

export interface TreeEntry extends Version {
  path: string;
}

/** One file that differs between two trees. A side is null where the file does not exist. */
export interface TreeChange {
  path: string;
  status: 'added' | 'modified' | 'deleted';
  before: Version | null;
  after: Version | null;
}

export interface SnapshotLimits {
  fileBytes: number;
  totalBytes: number;
  files: number;
  /** For listing a folder, and again for copying its files. */
  milliseconds: number;
}

export const snapshotLimits: SnapshotLimits = {
  fileBytes: 32 * 1024 ** 2,
  totalBytes: 2 * 1024 ** 3,
  files: 250_000,
  milliseconds: 60_000,
};

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** Whether `path` is `folder` or lies below it. */
export const isWithin = (path: string, folder: string): boolean =>
  folder === '.' || path === folder || path.startsWith(`${folder}/`);

/** The folders above a path, from the top down, without the root. */
export const ancestorsOf = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
