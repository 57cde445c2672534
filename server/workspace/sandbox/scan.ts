import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type DenyRule, denyRule } from '../deny-read.ts';
import { takingTurns } from '../pace.ts';

const SCAN_SECONDS = 20;
/** A folder that changed so recently may change again within the same tick of the file system's clock. */
const SETTLE_MS = 2000;
/** Each costs one of the system's watches, and a little of every command's start. */
const MOST_WATCHED = 256;
/** Installed packages hold no secret of the user's, and need their own `.pem` files. */
const PACKAGE_FOLDERS = ['node_modules', 'site-packages'];

/** Paths from the root. */
interface Listing {
  changedAt: number;
  folders: string[];
  denied: string[];
  hasGit: boolean;
}

/** For each workspace or other scanned folder, its folders as last seen. An unchanged one then costs a single `stat`. */
const lastScans = new LRUCache<string, Map<string, Listing>>({ max: 64 });

/**
 * The files and folders that `deny_read` names, and each `.git`, since the sandbox takes paths and no globs.
 * `watched` has the shallowest folders, in which a new secret is looked out for.
 */
export async function scanWorkspace(root: string, denyRead: string[]) {
  const key = JSON.stringify([root, denyRead]);
  const [last, next] = [lastScans.get(key), new Map<string, Listing>()];
  const denies = denyRule(denyRead);
  const found = { denied: [] as string[], gitEntries: [] as string[] };
  const deadline = Date.now() + SCAN_SECONDS * 1000;
  const turn = takingTurns();
  const pending = [''];
  for (const folder of pending) {
    if (turn.isOver()) await turn.next();
    if (Date.now() > deadline) {
      throw new Error(`the workspace is too large to search for deny_read files in ${SCAN_SECONDS} seconds`);
    }
    const listing = listingOf(root, folder, denies, last?.get(folder));
    if (Date.now() - listing.changedAt > SETTLE_MS) next.set(folder, listing);
    for (const path of listing.folders) pending.push(path);
    for (const path of listing.denied) found.denied.push(join(root, path));
    if (listing.hasGit) found.gitEntries.push(join(root, folder, '.git'));
  }
  lastScans.set(key, next);
  return { ...found, watched: { root, folders: pending.slice(0, MOST_WATCHED) } };
}

function listingOf(root: string, folder: string, denies: DenyRule, last: Listing | undefined): Listing {
  const listing: Listing = { changedAt: Infinity, folders: [], denied: [], hasGit: false };
  try {
    listing.changedAt = lstatSync(`${root}/${folder}`).ctimeMs;
    if (listing.changedAt === last?.changedAt) return last;
    for (const entry of readdirSync(`${root}/${folder}`, { withFileTypes: true })) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (entry.name === '.git') listing.hasGit = true;
      else if (denies(path.normalize(), entry.isDirectory())) listing.denied.push(path);
      else if (entry.isDirectory() && !PACKAGE_FOLDERS.includes(entry.name)) listing.folders.push(path);
    }
  } catch {
    // What cannot be looked into is hidden whole.
    listing.denied.push(folder);
  }
  return listing;
}
