import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../contract/common.ts';
import { defaultDenyRead, denyRule } from '../deny-read.ts';
import { holds } from '../paths.ts';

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

interface Programs {
  changedAt: number;
  /** The links in a folder that lead to a program, each with the real folder of that. */
  linked: { path: string; folder: string }[];
  secrets: string[];
}

const lastSeen = new LRUCache<string, Programs>({ max: 200 });

export const pathsIn = (variable = ''): string[] => variable.split(delimiter).filter((path) => isAbsolute(path));

/**
 * What a command needs of the `personal` folders to run the caller's programs, and the secrets that lie among those.
 * Nothing in `own` counts, as a command could have put it there.
 */
export function toolchainsOf(env: Environment, home: string, personal: string[], own: string[]) {
  const isPersonal = (path: string) => personal.some((folder) => holds(folder, path));
  // Such a folder holds far more than programs.
  const isTooWide = (path: string) => [...personal, join(home, '.local')].some((folder) => holds(path, folder));
  const installation = (folder: string) => installationOf(folder).filter((path) => !isTooWide(path));
  const onPath = pathsIn(env.PATH)
    .filter(existsSync)
    .map((path) => ({ path, real: realpathSync.native(path) }))
    .filter(({ real }) => !isTooWide(real) && !own.some((folder) => holds(folder, real)))
    .map((folder) => ({ ...folder, ...programsIn(folder.real) }));
  const linked = onPath.flatMap(({ linked }) => linked).filter(({ folder }) => isPersonal(folder));
  const folders = new Set([...onPath.map(({ real }) => real), ...linked.map(({ folder }) => folder)]);
  return {
    needed: [
      ...IN_HOME.map((name) => join(home, name)),
      ...NAMING.flatMap((name) => pathsIn(env[name])).filter((path) => !isTooWide(path)),
      ...[...onPath, ...linked].map(({ path }) => path),
      ...[...folders].filter(isPersonal).flatMap(installation),
    ],
    secrets: onPath.flatMap(({ real, secrets }) => (isPersonal(real) ? secrets : [])),
  };
}

/** The folder that came with a folder of programs, if there is one and it is nobody's project. */
export function installationOf(programs: string): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(programs);
  if (packages) return [packages[0]];
  const prefix = dirname(programs);
  const has = (name: string) => existsSync(join(prefix, name));
  return /^s?bin$|^condabin$/.test(basename(programs)) && ['lib', 'libexec'].some(has) && !has('.git') && !has('.env')
    ? [prefix]
    : [];
}

function programsIn(folder: string): Programs {
  const programs: Programs = { changedAt: 0, linked: [], secrets: [] };
  try {
    programs.changedAt = statSync(folder).ctimeMs;
    const last = lastSeen.get(folder);
    if (last?.changedAt === programs.changedAt) return last;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (isSecret(entry.name, entry.isDirectory())) programs.secrets.push(path);
      else if (entry.isSymbolicLink() && isProgram(path)) {
        programs.linked.push({ path, folder: dirname(realpathSync.native(path)) });
      }
    }
    lastSeen.set(folder, programs);
  } catch {
    // A command could not list it either.
  }
  return programs;
}

function isProgram(path: string): boolean {
  if (!existsSync(path)) return false;
  const stats = statSync(path);
  return stats.isFile() && (stats.mode & 0o111) !== 0;
}
