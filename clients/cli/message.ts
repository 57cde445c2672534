import type { Command } from 'commander';
import type { Choices, InputPart } from '../sdk/index.ts';
import { type Cli, usageError } from './cli.ts';
import { isStdinRedirected, readFile, readStdin } from './input.ts';
import { choicesOf, collect, type SettingsFlags, withSettingsFlags } from './settings.ts';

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
): Promise<Omit<Choices, 'env'> & { input: string | InputPart[] }> {
  const choices = await choicesOf(flags, cli);
  const images: InputPart[] = [];
  for (const file of flags.image ?? []) {
    images.push({ type: 'image', data: (await readFile(cli.path(file))).toString('base64') });
  }
  if (argument === '-' && process.stdin.isTTY) cli.note('Type the message, and end it with Ctrl-D.');
  // Reading it unasked would hang under a caller that leaves it open, and eat the lines of a `while read` loop.
  if (argument !== '-' && process.stderr.isTTY && isStdinRedirected()) {
    const hint = 'To send both, give `-` as the message: { echo "Review this"; git diff; } | spool run -';
    cli.explain('warning', { message: 'What is piped in is not sent to the model.', hint });
  }
  const text = argument === '-' ? await readStdin() : argument;
  if (text.trim()) return { input: images.length > 0 ? [{ type: 'text', text }, ...images] : text, ...choices };
  if (images.length > 0) return { input: images, ...choices };
  throw usageError('The message is empty.', 'Give it in quotes, or pipe it in and give `-` in its place.');
}
