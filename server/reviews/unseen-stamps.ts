import { createHash, type Hash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { takingTurns } from '../workspace/pace.ts';
import { entriesOf } from '../workspace/paths.ts';
import { stampOf } from '../workspace/snapshots/tree-listing.ts';

/** What git, editors and file managers keep for themselves, and caches, on which no result depends. */
const BOOKKEEPING = new RegExp(
  `/(${[
    '\\.git|\\.idea|\\.DS_Store|\\.[^/]+\\.sw[op]',
    '__pycache__|\\.(pytest|mypy|ruff)_cache|\\.eslintcache|[^/]+\\.tsbuildinfo',
    'node_modules/\\.(cache|vite|vite-temp|tmp)',
  ].join('|')})/?$`,
);

/** Builds are incremental, so they do not write these at every run. */
export const BUILD_OUTPUT =
  /(^|\/)((dist|build|out|target|obj|coverage|\.(next|nuxt|turbo|gradle|cache|nyc_output))\/|[^/]+\.(log|[oda]|so|class))$/;

/** Each costs a row. */
const MOST_PARTS = 5000;

/** A folder is taken by its entries, since a command may write one of them and a person another. */
function* partsOf(root: string, tops: string[], isPassedOver: (path: string) => boolean): Generator<string> {
  for (const top of tops) {
    const isSplit = top.endsWith('/') && !BUILD_OUTPUT.test(top) && !isPassedOver(`${root}/${top}`);
    const parts = isSplit ? childrenOf(`${root}/${top}`) : [];
    yield* parts.length > 0 && parts.length <= MOST_PARTS ? parts.map((path) => path.slice(root.length + 1)) : [top];
  }
}

/** Of each file, or of all that is in a folder, whose path ends in a slash. It reads no content. */
export async function stampsOf(root: string, tops: string[], stateFolder: string): Promise<Map<string, string>> {
  const stamps = new Map<string, string>();
  const turn = takingTurns();
  const isPassedOver = (path: string) => path === `${stateFolder}/` || BOOKKEEPING.test(path);
  for (const top of partsOf(root, tops, isPassedOver)) {
    let hash: Hash | undefined;
    const paths = [`${root}/${top}`];
    for (const path of paths) {
      if (turn.isOver()) await turn.next();
      if (isPassedOver(path)) continue;
      if (path.endsWith('/')) for (const child of childrenOf(path)) paths.push(child);
      else hash = (hash ?? createHash('sha1')).update(`${stampAt(path)} ${path}\0`);
    }
    if (hash) stamps.set(top, hash.digest('hex'));
  }
  return stamps;
}

const childrenOf = (folder: string): string[] =>
  entriesOf(folder).map((child) => folder + child.name + (child.isDirectory() ? '/' : ''));

function stampAt(path: string): string {
  try {
    return stampOf(lstatSync(path));
  } catch {
    return '';
  }
}
