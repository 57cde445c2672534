import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { JsonObject } from '../contract/common.ts';
import { checkConfig, configError, parseToml, readTypedFile, stampOf } from './parse.ts';
import { ProjectConfig, SettingsLayer, UserConfig } from './schema.ts';

export const projectFile = (root: string): string => join(root, 'spool.toml');

/** A project and a lockfile come from other people, so they set nothing that reaches beyond a session. */
export function refuseUserKeys(values: JsonObject, source: string): void {
  const isUsers = (key: string) =>
    key === 'team' || (Object.hasOwn(UserConfig.shape, key) && key !== 'profiles' && !(key in SettingsLayer.shape));
  const key = Object.keys(values).find(isUsers);
  if (!key) return;
  const hint = key === 'team' ? 'Use `spool team login`.' : 'Move it to config.toml in the state folder.';
  throw configError(source, `${key}: only the user may set this.`, hint);
}

export function parseProject(text: string, source: string): ProjectConfig {
  const values = parseToml(text, source);
  refuseUserKeys(values, source);
  return checkConfig(ProjectConfig, values, source);
}

/** Each workspace's spool.toml, as it is at each call. */
export class Projects {
  private readonly cache = new LRUCache<string, { stamp: string; config: ProjectConfig }>({ max: 64 });

  /** Throws while the file is invalid. A missing one is an empty one. */
  current(root: string): ProjectConfig {
    const path = projectFile(root);
    const stamp = stampOf(path);
    const cached = this.cache.get(root);
    if (cached?.stamp === stamp) return cached.config;
    const config = parseProject(readTypedFile(path) ?? '', path);
    this.cache.set(root, { stamp, config });
    return config;
  }

  /** What running work goes on with, so that a broken edit does not stop it. */
  latestValid(root: string): ProjectConfig | undefined {
    try {
      return this.current(root);
    } catch {
      return this.cache.get(root)?.config;
    }
  }
}
