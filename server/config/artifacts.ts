import { posix } from 'node:path';
import * as z from 'zod';
import { JsonSchema } from '../contract/common.ts';
import { Priority } from '../contract/reviews.ts';
import { Budget, Duration, ModelName } from '../contract/settings.ts';
import { keyPath } from './parse.ts';

/** What an artifact or an eval may be called. */
const NAME = /[\p{L}\p{N}_][\p{L}\p{N}_.-]*/u;

const Name = z.string().regex(new RegExp(`^${NAME.source}$`, 'u'), 'expected a name of letters, digits, _, . and -');
const Text = z.string().regex(/\S/, 'expected some text');
const Globs = z.array(z.string().regex(/^[^!]/, 'expected a glob with no leading "!": use `exclude`'));
const Inputs = z.array(Name).optional();

const AgentEval = z.strictObject({
  kind: z.literal('agent').describe('A model reviews a snapshot of the inputs.'),
  instruction: Text.describe('What to judge. `{name}` names an artifact and makes it an input.'),
  inputs: Inputs.describe('More artifacts that the reviewer may read.'),
  red_at: Priority.default('P1').describe('Findings at or above this priority make the verdict RED.'),
  pass_schema: JsonSchema.optional().describe('A JSON Schema that a GREEN answer must match.'),
  fail_schema: JsonSchema.optional().describe('A JSON Schema that a RED answer must match.'),
  model: ModelName.optional().describe("The reviewer's model."),
  profile: z.string().optional().describe("The profile that gives the reviewer's settings."),
  budget: Budget.partial().optional().describe('Limits of one review.'),
});
export type AgentEval = z.infer<typeof AgentEval>;

const commandExpected = 'expected a program and its arguments, such as ["npm", "test"]';
const CommandEval = z.strictObject({
  kind: z.literal('command').describe('A program runs in the workspace. Exit code 0 is GREEN.'),
  command: z
    .array(z.string().regex(/^[^\0]*$/, 'expected no NUL character'), commandExpected)
    .refine(([program]) => !!program, commandExpected)
    .describe("The program and its arguments, with no shell. `{name}` stands for an artifact's path."),
  inputs: Inputs.describe('All the artifacts that it reads, beside its own. Left out: the whole workspace.'),
  timeout: Duration.default('10m').describe('How long it may run.'),
  mutex: Text.optional().describe('Commands with the same mutex never overlap.'),
});
export type CommandEval = z.infer<typeof CommandEval>;

const HumanEval = z.strictObject({
  kind: z.literal('human').describe('A person gives the verdict with `spool signoff`.'),
  instruction: Text.optional().describe('What to judge. `{name}` names an artifact and makes it an input.'),
  inputs: Inputs.describe('More artifacts that the sign-off covers.'),
});

const Eval = z.discriminatedUnion('kind', [AgentEval, CommandEval, HumanEval], {
  error: 'expected kind = "agent", "command" or "human"',
});
export type Eval = z.infer<typeof Eval>;

/** The `[artifacts]` table of spool.toml. */
export const Artifacts = z.record(
  Name,
  z.strictObject({
    path: Text.describe('A folder or a file, from the workspace root.'),
    include: Globs.optional().describe('Only the files that match one of these, from `path` or from the root.'),
    exclude: Globs.optional().describe('Not the files that match one of these.'),
    evals: z.record(Name, Eval).default({}).describe('The checks on it. Each has the id ARTIFACT/EVAL.'),
  }),
);
export type Artifacts = z.infer<typeof Artifacts>;

/** An artifact's `path`, in one spelling. */
export const pathOf = (written: string): string => posix.normalize(written).replace(/(?<=.)\/$/, '');

const MENTION = new RegExp(`\\{\\{(${NAME.source})\\}\\}|(\\$?)\\{(${NAME.source})\\}`, 'gu');

/** Replaces each `{name}` that `replace` has a text for. `{{name}}` stands for `{name}` itself. */
export function substitute(text: string, replace: (name: string, afterDollar: boolean) => string | undefined): string {
  return text.replace(MENTION, (whole, escaped: string | undefined, dollar: string, name: string) => {
    if (escaped) return `{${escaped}}`;
    const replacement = replace(name, dollar !== '');
    return replacement === undefined ? whole : dollar + replacement;
  });
}

/** An instruction or an argument, with the paths of the artifacts that it names. */
export const withPaths = (text: string, reads: { name: string; path: string }[]): string =>
  substitute(text, (name) => reads.find((each) => each.name === name)?.path.replace(/^-/, './-'));

/** The command of each command eval as it runs, by its key in spool.toml. An artifact's path is part of what is trusted. */
export function commandsOf(artifacts: Artifacts): Record<string, string[]> {
  const paths = Object.entries(artifacts).map(([name, { path }]) => ({ name, path: pathOf(path) }));
  return Object.fromEntries(
    Object.entries(artifacts).flatMap(([artifact, { evals }]) =>
      Object.entries(evals).flatMap(([name, declared]) =>
        declared.kind === 'command'
          ? [
              [
                keyPath(['artifacts', artifact, 'evals', name, 'command']),
                declared.command.map((argument) => withPaths(argument, paths)),
              ],
            ]
          : [],
      ),
    ),
  );
}
