import { isDeepStrictEqual } from 'node:util';
import type { Grant } from '../contract/config.ts';
import { SpoolError } from '../contract/errors.ts';
import { allowsMore, type McpServer, type Permissions } from '../contract/settings.ts';
import { sha256 } from '../store/hash.ts';
import type { Store } from '../store/store.ts';
import { InFile, type Setting } from './layers.ts';

/** A grant, before it is known whether it is trusted. */
export type Claim = Omit<Grant, 'trusted'>;

const claim = (key: string, value: unknown, effect: string): Claim => ({
  id: sha256(JSON.stringify([key, value])),
  key,
  value,
  effect,
});

export const commandClaim = (key: string, command: string[]): Claim =>
  claim(key, command, 'runs this program, outside the sandbox');

/** What a project's or a lockfile's settings are held against. */
export interface Home {
  /** What the user's own config gives for a key. */
  own(key: string, profile: string | undefined): unknown;
  /** The real path of a file that tools may not read, or nothing if they may. */
  outOfBounds(path: string): string | undefined;
}

/** What a setting does that only a person may allow, if anything. */
export function claimOf({ key, value, layer }: Setting, home: Home): Claim | undefined {
  const own = layer.foreign && home.own(key, layer.profile);
  if (!layer.foreign || isDeepStrictEqual(value, own)) return undefined;
  if (value instanceof InFile) {
    const path = home.outOfBounds(value.path);
    return path ? claim(`${key}_file`, path, 'sends this file to the model, though tools may not read it') : undefined;
  }
  const when = (needed: boolean, effect: string) => (needed ? claim(key, value, effect) : undefined);
  const adds = () => (value as string[]).some((item) => !(own as string[]).includes(item));
  if (key === 'permissions') {
    return when(allowsMore(value as Permissions, own as Permissions), 'allows more than your config does');
  }
  if ((key === 'budget.max_cost_usd' || key === 'budget.max_steps') && layer.name !== 'lockfile') {
    return when((value as number) > (own as number), 'spends more than your config allows');
  }
  if (key === 'sandbox.allow_hosts') return when(adds(), 'lets commands reach these hosts');
  if (key === 'sandbox.allow_read') return when(adds(), 'lets commands read these folders');
  if (key === 'shell.pass_env') return when(adds(), 'gives these secrets to commands');
  if (key === 'worktree.setup') return commandClaim(key, value as string[]);
  if (!key.startsWith('mcp_servers.')) return undefined;
  const { env, headers, ...shown } = value as McpServer;
  const made = claim(key, value, shown.url ? 'contacts this server' : 'runs this program, outside the sandbox');
  // A lockfile has neither, so these are the user's own secrets.
  return layer.name === 'lockfile' ? { ...made, value: shown } : made;
}

/** What a person has allowed each workspace's config to do. */
export class Trust {
  constructor(private readonly store: Store) {}

  has(workspace: string, { id }: { id: string }): boolean {
    return !!this.store.get('SELECT 1 FROM trusted WHERE workspace = ? AND grant_id = ?', workspace, id);
  }

  grants(workspace: string, claims: Claim[]): Grant[] {
    const distinct = new Map(claims.map((each) => [each.id, each]));
    return [...distinct.values()].map((each) => ({ ...each, trusted: this.has(workspace, each) }));
  }

  /** Throws unless all are trusted. `source` is what made the claims. */
  require(workspace: string, claims: Claim[], source: string): void {
    const grants = this.grants(workspace, claims).filter(({ trusted }) => !trusted);
    if (grants.length === 0) return;
    const command = source.startsWith('/') ? 'spool trust' : 'spool trust --lockfile FILE';
    throw new SpoolError(
      'needs_trust',
      `${source} needs your trust for ${grants.map(({ key }) => key).join(', ')}.`,
      `\`${command}\` shows what that allows, and grants it. --trust grants it for one call.`,
      { workspace, grants },
    );
  }

  grant(workspace: string, ids: string[]): void {
    for (const id of ids) this.store.run('INSERT OR IGNORE INTO trusted VALUES (?, ?)', workspace, id);
  }

  revoke(workspace: string): number {
    return this.store.run('DELETE FROM trusted WHERE workspace = ?', workspace).changes;
  }
}
