import * as z from 'zod';
import { findFiles, Glob, IGNORED_HINT } from './find-files.ts';
import { fillPage, Offset, pageOfNames, sortNames } from './page.ts';
import { Ripgrep } from './ripgrep.ts';
import { Argument, defineTool } from './tool.ts';

const MAX_LINES = 200;
const LINE_LENGTH = 400;
const FILES_PER_PROCESS = 250;
const NO_MATCHES = `No matches. ${IGNORED_HINT}`;

export const grep = defineTool({
  name: 'grep',
  description: `Search the content of files. Returns path:line:text, in order of path. Long lines are cut: use read for the rest. ${IGNORED_HINT}`,
  input: z.strictObject({
    pattern: Argument.min(1).describe("A regular expression in ripgrep's syntax, matched within one line."),
    path: Argument.optional().describe('The file or folder to search. Default: the workspace root.'),
    glob: Glob.optional().describe('Search only the files that match this, such as "*.ts".'),
    ignore_case: z.boolean().optional().describe('Match upper and lower case alike.'),
    context: z.int().min(0).max(50).optional().describe('Lines to show before and after each match.'),
    files_only: z.boolean().optional().describe('Show only the paths of the files that match.'),
    offset: Offset,
  }),
  readOnly: true,
  async execute({ pattern, path = '.', glob, ignore_case, context = 0, files_only, offset = 1 }, toolContext) {
    const { workspace, pin } = toolContext;
    const start = workspace.find(path);
    const ripgrep = new Ripgrep(toolContext);
    const search = ['--crlf', ignore_case ? '--ignore-case' : '--case-sensitive', '--regexp', pattern];

    // Names come first, from all cores. Lines are then taken only from visible files, in order.
    const files = findFiles(workspace, ripgrep, { start, glob, flags: ['--files-with-matches', ...search] });
    if (files_only) return (await pageOfNames(files, pin, offset)) || NO_MATCHES;
    const { first, total } = await sortNames(files, offset + MAX_LINES);
    if (total === 0) return NO_MATCHES;

    const lines = matchingLines(ripgrep, [...search, `--context=${context}`], first, offset);
    const more = `More matches follow; files that match: ${total}. A narrower pattern, path or glob shows fewer.`;
    return (
      (await fillPage(lines, pin, { offset, limit: MAX_LINES, more })) || `The matches end before offset ${offset}.`
    );
  },
});

async function* matchingLines(ripgrep: Ripgrep, search: string[], files: string[], offset: number) {
  const layout = [
    '--threads=1',
    '--with-filename',
    '--line-number',
    `--max-columns=${LINE_LENGTH}`,
    '--max-columns-preview',
  ];
  let number = 0;
  for (let at = 0; at < files.length; at += FILES_PER_PROCESS) {
    for await (const line of ripgrep.run([...layout, ...search], files.slice(at, at + FILES_PER_PROCESS), '\n')) {
      if (++number >= offset) yield line.replace(/\r$/, '');
    }
  }
}
