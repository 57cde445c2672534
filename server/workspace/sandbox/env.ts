import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Environment } from '../../contract/common.ts';
import { holds, PROJECT_FILES } from '../paths.ts';
import type { Policy, Rules } from './rules.ts';
import type { StandIn } from './stand-ins.ts';

/** These choose which code runs. The programs that build the sandbox run outside it, so they must not see them. */
const LOADER_VARIABLE = /^(PATH|ENV|BASH_ENV|SHELLOPTS|BASHOPTS|PS4|GCONV_PATH|(LD|DYLD)_\w+)$/;
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
const INSIDE = 'SPOOL_INSIDE_';

/**
 * Runs first inside the sandbox. In this repository only, git is told to ignore the devices that hold hidden files'
 * places, and to take the staged content for that of a stand-in. Text comes by variable, and needs no quoting.
 */
export const PRELUDE = `
for name in \${!${INSIDE}@}; do export "\${name#${INSIDE}}=\${!name}"; unset "$name"; done
if [ -n "$SPOOL_GIT_FOLDER" ]; then
  setting() {
    n=\${GIT_CONFIG_COUNT:-0}
    export "GIT_CONFIG_KEY_$n=$1" "GIT_CONFIG_VALUE_$n=$2" GIT_CONFIG_COUNT=$((n + 1))
  }
  extend() {
    own=$(git config --path "$1" || echo "\${XDG_CONFIG_HOME:-$HOME/.config}/git/$2")
    draft="$TMPDIR/.git-$RANDOM"
    { cat "$own"; printf '\\n%s\\n' "$3"; } > "$draft"
    mv -f "$draft" "$TMPDIR/.git-$2"
    git config --file "$TMPDIR/.git-config" "$1" "$TMPDIR/.git-$2"
  }
  extend core.excludesFile ignore "$SPOOL_GIT_IGNORED"
  if [ -n "$SPOOL_GIT_ATTRIBUTES" ]; then
    extend core.attributesFile attributes "$SPOOL_GIT_ATTRIBUTES"
    setting filter.spool-hidden.clean 'git cat-file blob :0:%f'
    setting filter.spool-hidden.smudge cat
    setting filter.spool-hidden.required true
  fi
  for below in '' '/worktrees/*'; do setting "includeIf.gitdir:$SPOOL_GIT_FOLDER$below.path" "$TMPDIR/.git-config"; done
fi 2>/dev/null
script=$SPOOL_SCRIPT
unset SPOOL_SCRIPT SPOOL_GIT_FOLDER SPOOL_GIT_IGNORED SPOOL_GIT_ATTRIBUTES
exec /bin/bash -c "$script" bash`;

const CACHES = {
  XDG_CACHE_HOME: '',
  npm_config_cache: 'npm',
  pnpm_config_store_dir: 'pnpm',
  YARN_CACHE_FOLDER: 'yarn',
  YARN_GLOBAL_FOLDER: 'yarn-berry',
  BUN_INSTALL_CACHE_DIR: 'bun',
  COREPACK_HOME: 'corepack',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  GOCACHE: 'go-build',
  GOMODCACHE: 'go-mod',
  CARGO_HOME: 'cargo',
  GRADLE_USER_HOME: 'gradle',
  NUGET_PACKAGES: 'nuget',
  COMPOSER_CACHE_DIR: 'composer',
};

export interface Scratch {
  temp: string;
  cache: string;
  standIns: StandIn[];
}

const escapeGlob = (path: string): string => path.replace(/[*?[\\ ]/g, '\\$&');

/** The environment that the sandbox is started with, for PRELUDE to run `script` with `env`. */
export function environmentFor(script: string, env: Environment, policy: Policy, rules: Rules, scratch: Scratch) {
  const { root, hosts } = policy;
  // A loopback name means the command's own servers, unless the settings give it to one outside.
  const direct = LOOPBACK.filter((name) => !hosts.some((host) => host.replace(/:\d+$|[[\]]/g, '') === name)).join();
  const entries = Object.entries(env);
  const inside = {
    PATH: '/usr/local/bin:/usr/bin:/bin',
    ...Object.fromEntries(entries.filter(([name]) => LOADER_VARIABLE.test(name) && !name.endsWith('OPTS'))),
    ...Object.fromEntries(Object.entries(CACHES).map(([name, folder]) => [name, join(scratch.cache, folder)])),
    TMPDIR: scratch.temp,
    NO_PROXY: direct,
    no_proxy: direct,
  };
  const masks = rules.hidden.filter((path) => holds(root, path)).map((path) => escapeGlob(relative(root, path)));
  const placeholders = PROJECT_FILES.map((name) => `${name}/`);
  // A line of attributes ends its pattern at a space, even an escaped one.
  const filtered = scratch.standIns.map(({ path }) =>
    escapeGlob(relative(root, path)).replace(/\\ |[\t\r\n]/g, '[[:space:]]'),
  );
  return {
    // Each would cost the person a question about a host.
    npm_config_update_notifier: 'false',
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    ...(!env.NPM_CONFIG_REGISTRY && npmRegistry(rules.userHome)),
    ...Object.fromEntries(entries.filter(([name]) => !LOADER_VARIABLE.test(name) && !name.startsWith('BASH_FUNC_'))),
    ...Object.fromEntries(Object.entries(inside).map(([name, value]) => [INSIDE + name, value])),
    PATH: '/usr/bin:/bin',
    SPOOL_SCRIPT: script,
    SPOOL_GIT_FOLDER: escapeGlob(rules.repository ?? ''),
    SPOOL_GIT_IGNORED: [...masks, ...placeholders].map((pattern) => `/${pattern}`).join('\n'),
    SPOOL_GIT_ATTRIBUTES: filtered.map((pattern) => `/${pattern} filter=spool-hidden`).join('\n'),
  };
}

/** `~/.npmrc` is hidden for its tokens, but a team's mirror must not be passed over for the public registry. */
function npmRegistry(userHome: string): Environment {
  try {
    const [, url] = /^registry\s*=\s*(http[^\s@]+)\s*$/m.exec(readFileSync(join(userHome, '.npmrc'), 'utf8')) ?? [];
    return url ? { npm_config_registry: url } : {};
  } catch {
    return {};
  }
}
