import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../contract/common.ts';
import { defaultDenyRead, denyRule } from '../deny-read.ts';
import { holds, realPathSoFar } from '../paths.ts';

/** Where version and package managers install. Each is named below the place where its manager keeps a login. */
const IN_HOME = [
  ...['.nvm', '.fnm', '.volta', '.nodenv', '.bun', '.node-gyp', '.cache/node-gyp', 'Library/pnpm'],
  ...['.pyenv', '.virtualenvs', '.conda/envs', '.cache/pypoetry/virtualenvs', '.local/pipx', 'Library/Python'],
  ...['.rustup', '.rbenv', '.rvm', '.rubies', '.gem/ruby', '.goenv', '.ghcup', '.opam', '.dotnet', '.julia/juliaup'],
  ...['.sdkman', '.jenv', '.jdks', '.m2/repository', '.m2/wrapper', 'Android/Sdk', 'Library/Android', 'Library/Java'],
  ...['.asdf', '.proto', '.nix-profile', '.local/bin', '.local/lib', '.local/include', 'Library/Developer'],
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

const isSecret = denyRule(defaultDenyRead);

interface Program {
  path: string;
  /** The real one that it is in. */
  folder: string;
}

interface Listing {
  changedAt: number;
  /** The programs that links in a folder lead to, unless they were installed with it. */
  linked: Program[];
  secrets: string[];
}

interface Places {
  home: string;
  personal: string[];
  /** Nothing in these counts, as a command could have put it there. */
  own: string[];
}

const listings = new LRUCache<string, Listing>({ max: 200 });

const pathsIn = (variable = ''): string[] => variable.split(delimiter).filter((path) => isAbsolute(path));

const programAt = (path: string): Program => ({ path, folder: dirname(realPathSoFar(path)) });

/** What a command needs of the personal folders to run the caller's programs and `more`, and the secrets among that. */
export function toolchainsOf(env: Environment, more: string[], { home, personal, own }: Places) {
  const isPersonal = (path: string) => personal.some((folder) => holds(folder, path));
  // These hold far more than programs.
  const wide = [...personal, realPathSoFar(join(home, '.local'))];
  const isNarrow = (path: string) => {
    const real = realPathSoFar(path);
    return !wide.some((folder) => holds(real, folder));
  };
  const installed = (folder: string) => installationOf(folder).filter(isNarrow);
  const onPath = pathsIn(env.PATH)
    .filter((path) => existsSync(path) && isNarrow(path))
    .map((path) => ({ path, folder: realPathSoFar(path) }))
    .filter(({ folder }) => !own.some((place) => holds(place, folder)));
  const listed = onPath.map(({ folder }) => listingOf(folder, installed(folder)));
  const programs = [...listed.flatMap(({ linked }) => linked), ...more.map(programAt)];
  const needed = [...onPath, ...programs.filter(({ path, folder }) => isPersonal(folder) || isPersonal(path))];
  return {
    needed: [
      ...IN_HOME.map((name) => join(home, name)),
      ...NAMING.flatMap((name) => pathsIn(env[name])).filter(isNarrow),
      ...needed.map(({ path }) => path),
      ...[...new Set(needed.map(({ folder }) => folder))].flatMap(installed),
    ],
    secrets: listed.flatMap(({ secrets }) => secrets).filter(isPersonal),
  };
}

/** The folder that came with a folder of programs, if there is one and it is nobody's project. */
function installationOf(programs: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(programs);
  if (packages) return [packages[0]];
  const prefix = dirname(programs);
  const hasAny = (...names: string[]) => names.some((name) => existsSync(join(prefix, name)));
  const isInstalled = /^(s|conda)?bin$/.test(basename(programs)) && hasAny('lib', 'libexec') && !hasAny('.git', '.env');
  return isInstalled ? [prefix] : [];
}

function listingOf(folder: string, installation: string[]): Listing {
  const listing: Listing = { changedAt: 0, linked: [], secrets: [] };
  try {
    listing.changedAt = statSync(folder).ctimeMs;
    const last = listings.get(folder);
    if (last?.changedAt === listing.changedAt) return last;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (isSecret(entry.name, entry.isDirectory())) listing.secrets.push(path);
      else if (entry.isSymbolicLink() && isProgram(path)) listing.linked.push(programAt(path));
    }
    listing.linked = listing.linked.filter((link) => ![folder, ...installation].some((own) => holds(own, link.folder)));
    listings.set(folder, listing);
  } catch {
    // A command could not list it either.
  }
  return listing;
}

function isProgram(path: string): boolean {
  if (!existsSync(path)) return false;
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0;
}
