import { existsSync, writeFileSync } from 'node:fs';
import * as z from 'zod';
import { flatten, InFile, merge, settingsOf } from '../../config/layers.ts';
import { ProjectConfig, UserConfig } from '../../config/schema.ts';
import { starterProject } from '../../config/starter.ts';
import { claimOf } from '../../config/trust.ts';
import type { JsonObject } from '../../contract/common.ts';
import type { Choices, Grant, ShownSetting } from '../../contract/config.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { McpServer } from '../../contract/settings.ts';
import { isPlaceholder, removePlaceholder } from '../../workspace/paths.ts';
import { placeOf } from '../session-table.ts';
import { parseLockfile } from './lockfile.ts';
import { modelDefaultsOf, type PinRequest, type ResolverParts, withLockfile } from './resolver.ts';

type At<Request> = Request & { workspace: string };

const hidden = (values: Record<string, string> | undefined) =>
  values && Object.fromEntries(Object.keys(values).map((name) => [name, '…']));

const masked = (server: McpServer) => ({ ...server, env: hidden(server.env), headers: hidden(server.headers) });

export const configSchema = (file: 'user' | 'project'): JsonObject =>
  z.toJSONSchema(file === 'user' ? UserConfig : ProjectConfig, { io: 'input', target: 'draft-7' });

/** A workspace's config, as a person looks at it, trusts it and starts it. */
export class ConfigViews {
  constructor(private readonly parts: ResolverParts) {}

  /** Reads no file that a layer names and starts no program, so it is safe before trust. */
  async show(request: At<PinRequest>): Promise<{ workspace: string; items: ShownSetting[] }> {
    const { workspace } = placeOf(request.workspace);
    const files = this.parts.configs.current(workspace);
    const below = files.layers(request.profile);
    const layers = request.lockfile === undefined ? below : withLockfile(below, parseLockfile(request.lockfile));
    const items = new Map<string, ShownSetting>();
    const add = (key: string, value: unknown, layer: ShownSetting['layer'], untrusted = false) =>
      items.set(key, { key, value, layer, untrusted });

    for (const setting of merge([...layers, files.flags(request).layer]).values()) {
      const { key, value, layer } = setting;
      const claim = claimOf(setting, files);
      const untrusted = !!claim && !this.parts.trust.has(workspace, claim);
      if (value instanceof InFile) add(`${key}_file`, value.path, layer.name, untrusted);
      else add(key, key.startsWith('mcp_servers.') ? masked(value as McpServer) : value, layer.name, untrusted);
    }
    const model = (items.get('model')?.value as string | undefined) ?? this.defaultModel(request);
    if (model && !items.has('model')) add('model', model, 'defaults');
    if (model && request.lockfile === undefined) {
      const { instructions } = files.user.models[model] ?? {};
      if (instructions && items.get('instructions')?.layer === 'defaults') add('instructions', instructions, 'model');
      const { values } = await modelDefaultsOf(files.user, model);
      for (const [key, value] of flatten(values)) if (!items.has(key)) add(key, value, 'model');
    }
    return { workspace, items: [...items.values()].sort((a, b) => (a.key < b.key ? -1 : 1)) };
  }

  /** Trusts those of `grant` that the config asks for now: what changed since a person looked stays untrusted. */
  trust(request: At<{ lockfile?: string | undefined; grant: string[] }>): { workspace: string; grants: Grant[] } {
    const { trust, configs } = this.parts;
    const { workspace } = placeOf(request.workspace);
    const files = configs.current(workspace);
    const locked = request.lockfile === undefined ? [] : withLockfile(files.layers(), parseLockfile(request.lockfile));
    const claims = [
      ...files.claims(),
      ...locked.flatMap(settingsOf).flatMap((setting) => claimOf(setting, files) ?? []),
    ];
    trust.grant(
      workspace,
      claims.map(({ id }) => id).filter((id) => request.grant.includes(id)),
    );
    return { workspace, grants: trust.grants(workspace, claims) };
  }

  revoke(folder: string): number {
    return this.parts.trust.revoke(placeOf(folder).workspace);
  }

  async init(request: At<Choices>): Promise<{ path: string; text: string }> {
    const { workspace } = placeOf(request.workspace);
    const path = this.parts.configs.latestValid(workspace).projectPath;
    if (existsSync(path) && !isPlaceholder(path)) {
      throw new SpoolError('conflict', `${path} exists already.`, 'Edit it, or remove it first.');
    }
    const model = (await this.show(request)).items.find(({ key }) => key === 'model')?.value as string | undefined;
    const text = starterProject(workspace, model ?? this.parts.accounts.defaultModel(request.env));
    removePlaceholder(path);
    writeFileSync(path, text, { flag: 'wx' });
    return { path, text };
  }

  private defaultModel({ env }: Choices): string | undefined {
    try {
      return this.parts.accounts.defaultModel(env);
    } catch (error) {
      if (error instanceof SpoolError && error.code === 'no_model') return undefined;
      throw error;
    }
  }
}
