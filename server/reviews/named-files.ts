import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { LRUCache } from 'lru-cache';
import { stampOf } from '../config/parse.ts';
import { leavesRoot } from '../workspace/paths.ts';
import { type Entry, Workspace } from '../workspace/workspace.ts';
import { type Inputs, selectorOfPath } from './inputs.ts';
import type { Subject } from './subject.ts';

const hashes = new LRUCache<string, string>({ max: 1000 });

async function hashOf({ absolute }: Entry): Promise<string> {
  const name = `${stampOf(absolute)} ${absolute}`;
  let hex = hashes.get(name);
  if (!hex) {
    const hash = createHash('sha256');
    await pipeline(createReadStream(absolute), hash);
    hex = hash.digest('hex');
    hashes.set(name, hex);
  }
  return hex;
}

/** Undefined for a word that names nothing which may be read. */
function entryOf(workspace: Workspace, path: string): Entry | undefined {
  try {
    return workspace.find(path);
  } catch {
    return undefined;
  }
}

/**
 * The files and folders that a command's arguments may name, also through a link. One that does not exist yet
 * counts once it does. A file that git ignores, such as a built script, is in no snapshot and is given by its hash.
 */
export async function namedBy(command: string[], { workspace: root, denyRead, snapshot }: Subject, inputs: Inputs) {
  const words = command.flatMap((argument) => [argument, ...(argument.match(/^[\w-]+=(.+)$/)?.slice(1) ?? [])]);
  const written = words.filter(Boolean).map((word) => posix.relative(root, posix.resolve(root, word)) || '.');
  const paths = new Set(written.filter((path) => !leavesRoot(path)));
  const workspace = new Workspace(root, { denyRead, hidden: [] });
  const ignored: Record<string, string> = {};
  for (const entry of [...paths].flatMap((path) => entryOf(workspace, path) ?? [])) {
    const { path } = entry;
    paths.add(path);
    if (entry.stats.isFile() && (await inputs.measure(snapshot.tree, selectorOfPath(path), [])).count === 0) {
      ignored[path] = await hashOf(entry).catch(() => 'unreadable');
    }
  }
  return { selectors: [...paths].map(selectorOfPath), ignored };
}
