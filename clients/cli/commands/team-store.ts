import type { Command } from 'commander';
import { type Cli, usageError, wholeNumber } from '../cli.ts';
import { examples } from '../help.ts';
import { readFile } from '../input.ts';
import { ago, counted } from '../terminal/format.ts';
import { type Cell, table } from '../terminal/table.ts';

// biome-ignore lint/style/noRestrictedImports: the CLI launches the team store as an entry point.
const service = () => import('../../../server/team-main.ts');

interface ServeFlags {
  host: string;
  port: number;
  rateLimit: number;
  cert?: string;
  key?: string;
}

/** The commands of whoever runs a team store. They use its database, and no daemon. */
export function registerTeamStore(team: Command, cli: Cli): void {
  team
    .command('serve')
    .description('run a team store on the PostgreSQL that DATABASE_URL names')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--port <n>', 'the port to listen on; 0 takes a free one', wholeNumber(0, 65535), 7701)
    .option('--cert <file>', 'serve HTTPS with this certificate chain, in PEM')
    .option('--key <file>', "the certificate's private key, in PEM")
    .option('--rate-limit <n>', 'requests a minute for each token and call', wholeNumber(1), 600)
    .addHelpText('after', examples('DATABASE_URL=postgres://spool@localhost/spool spool team serve'))
    .action(async ({ host, port, rateLimit, cert, key }: ServeFlags) => {
      if (!cert !== !key) throw usageError('--cert and --key go together.', 'Give both, or neither.');
      const tls =
        cert && key ? { cert: await readFile(cli.path(cert)), key: await readFile(cli.path(key)) } : undefined;
      const url = await (await service()).serveTeam({ host, port, tls, requestsPerMinute: rateLimit });
      await cli.print({ url, pid: process.pid }, () => `The team store is listening on ${url}. Ctrl-C stops it.`);
    });

  const token = team
    .command('token')
    .description("make, list and revoke a team store's tokens, in the database that DATABASE_URL names")
    .addHelpText('after', examples('spool team token create ada', 'spool team token list'));

  token
    .command('create')
    .description('make a token, and print it this once')
    .argument('<name>', 'its owner, shown as the publisher of what it publishes')
    .option('--scopes <list>', 'of read, publish and human (to publish sign-offs)', 'read,publish')
    .addHelpText('after', examples('spool team token create ci --scopes read'))
    .action(async (name: string, flags: { scopes: string }) => {
      const scopes = [...new Set(flags.scopes.split(',').map((scope) => scope.trim()))];
      const created = await (await service()).withTokens((tokens) => tokens.create({ name, scopes }));
      await cli.print(created, () => {
        cli.note(`A token for ${name} (${scopes.join(', ')}). Only its hash is stored, so it is not shown again.`);
        return created.token;
      });
    });

  token
    .command('list')
    .description('list the tokens, and how many records each has published')
    .addHelpText('after', examples('spool team token list'))
    .action(async () => {
      const items = await (await service()).withTokens((tokens) => tokens.list());
      const rows = items.map(({ id, name, scopes, records, createdAt, revokedAt }): Cell[] => [
        ...[id, name, scopes.join(','), String(records), ago(createdAt.toISOString())],
        revokedAt ? ['red', 'revoked'] : ['green', 'active'],
      ]);
      await cli.print({ items, next: null }, () =>
        rows.length > 0
          ? table(['ID', 'NAME', 'SCOPES', 'RECORDS', 'MADE', 'STATE'], rows)
          : 'There are no tokens. Make one with `spool team token create NAME`.',
      );
    });

  token
    .command('revoke')
    .description('revoke a token, at once and on every replica')
    .argument('<name>', "a token's id, or an owner's name for all of theirs")
    .option('--purge', 'also remove the records that it published')
    .addHelpText('after', examples('spool team token revoke ada', 'spool team token revoke ci --purge'))
    .action(async (name: string, { purge = false }: { purge?: boolean }) => {
      const result = await (await service()).withTokens((tokens) => tokens.revoke(name, purge));
      const records = purge
        ? `Removed ${counted(result.purged, 'record')}.`
        : 'Published records stay; --purge removes them.';
      await cli.print(result, () => `Revoked ${counted(result.revoked.length, 'token')}. ${records}`);
    });
}
