import type { Command } from 'commander';
import type { Pin, Session, Summary } from '../../sdk/index.ts';
import { type Cli, wholeNumber } from '../cli.ts';
import { examples, SESSION } from '../help.ts';
import { toMarkdown } from '../markdown.ts';
import { cost, counted, duration, percent, usageLine } from '../terminal/format.ts';
import { Screen } from '../terminal/screen.ts';
import { type Cell, facts, table } from '../terminal/table.ts';
import { indent, jsonText, oneLine, out, plain } from '../terminal/text.ts';
import { Transcript } from '../terminal/transcript.ts';
import { noteReuse } from './reviews.ts';

const RESULT_LINES = 6;

function conversationOn(screen: Screen, full = false): Transcript {
  const resultLines = full ? Number.POSITIVE_INFINITY : RESULT_LINES;
  return new Transcript(screen, { answers: true, activity: true, conversation: { resultLines } });
}

function heading(session: Session): string {
  const { title, model, reference, workspace, usage } = session;
  const about = facts({ Model: model, Reference: reference, Workspace: workspace, Usage: usageLine(usage) });
  return `${out('bold', oneLine(title) || 'Untitled session')}\n${about}`;
}

function instructionsOf({ config }: Pin): string {
  const text = [config.instructions.trim(), config.developer_instructions?.trim()].filter(Boolean).join('\n\n');
  return `${out('bold', 'Instructions')}\n${out('dim', indent(plain(text)))}`;
}

async function summaryText(summary: Summary): Promise<string> {
  const steps = summary.recentSteps.map(({ step, model, usage, durationMs }) => [
    ...[step, usage.inputTokens, usage.cacheReadTokens, usage.outputTokens].map(String),
    usage.costUsd === null ? '-' : cost(usage.costUsd),
    duration(durationMs),
    model,
  ]);
  const tools = Object.entries(summary.toolCalls).map(([name, { calls, failed }]): Cell[] => [
    name,
    String(calls),
    failed > 0 ? ['red', String(failed)] : '0',
  ]);
  const totals = facts({
    Steps: summary.steps + (steps.length < summary.steps ? ` (the latest ${counted(steps.length, 'step')} below)` : ''),
    'Follow-ups': String(summary.followUps),
    'Cache hit rate': percent(summary.cacheHitRate),
    Cost: summary.usage.costUsd === null ? 'unknown' : cost(summary.usage.costUsd),
    Duration: duration(summary.durationMs),
  });
  return [
    `${out('bold', 'Summary')}\n${totals}`,
    steps.length > 0 && (await table(['STEP', 'INPUT', 'CACHED', 'OUTPUT', 'COST', 'TIME', 'MODEL'], steps)),
    tools.length > 0 && (await table(['TOOL', 'CALLS', 'FAILED'], tools)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function registerReading(group: Command, cli: Cli): void {
  group
    .command('show')
    .description("print a session's instructions and transcript")
    .argument('<session>', SESSION)
    .option('--summary', 'add tokens step by step, cache hit rate, cost, tool calls and time')
    .option('--full', 'print tool results whole')
    .addHelpText('after', examples('spool session show last', 'spool session show 3f2a --summary --json'))
    .action(async (id: string, flags: { summary?: boolean; full?: boolean }) => {
      const { client, session, params } = await cli.open(id);
      const summary = flags.summary && (await client.call('GET /v1/sessions/:id/summary', { params }));
      if (cli.json) {
        const document = summary || { session, events: await client.all('GET /v1/sessions/:id/events', { params }) };
        return cli.print(document, () => undefined);
      }
      await noteReuse(cli, client, id);
      const screen = new Screen(process.stdout, false);
      screen.print('heading', heading(session));
      screen.print('instructions', instructionsOf(await client.call('GET /v1/sessions/:id/pin', { params })));
      const transcript = conversationOn(screen, flags.full);
      for await (const event of client.list('GET /v1/sessions/:id/events', { params })) transcript.add(event);
      if (summary) screen.print('summary', await summaryText(summary));
    });

  group
    .command('watch')
    .description('print a session, then follow it live; Ctrl-C leaves it running')
    .argument('<session>', SESSION)
    .option('--after <seq>', 'start after this event', wholeNumber(0))
    .addHelpText('after', examples('spool session watch last', 'spool session watch last --json   # an event a line'))
    .action(async (id: string, { after }: { after?: number }) => {
      const { client, session } = await cli.open(id);
      const screen = new Screen(process.stdout, process.stdout.isTTY === true);
      const transcript = conversationOn(screen);
      process.on('exit', () => screen.close());
      if (!cli.json) screen.print('heading', heading(session));
      for await (const event of client.events(session.id, { after })) {
        if (!cli.json) transcript.add(event);
        else if (event.type !== 'connection') process.stdout.write(`${jsonText(event)}\n`);
      }
    });

  group
    .command('export')
    .description('print a whole session as Markdown, or with --json as data')
    .argument('<session>', SESSION)
    .addHelpText('after', examples('spool session export last > chat.md', 'spool session export last --json'))
    .action(async (id: string) => {
      const { client, params } = await cli.open(id);
      const whole = await client.call('GET /v1/sessions/:id/export', { params });
      await cli.print(whole, () => plain(toMarkdown(whole.session, whole.events)));
    });
}
