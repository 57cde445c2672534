import * as z from 'zod';
import { toMilliseconds } from '../contract/settings.ts';
import type { Commands } from './commands.ts';
import { defineTool } from './tool.ts';

/** Linux takes no argument over 128 KiB. */
const COMMAND_BYTES = 100_000;
const LONGEST_SECONDS = 8 * 60 * 60;

/** More is taken as the most, since some models give milliseconds. */
const Seconds = z
  .number()
  .min(0)
  .transform((seconds) => Math.min(seconds, LONGEST_SECONDS));

export const shell = (commands: Commands) =>
  defineTool({
    name: 'shell',
    description:
      'Run a bash command in the workspace root, with no input. Nothing that it starts outlives it. ' +
      "A sandbox may hide the user's other files and limit writes to the workspace and $TMPDIR; the user is asked about hosts.",
    input: z.strictObject({
      command: z
        .string()
        .regex(/^[^\0]+$/, 'must not be empty or hold a NUL character')
        .refine((text) => Buffer.byteLength(text) <= COMMAND_BYTES, 'is over 100 kB: write a script, and run that'),
      timeout: Seconds.optional().describe('In seconds, for a slow command.'),
      background: z.boolean().optional().describe('Leave it running, as for a server.'),
      outside_sandbox: z.boolean().optional().describe('Only after a refusal: ask the user to run it unconfined.'),
    }),
    readOnly: false,
    execute({ command, timeout, background = false, outside_sandbox = false }, context) {
      const usualMs = background ? LONGEST_SECONDS * 1000 : toMilliseconds(context.pin.config.shell.timeout);
      const order = {
        script: command,
        outsideSandbox: outside_sandbox,
        background,
        timeoutMs: timeout ? timeout * 1000 : usualMs,
      };
      return background ? commands.runInBackground(order, context) : commands.run(order, context);
    },
  });

export const output = (commands: Commands) =>
  defineTool({
    name: 'output',
    description: 'Read output that was left out, or what is new from a background command.',
    input: z.strictObject({
      id: z.string().max(100),
      offset: z.int().min(0).optional(),
      wait: Seconds.optional().describe('Seconds to wait for the command to end.'),
      stop: z.boolean().optional().describe('End the command.'),
    }),
    // Stopping a command twice does no more than stopping it once.
    readOnly: true,
    execute: ({ id, offset, wait = 0, stop }, context) =>
      commands.read(id, { offset, stop, waitMs: wait * 1000 }, context),
  });
