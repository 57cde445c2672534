import { compileSchema } from '../../agent/output-schema.ts';
import { type Layer, merge, nest, overlay, readSetting, type Setting, settingsOf } from '../../config/layers.ts';
import { configError } from '../../config/parse.ts';
import type { LockfileControls, ProjectConfig, SettingsLayer, UserConfig } from '../../config/schema.ts';
import { claimOf, type Trust } from '../../config/trust.ts';
import type { Environment } from '../../contract/common.ts';
import type { Choices } from '../../contract/config.ts';
import type { McpServer, Pin, Settings } from '../../contract/settings.ts';
import type { Accounts } from '../../providers/accounts.ts';
import { describeModel } from '../../providers/catalogue.ts';
import { splitModel } from '../../providers/endpoint.ts';
import { findProvider } from '../../providers/registry.ts';
import { spoolVersion } from '../../store/package.ts';
import type { Toolbox } from '../../tools/toolbox.ts';
import type { RunEnvironments } from '../run/run-environments.ts';
import { type Place, repositoryOf } from '../session-table.ts';
import { type ConfigFiles, type ConfigSource, defaultsLayer } from './config-layers.ts';
import type { Guidance } from './guidance.ts';
import { isPortable, LOCKFILE, type Lockfile, parseLockfile, requireMatch } from './lockfile.ts';
import { isSameServer, type McpDefinitions, withoutPrivateParts } from './mcp-definitions.ts';
import { type ModelDefaults, modelKeys, type Override, withModelDefaults } from './pins.ts';

export interface ResolverParts {
  configs: ConfigSource;
  trust: Trust;
  accounts: Accounts;
  toolbox: Toolbox;
  guidance: Guidance;
  mcpDefinitions: McpDefinitions;
  environments: RunEnvironments;
}

export type PinRequest = Choices & { lockfile?: string | undefined };

/** All that decides a reviewer's verdict, or bounds what it may see and spend. */
const REVIEWER_KEYS = new RegExp(`^(model|deny_read|budget\\..*|${modelKeys.join('|')})$`);

export type SandboxSettings = Pick<Settings, 'permissions' | 'deny_read' | 'sandbox'>;

export async function modelDefaultsOf(user: UserConfig, model: string): Promise<ModelDefaults> {
  findProvider(user, splitModel(model).provider);
  const { instructions, ...own } = user.models[model] ?? {};
  const catalogue = await describeModel(model);
  return { values: { ...catalogue, ...own }, catalogued: modelKeys.filter((key) => key in catalogue && !(key in own)) };
}

/** A lockfile hides the layers below it, but for what they deny. They also give what it leaves out as this machine's. */
export function withLockfile(below: Layer[], { config }: Lockfile): Layer[] {
  const local = merge(below);
  const servers = Object.entries(config.mcp_servers ?? {}).map(([name, locked]) => {
    const own = local.get(`mcp_servers.${name}`)?.value as McpServer | undefined;
    if (locked.command || locked.url) return [name, own && isSameServer(own, locked) ? { ...own, ...locked } : locked];
    if (own) return [name, { ...own, ...locked }];
    throw configError(LOCKFILE, `mcp_servers.${name} has no command or url.`, 'Define that server in config.toml.');
  });
  const deny_read = [local.get('deny_read')?.value as string[], config.deny_read ?? []].flat();
  const readable = local.get('sandbox.allow_read')?.value as string[];
  const leftOut = readable.filter((path) => !isPortable([path]));
  const sandbox = { ...config.sandbox, allow_read: [...(config.sandbox?.allow_read ?? []), ...leftOut] };
  const settings = { ...config, deny_read, sandbox, mcp_servers: Object.fromEntries(servers) };
  return [
    defaultsLayer,
    { name: 'lockfile', source: LOCKFILE, foreign: true, profile: below.at(-1)?.profile, settings },
  ];
}

/** Turns config files, a lockfile and a caller's choices into a pin. */
export class Resolver {
  constructor(private readonly parts: ResolverParts) {}

  async pin(place: Place, request: PinRequest): Promise<{ pin: Pin; controls: LockfileControls; warnings: string[] }> {
    const files = this.parts.configs.current(place.workspace);
    const { layer: flags, controls } = files.flags(request);
    const lock = request.lockfile === undefined ? undefined : parseLockfile(request.lockfile);
    const below = files.layers(request.profile);
    const merged = merge([...(lock ? withLockfile(below, lock) : below), flags]);
    const base = await this.withModel(files, await this.admit(place, files, merged, request), merged, request, lock);
    base.baseline.grants = this.trustBehind(place, files, merged);
    const { tools, warnings } = await this.toolsOf(place, base, request.env);
    const pin: Pin = { ...base, tools, hashes: await this.parts.guidance.hashes(place, base.config) };
    if (lock) requireMatch(lock, pin, controls.allow_version_mismatch);
    return { pin, controls, warnings };
  }

  /**
   * A pin with no tools, and with nothing of the layers but the model, its settings, the budget and `deny_read`.
   * So it needs no trust. `project` stands in for spool.toml, such as that of a commit.
   */
  async reviewerPin(place: Place, choices: Choices, project?: ProjectConfig): Promise<Pin> {
    const files = this.parts.configs.current(place.workspace, project);
    const merged = merge([...files.layers(choices.profile), files.flags(choices).layer]);
    const chosen = [...merged.values()].filter(({ key }) => REVIEWER_KEYS.test(key));
    const values = nest([...settingsOf(defaultsLayer), ...chosen].map(({ key, value }) => [key, value]));
    const config = overlay(values, {
      permissions: 'read-only',
      features: { agents_md: false, skills: false, subagents: false },
    });
    return {
      ...(await this.withModel(files, config, merged, choices)),
      tools: [],
      hashes: { agents_md: {}, skills: {} },
    };
  }

  /** What the commands of a new session would be held to. It needs no model. */
  async sandboxSettings(place: Place, choices: Choices): Promise<SandboxSettings> {
    const files = this.parts.configs.current(place.workspace);
    const merged = merge([...files.layers(choices.profile), files.flags(choices).layer]);
    const chosen = [...merged].filter(([key]) => /^(permissions|deny_read|sandbox\..*)$/.test(key));
    return (await this.admit(place, files, new Map(chosen), choices)) as SandboxSettings;
  }

  /** Undefined when the caller chose nothing. */
  async override(place: Place, pin: Pin, choices: Choices): Promise<Override | undefined> {
    if (choices.profile === undefined && Object.keys(choices.config ?? {}).length === 0) return undefined;
    const files = this.parts.configs.current(place.workspace);
    const merged = merge([...files.profileLayers(choices.profile), files.flags(choices).layer]);
    const settings = await this.admit(place, files, merged, choices);
    const changesTools = [...merged.keys()].some((key) => /^(mcp_servers|features|agents)\./.test(key));
    const offered =
      changesTools &&
      (await this.toolsOf(place, { ...pin, config: overlay(pin.config, settings) }, choices.env, pin.tools));
    return {
      settings,
      ...(settings.model && { modelDefaults: await modelDefaultsOf(files.user, settings.model) }),
      baseline: {
        ...(settings.permissions ? files.baseline(pin.baseline.profile) : pin.baseline),
        grants: {
          ...Object.fromEntries(Object.entries(pin.baseline.grants ?? {}).filter(([key]) => !merged.has(key))),
          ...this.trustBehind(place, files, merged),
        },
      },
      ...(offered && { tools: offered.tools }),
    };
  }

  /** The stored grants that these settings rest on, by key. */
  private trustBehind(place: Place, files: ConfigFiles, merged: Map<string, Setting>): Record<string, string> {
    const claims = [...merged.values()].flatMap((setting) => claimOf(setting, files) ?? []);
    return Object.fromEntries(
      claims.filter((claim) => this.parts.trust.has(repositoryOf(place), claim)).map(({ key, id }) => [key, id]),
    );
  }

  /** The values, once those that need trust have it. No file is read before that. */
  private async admit(
    place: Place,
    files: ConfigFiles,
    merged: Map<string, Setting>,
    choices: Choices,
  ): Promise<SettingsLayer> {
    const settings = [...merged.values()];
    for (const source of choices.trust ? [] : [files.projectPath, LOCKFILE]) {
      const claims = settings.flatMap((setting) => (setting.layer.source === source && claimOf(setting, files)) || []);
      this.parts.trust.require(repositoryOf(place), claims, source);
    }
    const values: SettingsLayer = nest(
      settings.map((setting) => {
        if (!setting.key.startsWith('mcp_servers.')) return [setting.key, readSetting(setting)];
        this.parts.mcpDefinitions.remember(place, setting);
        return [setting.key, withoutPrivateParts(setting.value as McpServer)];
      }),
    );
    if (values.output_schema) await compileSchema(values.output_schema, 'output_schema');
    return values;
  }

  private async withModel(
    files: ConfigFiles,
    values: SettingsLayer,
    merged: Map<string, Setting>,
    choices: Choices,
    lock?: Lockfile,
  ) {
    const model = values.model ?? this.parts.accounts.defaultModel(choices.env);
    const own = merged.get('instructions')?.layer === defaultsLayer && files.user.models[model]?.instructions;
    const config = { ...values, model, ...(own && { instructions: own }) } as Settings;
    const defaults = await modelDefaultsOf(files.user, model);
    const applied = lock
      ? { values: lock.model_defaults ? await describeModel(model) : {}, catalogued: modelKeys }
      : defaults;
    const resolved = withModelDefaults(config, applied);
    // What a lockfile holds of its model's defaults still follows the model.
    if (lock)
      resolved.modelDefaults.push(...modelKeys.filter((key) => key in config && config[key] === defaults.values[key]));
    return { spoolVersion, ...resolved, baseline: files.baseline(choices.profile) };
  }

  /** The same for any permissions, so that a change of those leaves the prefix alone. */
  private async toolsOf(
    place: Place,
    pin: Pick<Pin, 'config' | 'baseline'>,
    env: Environment | undefined,
    earlier?: Pin['tools'],
  ) {
    const { toolbox, environments, mcpDefinitions } = this.parts;
    const { features, agents, mcp_servers } = pin.config;
    const isOff = (name: string) =>
      (name === 'skill' && !features.skills) || (name === 'agent' && !(features.subagents && agents.max_depth));
    const own = toolbox.schemas().filter(({ name }) => !isOff(name));
    const servers = Object.keys(mcp_servers).map((name) => [name, mcpDefinitions.find(place, pin, name)]);
    if (servers.length === 0) return { tools: own, warnings: [] };
    const site = { root: place.workspace, env: environments.scrub(env ?? (process.env as Environment)) };
    const { schemas, warnings } = await toolbox.mcp.discover(Object.fromEntries(servers), site, earlier);
    return { tools: [...own, ...schemas], warnings };
  }
}
