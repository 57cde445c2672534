import type { Command } from 'commander';
import { cancel, type Run } from '../../sdk/index.ts';
import { attend } from '../attend.ts';
import type { Cli } from '../cli.ts';
import { examples } from '../help.ts';
import { shortId } from '../terminal/format.ts';
import { type Cell, table } from '../terminal/table.ts';
import { cancelVerification, waitForVerification } from './reviews.ts';

const RUN = 'a run or verification id, as `spool queue` and --detach print it, or `last`';

/** `last` is the latest run of the session of that name. */
async function runIdOf(cli: Cli, name: string): Promise<string> {
  if (name !== 'last') return name;
  const { client, params } = await cli.open(name);
  return (await client.all('GET /v1/sessions/:id/runs', { params })).at(-1)?.id ?? name;
}

function statusOf({ status, waitingFor }: Run): Cell {
  if (status === 'waiting') return ['yellow', waitingFor ? `waiting: ${waitingFor.reason}` : status];
  return status === 'running' ? ['green', status] : status;
}

export function registerQueue(program: Command, cli: Cli): void {
  program
    .command('queue')
    .description('list unfinished runs, oldest first')
    .addHelpText('after', examples('spool queue', 'spool queue --json'))
    .action(async () => {
      const client = await cli.connect();
      const items = await client.all('GET /v1/runs', { query: { open: 'true' } });
      const rows = items.map((run): Cell[] => [
        ['cyan', run.id],
        shortId(run.sessionId ?? '-'),
        statusOf(run),
        run.preview,
      ]);
      await cli.print({ items, next: null }, () =>
        rows.length > 0 ? table(['RUN', 'SESSION', 'STATUS', 'MESSAGE'], rows) : cli.note('No unfinished runs.'),
      );
      for (const { id, waitingFor } of cli.json ? [] : items) {
        if (waitingFor?.hint) cli.explain('waiting', { ...waitingFor, message: `${id}: ${waitingFor.message}` });
      }
    });

  program
    .command('wait')
    .description('wait for a run or a verification, and print its result')
    .argument('<run>', RUN)
    .addHelpText('after', examples('run=$(spool run --detach "List the TODOs")', 'spool wait "$run"'))
    .action(async (name: string) => {
      const id = await runIdOf(cli, name);
      if (id.startsWith('ver_')) return waitForVerification(cli, id);
      const client = await cli.connect();
      await attend(cli, client, () => client.call('GET /v1/runs/:id', { params: { id } }));
    });

  program
    .command('cancel')
    .description('cancel an unfinished run or verification')
    .argument('<run>', RUN)
    .addHelpText('after', examples('spool cancel last', 'spool cancel "$run"'))
    .action(async (name: string) => {
      const id = await runIdOf(cli, name);
      if (id.startsWith('ver_')) return cancelVerification(cli, id);
      const run = await cancel(await cli.connect(), id);
      await cli.print(run, () =>
        run.status === 'cancelled' ? `Cancelled run ${run.id}.` : `Run ${run.id} had already ended: ${run.status}.`,
      );
    });
}
