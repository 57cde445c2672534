import type { Command } from 'commander';
import { attend } from '../attend.ts';
import { type Cli, wholeNumber } from '../cli.ts';
import { examples, SESSION } from '../help.ts';
import { percent, tokens } from '../terminal/format.ts';
import { facts, table } from '../terminal/table.ts';
import { jsonText } from '../terminal/text.ts';

const BAR = 30;

export function registerContext(group: Command, cli: Cli): void {
  group
    .command('context')
    .description("show what fills the model's window, or the exact request of a past step")
    .argument('<session>', SESSION)
    .option('--step <n>', 'print the request of this step', wholeNumber(1))
    .addHelpText('after', examples('spool session context last', 'spool session context last --step 3 | jq .'))
    .action(async (id: string, { step }: { step?: number }) => {
      const { client, params } = await cli.open(id);
      if (step) {
        const request = await client.call('GET /v1/sessions/:id/steps/:step/request', {
          params: { ...params, step: `${step}` },
        });
        return cli.print(request, () => jsonText(request));
      }
      const report = await client.call('GET /v1/sessions/:id/context', { params });
      const { model, limit, compactAt, parts } = report;
      const rows = parts
        .filter((part) => part.tokens > 0)
        .map((part) => [part.name, tokens(part.tokens), '█'.repeat(Math.round((BAR * part.tokens) / report.tokens))]);
      const about = facts({
        Model: model,
        Tokens: limit
          ? `${tokens(report.tokens)} of ${tokens(limit)} (${percent(report.tokens / limit)})`
          : `${tokens(report.tokens)}; the window is unknown`,
        ...(compactAt && { 'Compacts at': tokens(compactAt) }),
      });
      await cli.print(report, async () => `${about}\n\n${await table(['PART', 'TOKENS', ''], rows)}`);
    });

  group
    .command('compact')
    .description('replace the older history with a summary, and print it')
    .argument('<session>', SESSION)
    .argument('[focus]', 'what the summary must keep')
    .addHelpText('after', examples('spool session compact last "the failing migration"'))
    .action(async (id: string, focus: string | undefined) => {
      const { client, params } = await cli.open(id);
      await attend(cli, client, () =>
        client.call('POST /v1/sessions/:id/compact', { params, body: { focus, env: client.env } }),
      );
    });

  group
    .command('reset')
    .description("start afresh from your messages, the plan and the files, with none of the model's history")
    .argument('<session>', SESSION)
    .addHelpText('after', examples('spool session reset last'))
    .action(async (id: string) => {
      const { client, params } = await cli.open(id);
      await attend(cli, client, () => client.call('POST /v1/sessions/:id/reset', { params }));
    });

  group
    .command('exclude')
    .description('leave one event out of what the model sees; the log keeps it')
    .argument('<session>', SESSION)
    .argument('<seq>', 'its `seq`, as `session show --json` gives it', wholeNumber(1))
    .addHelpText('after', examples('spool session exclude last 17'))
    .action(async (id: string, seq: number) => {
      const { client, params } = await cli.open(id);
      await attend(cli, client, () => client.call('POST /v1/sessions/:id/exclude', { params, body: { seq } }));
    });
}
