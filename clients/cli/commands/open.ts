import type { Command } from 'commander';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';

export function registerOpen(program: Command, cli: Cli): void {
  program
    .command('open')
    .description('open the web page, by a link that works once')
    .argument('[session]', 'start at this session')
    .option('--print', 'only print the link')
    .addHelpText('after', examples('spool open', 'spool open last', 'spool open --print'))
    .action(async (id: string | undefined, { print }: { print?: boolean }) => {
      const { client, session } = id ? await cli.open(id) : { client: await cli.connect(), session: undefined };
      const link = await client.call('POST /v1/web/links', { repeatable: true });
      const url = `${link.url}&${new URLSearchParams(session ? { session: session.id } : { workspace: cli.path() })}`;
      await cli.print({ ...link, url }, () => url);
      if (print || cli.json || !process.stdout.isTTY) return;
      cli.note('Opening it in your browser. The link works once, within five minutes.');
      // With no browser here, the link is there to copy.
      await import('open').then(({ default: open }) => open(url)).catch(() => {});
    });
}
