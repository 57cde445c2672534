import { type Dirent, existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../contract/common.ts';
import { holds, realPathSoFar } from '../paths.ts';
import { isWithin } from './view.ts';

/** Where version and package managers install. Each is named below the place where its manager keeps a login. */
const TOOLCHAINS_IN_HOME = [
  ...['.nvm', '.fnm', '.volta', '.nodenv', '.bun', '.node-gyp', '.cache/node-gyp', 'Library/pnpm'],
  ...['.pyenv', '.virtualenvs', '.conda/envs', '.cache/pypoetry/virtualenvs', '.local/pipx', 'Library/Python'],
  ...['miniconda3', 'anaconda3', 'miniforge3', 'mambaforge', 'micromamba'],
  ...['.rustup', '.rbenv', '.rvm', '.rubies', '.gem/ruby', '.goenv', '.ghcup', '.opam', '.dotnet', '.julia/juliaup'],
  ...['.sdkman', '.jenv', '.jdks', '.m2/repository', '.m2/wrapper', 'Android/Sdk', 'Library/Android', 'Library/Java'],
  ...['.asdf', '.proto', '.nix-profile', '.local/lib', '.local/include', 'Library/Developer'],
  ...['.tool-versions', '.python-version', '.ruby-version', '.node-version', '.nvmrc', '.local/state/mise'],
  ...['.cache/ms-playwright', '.cache/puppeteer', '.cache/Cypress', 'Library/Caches/ms-playwright'],
  ...['fnm', 'pnpm', 'mise', 'pipx', 'uv/python', 'uv/tools', 'virtualenvs', 'gem/ruby', 'fonts'].map(
    (name) => `.local/share/${name}`,
  ),
];

/** Variables that name an installation, or certificates. */
const NAMING = [
  ...['NVM_DIR', 'VOLTA_HOME', 'PYENV_ROOT', 'VIRTUAL_ENV', 'CONDA_PREFIX', 'RUSTUP_HOME', 'RBENV_ROOT', 'GEM_HOME'],
  ...['GEM_PATH', 'GOROOT', 'JAVA_HOME', 'ANDROID_HOME', 'DOTNET_ROOT', 'ASDF_DATA_DIR', 'MISE_DATA_DIR'],
  ...['PLAYWRIGHT_BROWSERS_PATH', 'LD_LIBRARY_PATH', 'PKG_CONFIG_PATH', 'LIBRARY_PATH', 'CPATH'],
  ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'SSL_CERT_DIR', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE'],
];

/** What Node, Python, Java, Homebrew, conda and their like put beside `bin`. All else there may be the person's own. */
const INSTALLED =
  /^(s?bin|condabin|lib\w*|include|share|etc|conf|boot|opt|ssl|jre|jmods|release|version|pyvenv\.cfg|Cellar|Homebrew|conda-meta|compiler_compat|\w+-\w+-linux-\w+)$/;
const SECRETS_IN_INSTALLATION = ['etc/npmrc', 'bin/postactivate', 'etc/conda/activate.d'];

/** WSL adds these to every PATH. No sandboxed command can run their programs. */
const OF_WINDOWS = /^\/mnt\/[a-z]\//;

interface Program {
  path: string;
  /** The real one that it is in. */
  folder: string;
}

interface Places {
  home: string;
  personal: string[];
  /** Nothing in these counts, as a command could have put it there. */
  own: string[];
}

const lastLinks = new LRUCache<string, { changedAt: number; linked: Program[] }>({ max: 200 });

const pathsIn = (variable = ''): string[] => variable.split(delimiter).filter((path) => isAbsolute(path));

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
    .filter(({ folder }) => !isWithin(own, folder));
  const programs = [
    ...onPath,
    ...onPath.flatMap(({ folder }) => linkedFrom(folder, isNarrow)),
    ...more.map(programAt),
  ].filter(({ path, folder }) => isWithin(personal, path) || isWithin(personal, folder));
  const folders = [...new Set(programs.map(({ folder }) => folder))].filter((folder) => isWithin(personal, folder));
  const prefixes = folders.flatMap(prefixOf).filter(isNarrow);
  const usual = [
    ...TOOLCHAINS_IN_HOME.map((name) => join(home, name)),
    ...NAMING.flatMap((name) => pathsIn(env[name])).filter(isNarrow),
  ].filter(existsSync);
  const unpacked = folders.filter((folder) => holds(`${local}/share`, dirname(folder)));
  const filled = [...prefixes, ...usual.map((path) => realPathSoFar(path))];
  return {
    needed: [...usual, ...programs.map(({ path }) => path), ...prefixes.flatMap(partsOf), ...unpacked],
    scripts: [...new Set([...onPath.map(({ folder }) => folder), ...unpacked])].filter(
      (folder) => isWithin(personal, folder) && !isWithin(filled, folder),
    ),
    secrets: prefixes.flatMap((prefix) => SECRETS_IN_INSTALLATION.map((name) => join(prefix, name))).filter(existsSync),
  };
}

/** The installation that a folder of programs belongs to, if there is one and it is nobody's project. */
function prefixOf(programs: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(programs);
  if (packages) return [packages[0]];
  const prefix = dirname(programs);
  const hasAny = (...names: string[]) => names.some((name) => existsSync(join(prefix, name)));
  return /^(s|conda)?bin$/.test(basename(programs)) && hasAny('lib', 'libexec') && !hasAny('.git') ? [prefix] : [];
}

function partsOf(prefix: string): string[] {
  // Go's keeps its library in `src`, a name that people use too.
  if (basename(prefix) === 'node_modules' || existsSync(join(prefix, 'pkg/tool'))) return [prefix];
  return namesIn(prefix).flatMap(({ name }) => (INSTALLED.test(name) ? join(prefix, name) : []));
}

/** The programs that links in a folder lead to, outside its own installation. */
function linkedFrom(folder: string, isNarrow: (prefix: string) => boolean): Program[] {
  const [changedAt, last] = [statSync(folder).ctimeMs, lastLinks.get(folder)];
  if (last?.changedAt === changedAt) return last.linked;
  const installed = [folder, ...prefixOf(folder).filter(isNarrow).flatMap(partsOf)];
  const linked = namesIn(folder)
    .flatMap((entry) => (entry.isSymbolicLink() ? join(folder, entry.name) : []))
    .filter(isProgram)
    .map(programAt)
    .filter((program) => !isWithin(installed, program.folder));
  lastLinks.set(folder, { changedAt, linked });
  return linked;
}

function namesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // A command could not list it either.
    return [];
  }
}

function isProgram(path: string): boolean {
  if (!existsSync(path)) return false;
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0;
}
