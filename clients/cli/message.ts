import type { Command } from 'commander';
import type { InputPart, JsonObject } from '../sdk/index.ts';
import { type Cli, usageError } from './cli.ts';
import { readFile, readStdin } from './input.ts';
import { collect, type SettingsFlags, settingsOf, withSettingsFlags } from './settings.ts';

export interface MessageFlags extends SettingsFlags {
  image?: string[];
  detach?: boolean;
}

export const withMessageFlags = (command: Command): Command =>
  withSettingsFlags(command)
    .option('--image <file>', 'attach a PNG, JPEG, GIF or WebP image; repeatable', collect)
    .option('-d, --detach', 'print the run id once the message is accepted, and do not wait');

/** Reads all that the message needs, so that bad input is refused before anything is made. */
export async function readMessage(
  argument: string,
  flags: MessageFlags,
  cli: Cli,
): Promise<{ input: string | InputPart[]; config?: JsonObject }> {
  const config = await settingsOf(flags, cli);
  const images: InputPart[] = [];
  for (const file of flags.image ?? []) {
    images.push({ type: 'image', data: (await readFile(cli.path(file))).toString('base64') });
  }
  if (argument === '-' && process.stdin.isTTY) cli.note('Type the message, and end it with Ctrl-D.');
  const text = argument === '-' ? await readStdin() : argument;
  if (text.trim()) return { input: images.length > 0 ? [{ type: 'text', text }, ...images] : text, config };
  if (images.length > 0) return { input: images, config };
  throw usageError('The message is empty.', 'Give it in quotes, or pipe it in and give `-` in its place.');
}
