import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../contract/common.ts';
import { anyHolds, entriesOf, holds, realPathSoFar } from '../paths.ts';
import {
  INSTALLATIONS_IN_HOME,
  PART_OF_INSTALLATION,
  SECRETS_IN_INSTALLATION,
  TOOLCHAIN_VARIABLES,
  TOOLCHAINS_IN_HOME,
} from './usual-places.ts';

/** WSL adds these to every PATH. No sandboxed command can run their programs. */
const OF_WINDOWS = /^\/mnt\/[a-z]\//;

const LARGEST_VENV_CONFIG = 10_000;

interface Program {
  path: string;
  /** The real one that it is in. */
  folder: string;
}

interface Places {
  home: string;
  personal: string[];
  /** The workspace comes first. No link in these counts, as a command could have put it there. */
  own: string[];
}

const lastLinks = new LRUCache<string, { changedAt: number; linked: Program[] }>({ max: 200 });

const pathsIn = (variable = ''): string[] => variable.split(delimiter).filter((path) => isAbsolute(path));

const hasBeside = (path: string, ...names: string[]): boolean =>
  names.some((name) => existsSync(join(dirname(path), name)));

const programAt = (path: string): Program => ({ path, folder: dirname(realPathSoFar(path)) });

/**
 * What a command needs of the personal folders to run the caller's programs and `more`. `scripts` are those of its
 * folders that no installer filled, and that may so hold anything.
 */
export function toolchainsOf(env: Environment, more: string[], { home, personal, own }: Places) {
  const local = realPathSoFar(join(home, '.local'));
  const isNarrow = (path: string) => {
    const real = realPathSoFar(path);
    return ![...personal, local].some((folder) => holds(real, folder));
  };
  const onPath = pathsIn(env.PATH)
    .filter((path) => !OF_WINDOWS.test(path) && existsSync(path) && isNarrow(path))
    .map((path) => ({ path, folder: realPathSoFar(path) }))
    .filter(({ folder }) => !anyHolds(own, folder));
  const programs = [
    ...onPath,
    ...onPath.flatMap(({ folder }) => linkedFrom(folder, isNarrow)),
    ...[...more, ...basePythons(env, own)].map(programAt),
  ].filter(({ path, folder }) => anyHolds(personal, path) || anyHolds(personal, folder));
  const folders = [...new Set(programs.map(({ folder }) => folder))].filter((folder) => anyHolds(personal, folder));
  const prefixes = folders.flatMap(prefixOf).filter(isNarrow);
  const usual = [
    ...TOOLCHAINS_IN_HOME.map((name) => join(home, name)),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => pathsIn(env[name])).filter(isNarrow),
    ...folders.flatMap(managerOf).filter(isNarrow),
  ].filter(existsSync);
  const unpacked = folders.filter((folder) => holds(`${local}/share`, dirname(folder)));
  const filled = [...prefixes, ...usual.map((path) => realPathSoFar(path))];
  const idle = INSTALLATIONS_IN_HOME.flatMap((path) =>
    entriesOf(join(home, path)).map(({ name }) => join(home, path, name)),
  );
  return {
    needed: [...usual, ...programs.map(({ path }) => path), ...prefixes.flatMap(partsOf), ...unpacked],
    scripts: [...new Set([...onPath.map(({ folder }) => folder), ...unpacked])].filter(
      (folder) => anyHolds(personal, folder) && !anyHolds(filled, folder),
    ),
    secrets: [...prefixes, ...idle]
      .flatMap((prefix) => SECRETS_IN_INSTALLATION.map((name) => join(prefix, name)))
      .filter(existsSync),
  };
}

/**
 * Those that the workspace's virtual environments were made from. Without one, `python` would mean the system's.
 * A command can name any path there, and link it to any program, so only what is really a Python counts.
 */
function basePythons(env: Environment, [root = '']: string[]): string[] {
  const inWorkspace = pathsIn(env.PATH).flatMap((path) => (holds(root, realPathSoFar(path)) ? dirname(path) : []));
  return [join(root, '.venv'), join(root, 'venv'), ...inWorkspace]
    .map((folder) => join(folder, 'pyvenv.cfg'))
    .filter((file) => existsSync(file) && statSync(file).isFile() && statSync(file).size < LARGEST_VENV_CONFIG)
    .flatMap((file) => /^home *= *(\/.*\S)/m.exec(readFileSync(file, 'utf8'))?.slice(1) ?? [])
    .map((folder) => join(folder, 'python3'))
    .filter((path) => isProgram(path) && /^(python|pypy)/.test(basename(realPathSoFar(path))));
}

/** The installation that a folder of programs belongs to, if there is one and it is nobody's project. */
function prefixOf(programs: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(programs);
  if (packages) return [packages[0]];
  const isInstalled = /^(s|conda)?bin$/.test(basename(programs)) && hasBeside(programs, 'lib', 'libexec');
  return isInstalled && !hasBeside(programs, '.git') ? [dirname(programs)] : [];
}

/** The version manager whose shims these are, if they are. */
const managerOf = (programs: string): string[] =>
  basename(programs) === 'shims' && hasBeside(programs, 'versions', 'installs') ? [dirname(programs)] : [];

function partsOf(prefix: string): string[] {
  // Go's keeps its library in `src`, a name that people use too.
  if (basename(prefix) === 'node_modules' || existsSync(join(prefix, 'pkg/tool'))) return [prefix];
  return entriesOf(prefix).flatMap(({ name }) => (PART_OF_INSTALLATION.test(name) ? join(prefix, name) : []));
}

/** The programs that links in a folder lead to, outside its own installation. */
function linkedFrom(folder: string, isNarrow: (prefix: string) => boolean): Program[] {
  const [changedAt, last] = [statSync(folder).ctimeMs, lastLinks.get(folder)];
  if (last?.changedAt === changedAt) return last.linked;
  const installed = [folder, ...prefixOf(folder).filter(isNarrow).flatMap(partsOf)];
  const linked = entriesOf(folder)
    .flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []))
    .filter(isProgram)
    .map(programAt)
    .filter((program) => !anyHolds(installed, program.folder));
  lastLinks.set(folder, { changedAt, linked });
  return linked;
}

function isProgram(path: string): boolean {
  if (!existsSync(path)) return false;
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0;
}
