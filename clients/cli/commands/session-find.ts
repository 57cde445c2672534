import { basename } from 'node:path';
import type { Command } from 'commander';
import type { Page } from '../../sdk/index.ts';
import { type Cli, wholeNumber } from '../cli.ts';
import { examples } from '../help.ts';
import { ago, shortId, tokens } from '../terminal/format.ts';
import { type Cell, table } from '../terminal/table.ts';

interface PageFlags {
  here?: boolean;
  limit?: number;
  cursor?: string;
}

const SCREENFUL = 20;

const withPageFlags = (command: Command): Command =>
  command
    .option('--here', 'only in this workspace')
    .option('-n, --limit <count>', `how many (default: ${SCREENFUL}, or 100 with --json)`, wholeNumber(1, 1000))
    .option('--cursor <next>', 'go on from an earlier page');

export function registerFinding(group: Command, cli: Cli): void {
  const queryOf = ({ here, limit, cursor }: PageFlags) => ({
    workspace: here ? cli.path() : undefined,
    limit: limit ?? (cli.json ? undefined : SCREENFUL),
    cursor,
  });

  async function printPage<Item>(page: Page<Item>, none: string, headings: string[], row: (item: Item) => Cell[]) {
    await cli.print(page, () => (page.items.length > 0 ? table(headings, page.items.map(row)) : cli.note(none)));
    if (page.next && !cli.json) cli.note(`For more, add: --cursor ${page.next}`);
  }

  withPageFlags(group.command('list'))
    .alias('ls')
    .description('list sessions, the latest first')
    .option('--parent <session>', "list this session's sub-agents")
    .option('--reviews', "include reviewers' sessions")
    .addHelpText('after', examples('spool session list --here', 'spool session list --json --limit 500'))
    .action(async (flags: PageFlags & { parent?: string; reviews?: true }) => {
      const client = await cli.connect();
      const parent = flags.parent && (await cli.open(flags.parent)).session.id;
      await printPage(
        await client.call('GET /v1/sessions', {
          query: { ...queryOf(flags), parent, reviews: flags.reviews && 'true' },
        }),
        'No sessions. Start one with: spool run "your question"',
        ['SESSION', 'UPDATED', 'WORKSPACE', 'TOKENS', 'TITLE'],
        ({ id, updatedAt, workspace, usage, title }) => [
          ['cyan', shortId(id)],
          ago(updatedAt),
          basename(workspace),
          tokens(usage.inputTokens + usage.outputTokens),
          title,
        ],
      );
    });

  withPageFlags(group.command('search'))
    .description('find messages and replies that hold all the words')
    .argument('<text...>', 'the words')
    .addHelpText('after', examples('spool session search retry backoff', 'spool session search --here migration'))
    .action(async (words: string[], flags: PageFlags) => {
      const client = await cli.connect();
      await printPage(
        await client.call('GET /v1/search', { query: { q: words.join(' '), ...queryOf(flags) } }),
        'Nothing holds all of those words.',
        ['SESSION', 'WHEN', 'IN', 'TEXT'],
        ({ sessionId, at, type, snippet }) => [
          ['cyan', shortId(sessionId)],
          ago(at),
          type === 'message' ? 'prompt' : 'reply',
          snippet,
        ],
      );
    });
}
