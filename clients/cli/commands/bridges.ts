import type { Command } from 'commander';
import type { Cli } from '../cli.ts';
import { examples, SESSION } from '../help.ts';
import { type SettingsFlags, withSettingsFlags } from '../settings.ts';

export function registerBridges(program: Command, cli: Cli): void {
  const connect = () => cli.connect();

  withSettingsFlags(program.command('chat'))
    .description('hold a conversation in the terminal')
    .argument('[session]', `${SESSION}; by default a new one`)
    .addHelpText('after', examples('spool chat', 'spool chat last', 'spool chat --model ollama/qwen3'))
    .action(async (id: string | undefined, flags: SettingsFlags) => {
      const { chat } = await import('../chat/command.ts');
      await chat(cli, id, flags);
    });

  program
    .command('acp')
    .description('serve an editor over the Agent Client Protocol, on stdin and stdout')
    .addHelpText('after', examples('acpx --agent "spool acp" exec "Explain this project"'))
    .action(async () => {
      const { serveAcp } = await import('../../acp/main.ts');
      await serveAcp(connect, cli.daemon().version);
      // Its streams would keep it alive. The runs go on in the daemon.
      process.exit();
    });

  program
    .command('mcp')
    .description('let another agent verify and review this workspace, over MCP on stdin and stdout')
    .addHelpText('after', examples('claude mcp add spool -- spool mcp', 'spool mcp -C ~/code/shop'))
    .action(async () => {
      const { serveMcp } = await import('../../mcp/main.ts');
      serveMcp(connect, cli.path(), cli.daemon().version);
    });
}
