import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { typedPath } from '../../config/typed-path.ts';
import type { Environment } from '../../contract/common.ts';
import { anyHolds, holds, realPathSoFar } from '../paths.ts';
import { trackedOf } from './git-folders.ts';
import { scanWorkspace } from './scan.ts';
import { toolSettingsOf } from './tool-settings.ts';
import { toolchainsOf } from './toolchains.ts';
import { CREDENTIALS_IN_HOME, SHELL_SETTINGS_IN_HOME } from './usual-places.ts';
import { isInView, personalFolders, viewOf } from './view.ts';

/** What is the same for all commands of a daemon. */
export interface Site {
  stateFolder: string;
  daemonHome: string;
  /** What the sandbox itself runs on. */
  programs: string[];
  files: string[];
}

export interface Reading {
  root: string;
  denyRead: string[];
  /** Folders outside the workspace, as they were typed. */
  readable: string[];
}

/** What a command that works in the folders `own` sees of the rest of the machine. */
export async function surroundingsOf(reading: Reading, own: string[], env: Environment, site: Site) {
  const { root, denyRead } = reading;
  const userHome = env.HOME || site.daemonHome;
  const homes = [...new Set([userHome, site.daemonHome])];
  const personal = personalFolders(homes);
  const readable = reading.readable.map((path) => typedPath(path, root, userHome));
  const toolchains = toolchainsOf(env, site.programs, { home: userHome, personal, own });
  const scanAll = (folders: string[]) =>
    Promise.all(
      folders.filter((path) => existsSync(`${path}/`)).map((path) => scanWorkspace(realPathSoFar(path), denyRead)),
    );
  const [{ settings, named }, ofReadable, ofScripts] = await Promise.all([
    toolSettingsOf(root, env, userHome),
    scanAll(readable),
    scanAll(toolchains.scripts),
  ]);

  const inHome = (names: string[]) => homes.flatMap((home) => names.map((name) => join(home, name))).filter(existsSync);
  const shellSettings = inHome(SHELL_SETTINGS_IN_HOME);
  const inWorkspace = [...shellSettings, ...settings]
    .map((path) => realPathSoFar(path))
    .filter((path) => holds(root, path));
  // In a repository of dotfiles they are the work itself.
  const tracked = await trackedOf(root, inWorkspace);
  const isNoWork = (path: string) => !tracked.includes(realPathSoFar(path));
  const found = [
    ...ofReadable.flatMap(({ denied }) => denied),
    ...ofScripts.flatMap(({ denied, gitEntries }) => [...denied, ...gitEntries]),
  ];
  const gitConfigs = ofReadable.flatMap(({ gitEntries }) => gitEntries.map((entry) => join(entry, 'config')));
  const secrets = [
    ...[...inHome(CREDENTIALS_IN_HOME), ...shellSettings.filter(isNoWork), ...toolchains.secrets],
    ...found.filter((path) => !anyHolds(own, path)),
  ];
  const wanted = [...site.files, ...toolchains.needed, ...settings, ...named, ...readable];
  const view = viewOf(personal, wanted, own, [site.stateFolder, ...secrets]);
  const isSeen = (path: string) => isInView(view, realPathSoFar(path));
  return {
    userHome,
    view,
    hidden: [site.stateFolder, ...secrets.filter(isSeen)],
    settings: [
      ...settings.filter(isNoWork),
      ...gitConfigs.filter((path) => existsSync(path) && !anyHolds(own, path)),
    ].filter(isSeen),
    watched: ofReadable.map(({ watched }) => watched),
  };
}
