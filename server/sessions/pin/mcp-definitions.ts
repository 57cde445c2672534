import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { type Setting, settingsOf } from '../../config/layers.ts';
import { claimOf, type Trust } from '../../config/trust.ts';
import type { McpServer, Pin } from '../../contract/settings.ts';
import { type Place, repositoryOf } from '../session-table.ts';
import type { ConfigSource } from './config-layers.ts';
import { mayHoldSecret } from './secrets.ts';

/** What may be stored of a server. A command or an address that may hold a secret is left out too. */
export function withoutPrivateParts({ env, headers, ...pinned }: McpServer): McpServer {
  const { command, url, ...rest } = pinned;
  return (command ?? [url ?? '']).some(mayHoldSecret) ? rest : pinned;
}

/** Whether `pinned` stands for that server. */
export const isSameServer = (server: McpServer, { command, url }: McpServer): boolean =>
  (!command && !url) || (server.url === url && isDeepStrictEqual(server.command, command));

/** An MCP server's `env` and `headers` hold secrets, so no pin has them. They are found again here. */
export class McpDefinitions {
  /** Those that no config file will vouch for: a caller's own, and those trusted for one call. */
  private readonly given = new LRUCache<string, McpServer>({ max: 1000 });

  constructor(
    private readonly configs: ConfigSource,
    private readonly trust: Trust,
  ) {}

  remember(place: Place, { key, value, layer }: Setting): void {
    if (layer.foreign || layer.name === 'flags') this.given.set(`${place.workspace} ${key}`, value as McpServer);
  }

  find(place: Place, { config, baseline }: Pick<Pin, 'config' | 'baseline'>, name: string): McpServer | undefined {
    const pinned = config.mcp_servers[name];
    if (!pinned) return undefined;
    const key = `mcp_servers.${name}`;
    const files = this.configs.latestValid(place.workspace);
    const vouched = files
      .layers(baseline.profile)
      .flatMap(settingsOf)
      .filter((setting) => {
        const claim = setting.key === key && claimOf(setting, files);
        return claim === undefined || (claim && this.trust.has(repositoryOf(place), claim));
      })
      .map(({ value }) => value as McpServer);
    const whole = [...vouched, this.given.get(`${place.workspace} ${key}`)].findLast(
      (each) => each && isSameServer(each, pinned),
    );
    return whole || pinned.command || pinned.url ? { ...whole, ...pinned } : undefined;
  }
}
