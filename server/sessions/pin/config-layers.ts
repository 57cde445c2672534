import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { commandsOf } from '../../config/artifacts.ts';
import { type Layer, merge, settingsOf } from '../../config/layers.ts';
import { checkConfig, configError, suggest } from '../../config/parse.ts';
import { type Projects, projectFile } from '../../config/projects.ts';
import {
  Flags,
  type LockfileControls,
  type ProjectConfig,
  type SettingsLayer,
  type UserConfig,
} from '../../config/schema.ts';
import { type Claim, claimOf, commandClaim, type Home } from '../../config/trust.ts';
import { typedPath } from '../../config/typed-path.ts';
import type { UserConfigFile } from '../../config/user-config.ts';
import type { Choices } from '../../contract/config.ts';
import { allowsMore, type Baseline, type Permissions } from '../../contract/settings.ts';
import { Workspace } from '../../workspace/workspace.ts';
import { defaultSettings } from './defaults.ts';

const FLAGS = 'The given settings';

export const defaultsLayer: Layer = {
  name: 'defaults',
  source: 'The defaults',
  foreign: false,
  settings: defaultSettings,
};

/** All that some settings let happen unasked, each as its key and its item. */
export const allowances = ({ sandbox, shell, mcp_servers = {} }: SettingsLayer): string[] => [
  ...(sandbox?.allow_hosts ?? []).map((host) => `sandbox.allow_hosts ${host}`),
  ...(sandbox?.allow_read ?? []).map((path) => `sandbox.allow_read ${path}`),
  ...(shell?.pass_env ?? []).map((name) => `shell.pass_env ${name}`),
  ...Object.entries(mcp_servers).flatMap(([name, { allow = [] }]) =>
    allow.map((tool) => `mcp_servers.${name} ${tool}`),
  ),
];

const narrowest = (a: Permissions, b: Permissions): Permissions => (allowsMore(a, b) ? b : a);

/** The config files as they bear on one workspace, at one moment. */
export class ConfigFiles implements Home {
  readonly projectPath: string;

  constructor(
    private readonly home: string,
    private readonly userPath: string,
    readonly user: UserConfig,
    private readonly root: string,
    readonly project: ProjectConfig | undefined,
  ) {
    this.projectPath = projectFile(root);
  }

  /** The defaults, the user's and the project's, and then the profile. */
  layers(profile?: string): Layer[] {
    return [
      defaultsLayer,
      { name: 'user', source: this.userPath, foreign: false, settings: this.user },
      { name: 'project', source: this.projectPath, foreign: true, settings: this.project ?? {} },
      ...this.profileLayers(profile),
    ];
  }

  /** None for a profile that neither file has. */
  profileLayers(name: string | undefined): Layer[] {
    const from = (profiles: UserConfig['profiles'] = {}, source: string, foreign: boolean): Layer[] =>
      name && Object.hasOwn(profiles, name)
        ? [{ name: 'profile', source, foreign, profile: name, settings: profiles[name] ?? {} }]
        : [];
    return [...from(this.user.profiles, this.userPath, false), ...from(this.project?.profiles, this.projectPath, true)];
  }

  /** What a caller chose, as the strongest layer. */
  flags({ config = {}, profile }: Choices): { layer: Layer; controls: LockfileControls } {
    if (profile !== undefined && this.profileLayers(profile).length === 0) {
      const problem = `there is no profile "${profile}".${suggest(profile, this.profileNames)}`;
      throw configError(FLAGS, problem, `Add [profiles.${profile}] to config.toml or spool.toml.`);
    }
    const { lockfile, ...settings } = checkConfig(Flags, config, FLAGS);
    const controls = { ...this.user.lockfile, ...lockfile };
    controls.export_dir &&= typedPath(controls.export_dir, this.home);
    const layer: Layer = { name: 'flags', source: FLAGS, foreign: false, settings };
    for (const each of [...this.layers(profile), layer]) this.requireRelativeDenials(each);
    return { layer, controls };
  }

  /** All that the project could ask trust for, whatever the profile and flags. */
  claims(): Claim[] {
    const layers = [...this.layers(), ...this.profileNames.flatMap((name) => this.profileLayers(name))];
    return [
      ...layers.flatMap(settingsOf).flatMap((setting) => claimOf(setting, this) ?? []),
      ...Object.entries(commandsOf(this.project?.artifacts ?? {})).map(([key, command]) => commandClaim(key, command)),
    ];
  }

  own(key: string, profile: string | undefined): unknown {
    return merge(this.layers(profile).filter(({ foreign }) => !foreign)).get(key)?.value;
  }

  outOfBounds(path: string): string | undefined {
    let real = path;
    try {
      real = realpathSync(path);
    } catch {
      // Judged by its name, so that an error tells nothing of what is outside.
    }
    const workspace = new Workspace(this.root, { denyRead: this.denyRead(), hidden: [this.home] });
    const inside = workspace.fromRoot(real);
    return real.startsWith(`${this.root}/`) && workspace.shows(inside) ? undefined : real;
  }

  denyRead(profile?: string): string[] {
    return this.layers(profile).flatMap(({ settings }) => settings.deny_read ?? []);
  }

  baseline(profile: string | undefined): Baseline {
    const layers = this.layers(profile);
    const level = (from: Layer[]) =>
      from.findLast(({ settings }) => settings.permissions)?.settings.permissions ?? 'read-only';
    const user = this.user.permissions ?? defaultSettings.permissions;
    return {
      ...(profile !== undefined && { profile }),
      user: narrowest(user, level(layers.filter(({ foreign }) => !foreign))),
      effective: level(layers),
      allowed: layers.flatMap(({ settings }) => allowances(settings)),
    };
  }

  /** A leading slash means the top of the workspace, so a full path would hide nothing. */
  private requireRelativeDenials({ source, settings }: Layer): void {
    const starts = [this.root, homedir()].map((folder) => `${folder}/`);
    const full = settings.deny_read?.find((glob) => starts.some((start) => `${glob}/`.startsWith(start)));
    if (!full) return;
    throw configError(source, `deny_read has the full path "${full}".`, 'Write it from the top of the workspace.');
  }

  private get profileNames(): string[] {
    return Object.keys({ ...this.user.profiles, ...this.project?.profiles });
  }
}

/** Reads the config files of any workspace. */
export class ConfigSource {
  constructor(
    private readonly home: string,
    private readonly config: UserConfigFile,
    private readonly projects: Projects,
  ) {}

  /** For making anything new. Throws while a file is invalid. `project` stands in for the file on disk. */
  current(root: string, project = this.projects.current(root)): ConfigFiles {
    return new ConfigFiles(this.home, this.config.path, this.config.current(), root, project);
  }

  /** For work that is under way, which a broken edit must not stop. */
  latestValid(root: string): ConfigFiles {
    const user = this.config.latestValid() ?? this.config.current();
    return new ConfigFiles(this.home, this.config.path, user, root, this.projects.latestValid(root));
  }
}
