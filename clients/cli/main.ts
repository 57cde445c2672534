import { Command, CommanderError } from 'commander';
import { hasCode } from '../sdk/error.ts';
import { ownProgram, versionOf } from '../sdk/version.ts';
import { Cli, exitCodes, problemOf } from './cli.ts';
import { registerApprovals } from './commands/approvals.ts';
import { registerAuth } from './commands/auth.ts';
import { registerBackup } from './commands/backup.ts';
import { registerBridges } from './commands/bridges.ts';
import { registerConfig } from './commands/config.ts';
import { registerDaemon } from './commands/daemon.ts';
import { registerDoctor } from './commands/doctor.ts';
import { registerModels } from './commands/models.ts';
import { registerOpen } from './commands/open.ts';
import { registerQueue } from './commands/queue.ts';
import { registerReviews } from './commands/reviews.ts';
import { registerRun } from './commands/run.ts';
import { registerSession } from './commands/session.ts';
import { registerTeam } from './commands/team.ts';
import { registerDemo } from './demo/command.ts';
import { examples, helpStyle } from './help.ts';
import { fromParser } from './usage.ts';

// Read ahead of the parser, whose own errors must be JSON too.
const cli = new Cli(process.argv.find((word) => word === '--json' || word === '--') === '--json');
const version = versionOf(ownProgram);

const program = new Command('spool')
  .description('Run AI agent sessions and reviews in a background service that never loses or reorders them.')
  .option('-C <dir>', 'act as if started in this folder', (folder) => cli.changeFolder(folder))
  .option('--json', 'print one JSON document on stdout')
  .version(cli.json ? JSON.stringify({ version }) : version, '-V, --version', 'print the version')
  .helpOption('-h, --help', 'show this help')
  .configureHelp(helpStyle)
  .configureOutput({ outputError: () => {} })
  .exitOverride()
  .addHelpText(
    'after',
    examples('spool run "Where is the retry logic in this repo?"', 'spool session send last "And what tests it?"'),
  );

program.commandsGroup('Sessions:');
registerRun(program, cli);
registerSession(program, cli);
registerQueue(program, cli);
registerApprovals(program, cli);
program.commandsGroup('Reviews:');
registerReviews(program, cli);
program.commandsGroup('Other ways in:');
registerBridges(program, cli);
registerOpen(program, cli);
program.commandsGroup('Set-up:');
registerConfig(program, cli);
registerTeam(program, cli);
registerAuth(program, cli);
registerModels(program, cli);
registerBackup(program, cli);
registerDoctor(program, cli);
registerDaemon(program, cli);
registerDemo(program, cli);

let invoked = 'spool';
for (const command of [program, ...program.commands]) {
  command.hook('preSubcommand', (_, subcommand) => {
    invoked += ` ${subcommand.name()}`;
  });
}

// These are defaults: a command that listens for the event itself decides what happens.
process.on('SIGINT', () => process.listenerCount('SIGINT') === 1 && process.exit(exitCodes.interrupted));
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (process.stdout.listenerCount('error') > 1) return;
  if (error.code === 'EPIPE') process.exit();
  process.stderr.write(`The output could not be written: ${error.message}\n`);
  process.exit(exitCodes.error);
});
process.stderr.on('error', () => {});

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError && error.exitCode === 0) return;
  // The help has been printed, and says more than an error could.
  if (hasCode(error, 'commander.help') && !cli.json) process.exit(exitCodes.error);
  cli.fail(problemOf(error instanceof CommanderError ? fromParser(error, program, invoked) : error));
  // What failed halfway may have left a socket or an unread stdin open.
  process.stdout.write('', () => process.exit());
});
