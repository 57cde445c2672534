import type { Command, CommanderError } from 'commander';
import type { SpoolError } from '../sdk/index.ts';
import { usageError } from './cli.ts';

/** What a word that is no command may have meant: a command of a group, or a prompt. */
function meantBy(word: string, program: Command): string | undefined {
  if (/\s/.test(word)) return 'To ask this, put `spool run` before it.';
  const commands = program.commands
    .filter((group) => group.commands.some((command) => command.name() === word))
    .map((group) => `\`spool ${group.name()} ${word}\``);
  return commands.length > 0 ? `Did you mean ${commands.join(' or ')}?` : undefined;
}

function adviceOn(code: string, cause: string, program: Command): string | undefined {
  const word = cause.match(/'(.*)'/s)?.[1] ?? '';
  if (code === 'commander.excessArguments') return 'Put text of several words in quotes.';
  if (code === 'commander.unknownCommand') return meantBy(word, program);
  if (code === 'commander.unknownOption' && /\s/.test(word)) return 'Put `--` before text that starts with a dash.';
}

/** The parser's complaint in Spool's own form. `invoked` is as much of the command as it understood. */
export function fromParser({ code, message }: CommanderError, program: Command, invoked: string): SpoolError {
  const text = code === 'commander.help' ? 'A command is missing' : message.replace(/^error: /, '');
  const [cause = '', suggestion = ''] = text.split(/\n\((Did you mean .*)\)$/);
  return usageError(
    cause.charAt(0).toUpperCase() + cause.slice(1).replace(/\.?$/, '.'),
    `${adviceOn(code, cause, program) ?? suggestion} See \`${invoked} --help\`.`.trim(),
  );
}
