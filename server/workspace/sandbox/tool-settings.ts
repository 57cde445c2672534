import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { typedPath } from '../../config/typed-path.ts';
import type { Environment } from '../../contract/common.ts';
import { gitIn, records } from '../git.ts';

/** Without these, tools would quietly take another mirror or another version. */
const IN_HOME = [
  ...['.config/pip/pip.conf', '.pip/pip.conf', '.config/uv/uv.toml', '.yarnrc', '.yarnrc.yml'],
  ...['.config/go/env', '.config/mise/config.toml'],
];

const NAMES_A_FILE = /^(core\.(excludesfile|attributesfile|hookspath)|init\.templatedir|commit\.template)$/;

/** The person's own settings of git and other tools. `settings` may hold credentials; `named` is what git's lead to. */
export async function toolSettingsOf(root: string, env: Environment, home: string) {
  const gitFolder = join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git');
  const settings = IN_HOME.map((name) => join(home, name)).filter(existsSync);
  const named = ['ignore', 'attributes'].map((name) => join(gitFolder, name));
  if (![env.GIT_CONFIG_GLOBAL ?? join(home, '.gitconfig'), join(gitFolder, 'config')].some(existsSync)) {
    return { settings, named };
  }
  const { GIT_CONFIG_GLOBAL } = env;
  const options = {
    env: { HOME: home, XDG_CONFIG_HOME: dirname(gitFolder), ...(GIT_CONFIG_GLOBAL && { GIT_CONFIG_GLOBAL }) },
  };
  // Git passes over an included file that it cannot find, and would commit under another name.
  const listed = await gitIn(root, ['config', '--list', '-z', '--show-scope', '--show-origin'], options).catch(
    () => {},
  );
  const fields = listed ? [...records(listed)] : [];
  for (let at = 0; at < fields.length; at += 3) {
    const [scope, origin = '', entry = ''] = fields.slice(at, at + 3);
    if (scope !== 'global') continue;
    const [key = '', value = ''] = entry.split('\n');
    settings.push(origin.replace(/^file:/, ''));
    if (NAMES_A_FILE.test(key) && value) named.push(typedPath(value, root, home));
  }
  return { settings: [...new Set(settings)], named };
}
