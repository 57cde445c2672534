import { existsSync, readFileSync, watchFile } from 'node:fs';
import type { Command } from 'commander';
import type { JsonObject } from '../../sdk/index.ts';
import { type Cli, usageError, wholeNumber } from '../cli.ts';
import { examples } from '../help.ts';
import { jsonText, oneLine, out } from '../terminal/text.ts';

const FOLLOW_INTERVAL_MS = 200;

/** Rotation keeps the file small enough to read whole. A line that is still being written is left out. */
const linesOf = (file: string): string[] =>
  existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];

function parseEntry(line: string): JsonObject {
  try {
    return { ...JSON.parse(line) };
  } catch {
    // A crash can cut a line short.
    return { msg: line };
  }
}

function entryText({ time = '', level = '', msg = '', ...rest }: JsonObject): string {
  const colour = level === 'warn' ? 'yellow' : level === 'error' || level === 'fatal' ? 'red' : 'dim';
  const fields = Object.entries(rest).map(([key, value]) => `${key}=${JSON.stringify(value)}`);
  const parts = [
    out('dim', oneLine(String(time))),
    out(colour, oneLine(String(level)).padEnd(5)),
    oneLine(String(msg)),
  ];
  return [...parts, out('dim', oneLine(fields.join(' ')))].join(' ').trimEnd();
}

export function registerLogs(group: Command, cli: Cli): void {
  group
    .command('logs')
    .description('print the end of its log')
    .option('-n, --lines <count>', 'how many entries', wholeNumber(1), 50)
    .option('-f, --follow', 'keep printing new entries; with --json, one a line')
    .addHelpText('after', examples('spool daemon logs -n 200', 'spool daemon logs --follow'))
    .action(async (flags: { lines: number; follow?: boolean }) => {
      const { logFile, remoteUrl } = cli.daemon();
      if (remoteUrl) throw usageError('The daemon that SPOOL_URL names keeps its own log.', 'Read it where it runs.');
      let seen = linesOf(logFile);
      const items = seen.slice(-flags.lines).map(parseEntry);
      if (!flags.follow) {
        return cli.print({ items }, () => items.map(entryText).join('\n') || cli.note(`Nothing is in ${logFile} yet.`));
      }
      const write = (entry: JsonObject) => process.stdout.write(`${(cli.json ? jsonText : entryText)(entry)}\n`);
      items.forEach(write);
      watchFile(logFile, { interval: FOLLOW_INTERVAL_MS }, () => {
        const lines = linesOf(logFile);
        const rotated = lines[0] !== seen[0];
        for (const line of lines.slice(rotated ? 0 : seen.length)) write(parseEntry(line));
        seen = lines;
      });
    });
}
