import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { changeFile, Target, Text } from './change-file.ts';
import { lineAt, positionsIn, withEndingsOf, withLf } from './line-endings.ts';
import { defineTool, ToolError } from './tool.ts';

const MAX_MATCHES = 10_000;
const MATCHES_SHOWN = 5;
const LINES_SHOWN = 12;
const LINE_LENGTH = 120;
const LINES_COMPARED = 20_000;

export const edit = defineTool({
  name: 'edit',
  description: 'Replace the one exact occurrence of `old` in a file with `new`. Leave out the line numbers of read.',
  input: Target.extend({
    old: Text.min(1, 'must not be empty: use write for a new file'),
    new: Text,
    all: z.boolean().optional().describe('Replace every occurrence.'),
  }),
  readOnly: false,
  execute: ({ old, new: replacement, all, ...target }, context) =>
    changeFile(target, context, ({ path, text }) => {
      if (text === undefined) throw new ToolError(`${path} does not exist. Use write to create it.`);
      // The model never sees line endings, so they play no part in the match.
      const [plain, sought] = [withLf(text), withLf(old)];
      const starts = occurrences(plain, sought, !!all);
      const [first] = starts;
      if (first === undefined) throw new ToolError(`\`old\` is not in ${path}. ${nearest(plain, sought)}`);
      if (starts.length > 1 && !all) throw new ToolError(ambiguity(path, plain, starts));
      if (starts.length > MAX_MATCHES) throw new ToolError(`There are over ${MAX_MATCHES} matches. Use a command.`);

      const cuts = positionsIn(text, [0, ...starts.flatMap((at) => [at, at + sought.length]), plain.length]);
      const kept = [0, ...starts].map((_, index) => text.slice(cuts[2 * index], cuts[2 * index + 1]));
      // In a file of mixed endings, new lines end as the replaced ones did.
      const replaced = text.slice(cuts[1], text.indexOf('\n', (cuts[2] ?? 0) - 1) + 1);
      const where = starts.length > 1 ? `in ${starts.length} places` : `at line ${lineAt(plain, first)}`;
      return { text: kept.join(withEndingsOf(replaced || text, replacement)), report: `Edited ${path} ${where}.` };
    }),
});

function occurrences(text: string, sought: string, all: boolean): number[] {
  const starts: number[] = [];
  // Two that overlap make a single replacement ambiguous too.
  const [stride, enough] = all ? [sought.length, MAX_MATCHES] : [1, MATCHES_SHOWN];
  for (let at = text.indexOf(sought); at >= 0 && starts.length <= enough; at = text.indexOf(sought, at + stride)) {
    starts.push(at);
  }
  return starts;
}

const quote = (lines: string[], from: number, count: number): string =>
  lines
    .slice(from, from + count)
    .map((line, index) => `${from + index + 1}\t${line.slice(0, LINE_LENGTH)}`)
    .join('\n');

function ambiguity(path: string, text: string, starts: number[]): string {
  const lines = text.split('\n');
  const shown = starts.slice(0, MATCHES_SHOWN).map((at) => quote(lines, Math.max(lineAt(text, at) - 2, 0), 2));
  const times = starts.length > MATCHES_SHOWN ? `more than ${MATCHES_SHOWN}` : starts.length;
  return `\`old\` is in ${path} ${times} times. Add lines around it to make it unique, or set \`all\`.\n${shown.join('\n--\n')}`;
}

/** Finds the line that is most like the longest line of `sought`, and shows what is around it. */
function nearest(text: string, sought: string): string {
  const essence = (line: string) => line.trim().slice(0, LINE_LENGTH);
  const wanted = sought.split('\n').map(essence);
  const anchor = wanted.reduce((longest, line) => (line.length > longest.length ? line : longest));
  const lines = text.split('\n');
  const best = { index: -1, distance: anchor.length * 0.6 };
  for (const [index, line] of lines.slice(0, LINES_COMPARED).entries()) {
    const apart = line.includes(anchor) ? 0 : distance(anchor, essence(line));
    if (apart < best.distance) Object.assign(best, { index, distance: apart });
  }
  if (best.index < 0) return 'Nothing in it is close. Read the file again.';
  const from = Math.max(best.index - Math.min(wanted.indexOf(anchor), LINES_SHOWN / 2) - 1, 0);
  return `Copy it exactly, with its spaces. This is closest:\n${quote(lines, from, Math.min(wanted.length + 2, LINES_SHOWN))}`;
}
