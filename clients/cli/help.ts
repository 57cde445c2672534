import type { HelpConfiguration } from 'commander';
import { out } from './terminal/text.ts';

export const helpStyle: HelpConfiguration = {
  showGlobalOptions: true,
  // Less `help`, which --help stands for.
  visibleCommands: (command) => [...command.commands],
  styleTitle: (title) => out('bold', title),
  styleSubcommandText: (name) => out('cyan', name),
  styleOptionText: (flags) => out('cyan', flags),
  subcommandTerm: (command) =>
    [
      command.name(),
      ...command.registeredArguments.map((argument) => {
        const name = argument.name() + (argument.variadic ? '...' : '');
        return argument.required ? `<${name}>` : `[${name}]`;
      }),
    ].join(' '),
};

/** The end of a command's help. */
export const examples =
  (...commands: string[]) =>
  (): string =>
    ['', out('bold', 'Examples:'), ...commands.map((command) => `  ${command}`)].join('\n');

export const SESSION = 'a session id or its start, a run or check id, a reference, or `last`';
