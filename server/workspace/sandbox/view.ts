import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { anyHolds, holds, MAX_LINKS, realPathSoFar } from '../paths.ts';

// No list could name every secret in a person's folders. So those are covered whole, and what a command needs of
// them is shown again.

const SYSTEM =
  /^(bin|boot|dev|etc|gnu|lib\w*|nix|opt|proc|run|sbin|snap|sys|usr|var|Applications|Library|System|private)$/;
const PERSONAL_IN_SYSTEM = ['/var/www', '/var/tmp', '/var/mail', '/run/media', '/run/user', '/run/secrets'];

export interface Link {
  path: string;
  target: string;
}

/** All in real paths, none within another of its list. */
export interface View {
  /** The workspace, and its repository if that is elsewhere. */
  own: string[];
  covered: string[];
  shown: string[];
  /** The covered links on the way to what is shown. */
  links: Link[];
}

function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isBelowAny = (path: string): boolean => path !== '/' && (all.has(dirname(path)) || isBelowAny(dirname(path)));
  return [...all].filter((path) => !isBelowAny(path));
}

/** The real folders where people keep their own files. */
export function personalFolders(homes: string[]): string[] {
  const atTop = readdirSync('/').flatMap((name) => (SYSTEM.test(name) ? [] : `/${name}`));
  return [...atTop, ...PERSONAL_IN_SYSTEM, ...homes]
    .filter((path) => existsSync(path) && statSync(path).isDirectory())
    .map((path) => realPathSoFar(path))
    .filter((path) => path !== '/');
}

/** `own` are the real folders that a command works in. It could plant a link there, so none of those is followed. */
export function viewOf(personal: string[], wanted: string[], own: string[], hidden: string[]): View {
  const covered = outermost(personal.filter((folder) => !anyHolds(own, folder)));
  const secrets = hidden.map((path) => realPathSoFar(path));
  const ways = [...new Set(wanted)]
    .flatMap((path) => (existsSync(path) ? wayTo(path) : []))
    .filter(({ real, links }) => !anyHolds(secrets, real) && !links.some(({ path }) => anyHolds(own, path)));
  const ends = ways.map(({ real }) => real);
  const stillCovered = covered.filter((folder) => !anyHolds(ends, folder));
  const isCovered = (path: string) => anyHolds(stillCovered, path) && !anyHolds(own, path);
  const entries = outermost(ends.filter(isCovered))
    .flatMap((path) => around(own, path))
    .filter((path) => !secrets.includes(path));
  const shown = entries.filter((path) => !linkAt(path));
  const links = [...ways.flatMap(({ links }) => links), ...entries.flatMap((path) => linkAt(path) ?? [])];
  const lost = links.filter(({ path }) => isCovered(path) && !anyHolds(shown, path));
  return { own, covered: stillCovered, shown, links: [...new Map(lost.map((link) => [link.path, link])).values()] };
}

/** Whether a real path is in view, were it not hidden by name. */
export const isInView = ({ own, covered, shown }: View, path: string): boolean =>
  !anyHolds(covered, path) || anyHolds([...shown, ...own], path);

/** What is shown is read-only, so a folder that holds one of `own` is shown by its other entries. */
function around(own: string[], path: string): string[] {
  if (own.includes(path)) return [];
  if (!own.some((folder) => holds(path, folder))) return [path];
  return readdirSync(path).flatMap((name) => around(own, join(path, name)));
}

const linkAt = (path: string): Link | undefined =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? { path, target: readlinkSync(path) } : undefined;

/** Of a path that exists. */
function wayTo(path: string): { real: string; links: Link[] } {
  const [names, links] = [path.split('/'), [] as Link[]];
  let real = '/';
  for (let name = names.shift(); name !== undefined && links.length <= MAX_LINKS; name = names.shift()) {
    const link = linkAt(join(real, name));
    if (link) {
      links.push(link);
      names.unshift(...link.target.split('/'));
      if (isAbsolute(link.target)) real = '/';
    } else real = join(real, name);
  }
  return { real, links };
}
