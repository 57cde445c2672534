import { isDeepStrictEqual } from 'node:util';
import { allowsMore, type Permissions, type Pin } from '../../contract/settings.ts';
import type { ConfigFiles } from './config-layers.ts';

/** The files that each pin was last found to fit. Every step asks, and they seldom change. */
const fitting = new WeakMap<Pin, ConfigFiles>();

/**
 * The pin, less whatever the config files or a person's trust allowed when it was made, and allow no longer.
 * Never more.
 */
export function tighten(pin: Pin, files: ConfigFiles, isTrusted: (grantId: string) => boolean): Pin {
  const revoked = Object.entries(pin.baseline.grants ?? {}).flatMap(([key, id]) => (isTrusted(id) ? [] : key));
  const last = fitting.get(pin);
  if (revoked.length === 0 && last?.user === files.user && last.project === files.project) return pin;
  const tighter = without(pin, files, revoked);
  if (tighter === pin) fitting.set(pin, files);
  return tighter;
}

function without(pin: Pin, files: ConfigFiles, revoked: string[]): Pin {
  const { config, baseline: then } = pin;
  // A project file that cannot be read has taken nothing back.
  const now = files.project ? files.baseline(then.profile) : { ...then, user: files.baseline(then.profile).user };
  const own = (key: string) => files.own(key, then.profile);

  const ceilings = (['user', 'effective'] as const).flatMap((level) =>
    allowsMore(then[level], now[level]) ? now[level] : [],
  );
  if (revoked.includes('permissions')) ceilings.push(own('permissions') as Permissions);
  const still = (key: string, items: string[]) =>
    items.filter((item) =>
      revoked.includes(key)
        ? (own(key) as string[]).includes(item)
        : now.allowed.includes(`${key} ${item}`) || !then.allowed.includes(`${key} ${item}`),
    );
  const servers = Object.entries(config.mcp_servers)
    .filter(([name]) => !revoked.includes(`mcp_servers.${name}`))
    .map(([name, server]) => [
      name,
      server.allow ? { ...server, allow: still(`mcp_servers.${name}`, server.allow) } : server,
    ]);
  const denied = files.denyRead(then.profile).filter((glob) => !config.deny_read.includes(glob));
  const tighter = {
    permissions: ceilings.reduce((least, each) => (allowsMore(least, each) ? each : least), config.permissions),
    deny_read: denied.length > 0 ? [...new Set([...config.deny_read, ...denied])].sort() : config.deny_read,
    sandbox: {
      allow_hosts: still('sandbox.allow_hosts', config.sandbox.allow_hosts),
      allow_read: still('sandbox.allow_read', config.sandbox.allow_read),
    },
    shell: { ...config.shell, pass_env: still('shell.pass_env', config.shell.pass_env) },
    mcp_servers: Object.fromEntries(servers),
  };
  if (Object.entries(tighter).every(([key, value]) => isDeepStrictEqual(value, config[key as keyof typeof tighter])))
    return pin;
  const grants = Object.fromEntries(Object.entries(then.grants ?? {}).filter(([key]) => !revoked.includes(key)));
  return { ...pin, baseline: { ...now, grants }, config: { ...config, ...tighter } };
}
