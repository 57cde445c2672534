import type { Command } from 'commander';
import type { DoctorCheck } from '../../sdk/index.ts';
import { type Cli, exitCodes, problemOf } from '../cli.ts';
import { examples } from '../help.ts';
import { indent, oneLine, out, plain } from '../terminal/text.ts';

const colours = { PASS: 'green', WARN: 'yellow', FAIL: 'red' } as const;

async function examine(cli: Cli): Promise<DoctorCheck[]> {
  try {
    const client = await cli.connect();
    const { checks } = await client.call('POST /v1/doctor', { body: { env: client.env }, repeatable: true });
    const details = { cli: client.daemon.version, daemon: client.daemonVersion };
    if (details.cli === details.daemon) return checks;
    const message = `This command is version ${details.cli}, and the daemon is version ${details.daemon}.`;
    return [...checks, { name: 'version', status: 'WARN', message, details }];
  } catch (error) {
    const { message, ...problem } = problemOf(error);
    const { home, logFile } = cli.daemon();
    return [{ name: 'daemon', status: 'FAIL', message, details: { ...problem, home, logFile, node: process.version } }];
  }
}

function report(checks: DoctorCheck[]): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const margin = ' '.repeat(width + 8);
  const lines = checks.map(({ name, status, message, details: { hint } }) => {
    const next = status !== 'PASS' && typeof hint === 'string' ? `\n${out('dim', plain(hint))}` : '';
    // One cause, such as a damaged store, fails several checks.
    const first = checks.find((check) => check.message === message)?.name ?? name;
    const text = first === name ? indent(plain(message) + next, margin).trimStart() : `As for ${oneLine(first)}.`;
    return `${out(colours[status], status)}  ${out('bold', oneLine(name).padEnd(width))}  ${text}`;
  });
  return lines.join('\n');
}

export function registerDoctor(program: Command, cli: Cli): void {
  program
    .command('doctor')
    .description('check the set-up, and say what to fix')
    .addHelpText('after', examples('spool doctor', 'spool doctor --json'))
    .action(async () => {
      const checks = await examine(cli);
      await cli.print({ checks }, () => report(checks));
      if (checks.some(({ status }) => status === 'FAIL')) process.exitCode = exitCodes.red;
    });
}
