import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { typedPath } from '../../config/typed-path.ts';
import type { Environment } from '../../contract/common.ts';
import { gitIn } from '../git.ts';
import { SETTINGS_IN_HOME } from './usual-places.ts';

const NAMES_A_FILE = /^(core\.(excludesfile|attributesfile|hookspath)|init\.templatedir|commit\.template)$/;

/** The person's own settings of git and other tools. `settings` may hold credentials; `named` is what git's lead to. */
export async function toolSettingsOf(root: string, env: Environment, home: string) {
  const configHome = env.XDG_CONFIG_HOME || join(home, '.config');
  const entries = await ownGitConfig(root, {
    ...{ HOME: home, XDG_CONFIG_HOME: configHome },
    ...(env.GIT_CONFIG_GLOBAL && { GIT_CONFIG_GLOBAL: env.GIT_CONFIG_GLOBAL }),
  });
  return {
    // Git passes over an included file that it cannot find, and would commit under another name.
    settings: [
      ...SETTINGS_IN_HOME.map((name) => join(home, name)).filter(existsSync),
      ...new Set(entries.map(({ file }) => file)),
    ],
    named: [
      ...['ignore', 'attributes'].map((name) => join(configHome, 'git', name)),
      ...entries.flatMap(({ key, value }) => (NAMES_A_FILE.test(key) && value ? typedPath(value, root, home) : [])),
    ],
  };
}

/** Nothing if git cannot read it, which a command's git will then say. */
async function ownGitConfig(root: string, env: Environment) {
  const listing = gitIn(root, ['config', '--list', '-z', '--show-scope', '--show-origin'], { env });
  const text = await listing.then(String, () => '');
  const entries = [...text.matchAll(/([^\0]*)\0(?:file:)?([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)];
  return entries.flatMap(([, scope, file = '', key = '', value]) => (scope === 'global' ? { file, key, value } : []));
}
