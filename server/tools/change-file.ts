import { isUtf8 } from 'node:buffer';
import { accessSync, constants, existsSync, mkdirSync, renameSync, type Stats } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { randomId } from '../store/hash.ts';
import { removePlaceholder } from '../workspace/paths.ts';
import type { Place } from '../workspace/workspace.ts';
import { readBytes, stampOf } from './file-bytes.ts';
import { permitWrite } from './policy.ts';
import { Argument, type ToolContext, ToolError, type ToolResult } from './tool.ts';

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const PATCH_LENGTH = 20_000;
const PATCH_MS = 50;

export const Target = z.strictObject({
  path: Argument.refine((path) => !path.endsWith('/'), 'must name a file: its folders are made with it'),
  outside_sandbox: z.boolean().optional().describe('Only after a refusal: ask the user to allow this path.'),
});

export const Text = z.string().refine((text) => text.isWellFormed(), 'must not hold half of a surrogate pair');

export interface Original {
  path: string;
  /** With its BOM. Undefined if there is no such file. */
  text: string | undefined;
  /** Whether the model has read it as it is. */
  wasRead: boolean;
}

/** Replaces a text file, in one step, by what `revise` makes of it. */
export async function changeFile(
  target: z.infer<typeof Target>,
  context: ToolContext,
  revise: (original: Original) => { text: string; report: string },
): Promise<ToolResult> {
  const { workspace, seen } = context;
  const file = permitWrite(target.path, !!target.outside_sandbox, context);
  const { path, absolute } = file;
  const { bytes, stamp } = load(file);
  if (bytes && seen.get(path) && seen.get(path) !== stamp) throw changedMeanwhile(path);
  const before = bytes?.toString();
  const wasRead = seen.get(path) === stamp;
  const { text, report } = revise({ path, text: before, wasRead });
  if (text === before) return { text: `${path} already holds that. Nothing was changed.`, failed: false };
  const revised = Buffer.from(text);
  if (revised.length > MAX_FILE_BYTES) throw tooLarge(path);

  await context.begin(file.isOutside ? [] : [path]);
  const assertUnchanged = () => {
    const now = workspace.locate(target.path, { anywhere: file.isOutside });
    if (now.absolute !== absolute || load(now).stamp !== stamp) throw changedMeanwhile(path);
  };
  assertUnchanged();
  // A workspace that was moved or removed is not made again.
  if (!existsSync(workspace.root)) throw new ToolError('The workspace is gone. Stop, and tell the user.');
  mkdirSync(dirname(absolute), { recursive: true });
  const draft = join(dirname(absolute), `.spool-${randomId()}.tmp`);
  try {
    const stats = await writeDraft(draft, revised, file.stats);
    // Nothing is awaited from the check to the rename, so no other session comes between them.
    assertUnchanged();
    removePlaceholder(absolute);
    renameSync(draft, absolute);
    // An edit of a file that the model never read does not make it known.
    if (wasRead || !bytes) seen.set(path, stampOf(stats, revised));
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
  return { text: report, failed: false, edit: { path, patch: await patchOf(path, before ?? '', text) } };
}

function load(file: Place): { bytes?: Buffer; stamp: string } {
  const { path, absolute, stats } = file;
  if (!stats) return { stamp: 'absent' };
  if (stats.isDirectory()) throw new ToolError(`${path} is a folder. Name a file.`);
  if (stats.size > MAX_FILE_BYTES) throw tooLarge(path);
  // A rename would replace even a read-only file.
  accessSync(absolute, constants.W_OK);
  const bytes = readBytes(file);
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new ToolError(`${path} is not UTF-8 text, so it was left as it is. Use a command that keeps its encoding.`);
  }
  return { bytes, stamp: stampOf(stats, bytes) };
}

async function writeDraft(path: string, bytes: Buffer, like: Stats | undefined): Promise<Stats> {
  const handle = await open(path, 'wx', like ? 0o600 : 0o666);
  try {
    await handle.writeFile(bytes);
    if (like) {
      await handle.chown(like.uid, like.gid).catch(() => {}); // Only root can keep another's ownership.
      await handle.chmod(like.mode);
    }
    await handle.sync();
    return await handle.stat();
  } finally {
    await handle.close();
  }
}

async function patchOf(path: string, before: string, after: string): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const options = { context: 3, timeout: PATCH_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(`a/${path}`, `b/${path}`, before, after, undefined, undefined, options) ?? '';
  return patch.length > PATCH_LENGTH ? patch.slice(0, patch.lastIndexOf('\n', PATCH_LENGTH) + 1) : patch;
}

const changedMeanwhile = (path: string) =>
  new ToolError(`${path} has changed since you read it, so it was left as it is. Read it again first.`);

const tooLarge = (path: string) =>
  new ToolError(`${path} is or would be over ${MAX_FILE_BYTES / 1024 / 1024} MiB. Change it with a command.`);
