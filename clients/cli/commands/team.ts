import type { Command } from 'commander';
import type { TeamStatus } from '../../../server/contract/team.ts';
import { type Cli, exitCodes, usageError } from '../cli.ts';
import { examples } from '../help.ts';
import { readSecret } from '../input.ts';
import { counted } from '../terminal/format.ts';
import { facts } from '../terminal/table.ts';
import { oneLine } from '../terminal/text.ts';
import { registerTeamStore } from './team-store.ts';

const refusals = (refused: TeamStatus['refused']): string[] =>
  refused.map(({ count, reason }) => oneLine(`The store refused ${counted(count, 'verdict')}. ${reason}`));

function describe({ workspace, url, source, holder, waiting, refused, kept }: TeamStatus): string {
  if (!url) return oneLine(`${workspace} has no team store. Join one with \`spool team login URL\`.`);
  const from = source === 'login' ? 'from the login' : 'from SPOOL_TEAM_TOKEN';
  const about = facts({
    Workspace: workspace,
    Store: url,
    Token: source ? `${holder ? `${holder.name} (${holder.scopes.join(', ')}), ` : ''}${from}` : 'none at hand',
    Outbox: `${counted(waiting, 'verdict')} waiting`,
    Offline: `${counted(kept, 'record')} kept`,
  });
  return [about, ...refusals(refused)].join('\n');
}

export function registerTeam(program: Command, cli: Cli): void {
  const team = program
    .command('team')
    .description('share verdicts with a team, or run its store')
    .addHelpText('after', examples('spool team login https://spool.example.com', 'spool team status'));

  team
    .command('login')
    .description("share this workspace's verdicts; the token is typed unseen, piped in, or in SPOOL_TEAM_TOKEN")
    .argument('<url>', "the team store's address")
    .allowExcessArguments()
    .addHelpText('after', examples('spool team login https://spool.example.com'))
    .action(async (url: string, _, command: Command) => {
      if (command.args.length > 1) {
        throw usageError(
          'A token is not taken as an argument, where others can see it.',
          'Paste it when asked, or pipe it in.',
        );
      }
      const client = await cli.connect();
      const { SPOOL_TEAM_URL, SPOOL_TEAM_TOKEN } = client.env;
      // A token in the environment belongs to the address beside it.
      const isForThisStore = !SPOOL_TEAM_URL || SPOOL_TEAM_URL === url;
      const token = (isForThisStore && SPOOL_TEAM_TOKEN) || (await readSecret('Team token (hidden): '));
      const status = await client.call('POST /v1/team/login', {
        body: { workspace: cli.path(), url, token },
        repeatable: true,
      });
      await cli.print(
        status,
        () => `${describe(status)}\nNew verdicts are shared from now on; \`spool team push\` shares earlier ones.`,
      );
      if (!isForThisStore) cli.note('While SPOOL_TEAM_URL is set, that store is used instead.');
    });

  team
    .command('logout')
    .description("stop sharing this workspace's verdicts, and forget the team's")
    .addHelpText('after', examples('spool team logout'))
    .action(async () => {
      const left = await (await cli.connect()).call('POST /v1/team/logout', { body: { workspace: cli.path() } });
      const unsent =
        left.unsent > 0 ? ` It never got ${counted(left.unsent, 'verdict')}, which only you now have.` : '';
      await cli.print(left, () =>
        oneLine(left.url ? `Logged out of ${left.url}.${unsent}` : `${left.workspace} has no team store.`),
      );
    });

  team
    .command('status')
    .description("show this workspace's team store, token and outbox; exits 2 if the store fails")
    .addHelpText('after', examples('spool team status'))
    .action(async () => {
      const client = await cli.connect();
      const status = await client.call('POST /v1/team/status', {
        body: { workspace: cli.path(), env: client.env },
        repeatable: true,
      });
      await cli.print(status, () => describe(status));
      if (!status.problem) return;
      process.exitCode = exitCodes.error;
      cli.explain('error', status.problem);
    });

  team
    .command('push')
    .description('publish every verdict of this workspace that the store lacks; exits 3 if some are refused')
    .addHelpText('after', examples('spool team push'))
    .action(async () => {
      const client = await cli.connect();
      const push = await client.call('POST /v1/team/push', {
        body: { workspace: cli.path(), env: client.env },
        repeatable: true,
      });
      const isComplete = push.refused.length === 0;
      if (!isComplete) process.exitCode = exitCodes.needsPerson;
      const done =
        isComplete && push.published === 0
          ? `${push.url} has every verdict already.`
          : `Published ${counted(push.published, 'verdict')} to ${push.url}.`;
      await cli.print(push, () => [done, ...refusals(push.refused)].join('\n'));
    });

  registerTeamStore(team, cli);
}
