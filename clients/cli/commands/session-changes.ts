import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { Command } from 'commander';
import type { ChangedFile, UndoResult } from '../../../server/contract/changes.ts';
import { hasCode } from '../../sdk/error.ts';
import type { Session, SpoolError } from '../../sdk/index.ts';
import type { Cli } from '../cli.ts';
import { examples, SESSION } from '../help.ts';
import { canAsk, confirm } from '../input.ts';
import { collect } from '../settings.ts';
import { counted, shortId } from '../terminal/format.ts';
import { oneLine, out, plain, type Style } from '../terminal/text.ts';

const RUN = 'only this run, by its id or its number';
const SIGNS: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan' };

export function patchText({ path, status, patch }: ChangedFile): string {
  if (patch === null) return `${out('bold', `${oneLine(path)}: ${status}, too large to show`)}\n`;
  const text = plain(patch);
  const hunks = text.indexOf('\n@@') + 1 || text.length;
  const header = text.slice(0, hunks).replace(/.+/g, (line) => out('bold', line));
  return header + text.slice(hunks).replace(/^[-+@].*/gm, (line) => out(SIGNS[line.charAt(0)] ?? 'reset', line));
}

function statText(files: ChangedFile[]): string {
  const lines = files.map(({ path, status, additions, deletions, binary, patch }) => {
    const size = patch === null ? 'large' : binary ? 'binary' : counts(additions, deletions);
    return `${status.padEnd(9)} ${oneLine(path)}  ${size}`;
  });
  const sum = (key: 'additions' | 'deletions') => files.reduce((total, file) => total + file[key], 0);
  return [...lines, `${counted(files.length, 'file')}, ${counts(sum('additions'), sum('deletions'))}`].join('\n');
}

const counts = (additions: number, deletions: number): string =>
  `${out('green', `+${additions}`)} ${out('red', `-${deletions}`)}`;

export function undoText({ sessionId, redo, dryRun, files }: UndoResult): string {
  if (files.length === 0) return redo ? 'There is nothing to redo.' : 'There is nothing to undo.';
  const lines = files.map(({ path, action }) => `${action.padEnd(9)} ${oneLine(path)}`);
  const many = counted(files.length, 'file');
  const command = `spool session undo ${shortId(sessionId)}`;
  if (dryRun) lines.push(`This would ${redo ? 'take back the last undo' : 'undo the changes'} in ${many}.`);
  else if (redo) lines.push(`Took back the last undo, in ${many}.`);
  else lines.push(`Undid the changes in ${many}. \`${command} --redo\` brings them back.`);
  return lines.join('\n');
}

function confirmUnsure({ details }: SpoolError): Promise<boolean> {
  const list = (details as { paths: string[] }).paths.map((path) => `  ${oneLine(path)}\n`);
  process.stderr.write(`These changed during a call, and nothing says whether it or you wrote them:\n${list.join('')}`);
  return confirm('Revert them too?');
}

export function registerChanges(group: Command, cli: Cli): void {
  group
    .command('diff')
    .description('show what a session changed in the workspace')
    .argument('<session>', SESSION)
    .option('--run <run>', RUN)
    .option('--stat', 'list the files, with no patch')
    .addHelpText('after', examples('spool session diff last', 'spool session diff 3f2a --run 2 --stat'))
    .action(async (id: string, { run, stat }: { run?: string; stat?: boolean }) => {
      const { client, params } = await cli.open(id);
      const diff = await client.call('GET /v1/sessions/:id/diff', { params, query: { run } });
      await cli.print(diff, () => {
        if (diff.files.length === 0) return cli.note(diff.canRedo ? 'No changes: they were undone.' : 'No changes.');
        return stat ? statText(diff.files) : diff.files.map(patchText).join('');
      });
      if (!cli.json) for (const notice of diff.notices) cli.note(notice);
    });

  group
    .command('undo')
    .description("revert a session's changes and keep your own; a second undo takes it back")
    .argument('<session>', SESSION)
    .option('--run <run>', RUN)
    .option('--redo', 'take back the last undo')
    .option('--skip <path>', 'leave this file or folder as it is; repeatable', collect)
    .option('--force', 'also revert changes that may be yours, without asking')
    .option('--dry-run', 'list the files, and change nothing')
    .addHelpText('after', examples('spool session undo last', 'spool session undo 3f2a --run 2 --skip README.md'))
    .action(async (id: string, flags: { run?: string; redo?: true; skip?: string[]; force?: true; dryRun?: true }) => {
      const { client, session, params } = await cli.open(id);
      // Inside the workspace a path is from the current folder, as in git. Elsewhere it is from the root.
      const here = realpathSync(cli.path());
      const from = `${here}/`.startsWith(`${session.workspace}/`) ? here : session.workspace;
      const skip = flags.skip?.map((path) => relative(session.workspace, resolve(from, path)) || '.');
      const undo = (force = flags.force) =>
        client.call('POST /v1/sessions/:id/undo', { params, body: { ...flags, skip, force } });
      const result = await undo().catch(async (error) => {
        if (hasCode(error, 'undo_unsure') && !cli.json && canAsk() && (await confirmUnsure(error))) return undo(true);
        throw error;
      });
      await cli.print(result, () => undoText(result));
      if (!cli.json) for (const notice of result.notices) cli.note(notice);
    });
}

const quoted = (word: string): string => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function howToMerge({ id, workspace, worktree }: Session): string {
  if (!worktree) return '';
  const [there, here] = [workspace, worktree.repository].map((folder) => `git -C ${quoted(folder)}`);
  return [
    `The work is on the branch ${worktree.branch}, in ${workspace}.`,
    `\`spool session diff ${shortId(id)}\` shows it. To merge it:`,
    `  ${there} add -A && ${there} commit -m 'Work of session ${shortId(id)}'`,
    `  ${here} merge ${worktree.branch}`,
    `  ${here} worktree remove ${quoted(workspace)} && ${here} branch -d ${worktree.branch}`,
  ].join('\n');
}
