import * as z from 'zod';
import { Environment, Folder, GivenSettings, JsonObject, Problem, Timestamp, Usage } from './common.ts';
import { Run } from './runs.ts';

export const Priority = z.enum(['P0', 'P1', 'P2', 'P3']);
export type Priority = z.infer<typeof Priority>;

export const EvalKind = z.enum(['agent', 'command', 'human']);
export type EvalKind = z.infer<typeof EvalKind>;

export const Colour = z.enum(['GREEN', 'RED']);
export type Colour = z.infer<typeof Colour>;

/** A finding as its verdict records it. */
export const RecordedFinding = z.object({
  id: z.string().describe('Stays the same while the problem does, wherever its line moves'),
  priority: Priority,
  path: z.string().describe('From the workspace root'),
  line: z.int().min(1),
  title: z.string(),
  detail: z.string(),
});
export type RecordedFinding = z.infer<typeof RecordedFinding>;

export const Finding = RecordedFinding.extend({
  blocking: z.boolean().describe('It makes its check RED: at or above `red_at`, and not dismissed'),
  dismissed: z.object({ reason: z.string() }).nullable(),
});
export type Finding = z.infer<typeof Finding>;

export const CheckStatus = z.enum(['QUEUED', 'RUNNING', 'GREEN', 'RED', 'ERROR', 'BLOCKED', 'WAITING', 'UNREVIEWED']);
export type CheckStatus = z.infer<typeof CheckStatus>;

export const Source = z.enum(['executed', 'reused', 'joined', 'team']);
export type Source = z.infer<typeof Source>;

export const Check = z.object({
  id: z.string().describe('Also names its session, wherever a session is asked for'),
  eval: z.string().describe('ARTIFACT/EVAL, or review/PART for a part of a change'),
  kind: EvalKind,
  status: CheckStatus.describe('With dismissals applied'),
  verdict: Colour.nullable().describe('As recorded, whatever was dismissed'),
  source: Source.nullable().describe('Null while nothing was run or found for it'),
  key: z.string(),
  incremental: z.boolean().describe('The reviewer judged a diff against an earlier verdict'),
  filesChanged: z.boolean().describe('Its files were edited while the verification ran'),
  blockedBy: z.array(z.string()).describe('The evals that keep it BLOCKED'),
  notes: z.array(z.string()).describe('For a person: why it would run, what to sign off, what it waits for'),
  error: Problem.nullable(),
  runId: z.string().nullable().describe('The run that is executing it'),
  sessionId: z.string().nullable().describe("The reviewer's conversation, if it was held in this state folder"),
  reference: z.string().nullable(),
  origin: z
    .object({ checkId: z.string().nullable(), publisher: z.string().nullable(), at: Timestamp })
    .nullable()
    .describe('Which check or teammate made the verdict, and when'),
  result: JsonObject.nullable().describe("The reviewer's answer, a command's `exitCode`, or a sign-off's `note`"),
  output: z.string().nullable().describe("The head and tail of a command's output"),
  findings: z.array(Finding),
  fixed: z.array(RecordedFinding).describe('Earlier findings that a re-review found fixed'),
  usage: Usage.describe('What its review cost, whoever paid'),
});
export type Check = z.infer<typeof Check>;

export const VerificationStatus = z.enum(['RUNNING', 'GREEN', 'RED', 'ERROR', 'WAITING', 'INCOMPLETE', 'CANCELLED']);
export type VerificationStatus = z.infer<typeof VerificationStatus>;

export const VerificationSummary = z.object({
  id: z.string(),
  kind: z.enum(['verify', 'review']),
  workspace: z.string(),
  subject: z.string().describe('What was checked, such as "the working tree"'),
  status: VerificationStatus.describe('Anything but RUNNING means that it is final or needs a person'),
  revision: z.int().describe('Rises with each change'),
  dryRun: z.boolean(),
  counts: z.partialRecord(CheckStatus, z.int()).describe('Its checks, by status'),
  usage: Usage.describe('What it spent'),
  saved: Usage.describe('What reuse avoided'),
  warnings: z.array(z.string()),
  createdAt: Timestamp,
  endedAt: Timestamp.nullable().describe('Null while it runs or waits for a person'),
});
export type VerificationSummary = z.infer<typeof VerificationSummary>;

export const Verification = VerificationSummary.extend({ checks: z.array(Check) });
export type Verification = z.infer<typeof Verification>;

export const VerificationEvent = z.object({ type: z.literal('verification'), verification: VerificationSummary });
export type VerificationEvent = z.infer<typeof VerificationEvent>;

const Revision = z.string().regex(/^[^\0\n]{1,1000}$/, 'expected a branch, tag or commit');

const Settings = {
  workspace: Folder,
  config: GivenSettings.optional(),
  profile: z.string().optional(),
  trust: z.boolean().optional().describe('Allow what the project asks for, this once'),
  env: Environment.optional(),
};

const Options = z.strictObject({
  ...Settings,
  force: z.boolean().optional().describe('Reuse nothing. The new verdicts win from then on.'),
  dryRun: z.boolean().optional().describe('Run nothing, and say what would run and why'),
  reuseOnly: z.boolean().optional().describe('Run nothing: what has no verdict is UNREVIEWED'),
  commit: Revision.optional().describe('Check this commit and not the working tree'),
  maxCostUsd: z
    .number()
    .positive()
    .optional()
    .describe('No request is made once this much is spent. Default: 10, where prices are known.'),
});

export const VerifyRequest = Options.extend({
  select: z.array(z.string()).max(10_000).optional().describe('ARTIFACT or ARTIFACT/EVAL. Default: all.'),
  sandbox: z.boolean().optional().describe("Run commands in the sandbox, as for an agent's edits that nobody has seen"),
});
export type VerifyRequest = z.infer<typeof VerifyRequest>;

export const ReviewRequest = Options.extend({
  base: Revision.optional().describe('Review what was done since leaving this. Default: the default branch.'),
  staged: z.boolean().optional().describe('Review only what is staged'),
  exclude: z
    .array(z.string().regex(/^[^!].{0,999}$/, 'expected a glob with no leading "!"'))
    .max(1000)
    .optional()
    .describe('Globs of changed files to leave out'),
});
export type ReviewRequest = z.infer<typeof ReviewRequest>;

export const Artifact = z.object({
  name: z.string(),
  path: z.string(),
  dependsOn: z.array(z.string()),
  evals: z.array(
    z.object({ id: z.string(), kind: EvalKind, description: z.string().describe('Its instruction or command') }),
  ),
});
export type Artifact = z.infer<typeof Artifact>;

export const PlacedFinding = Finding.extend({
  eval: z.string(),
  checkId: z.string(),
  verificationId: z.string(),
  sessionId: z.string().nullable(),
});
export type PlacedFinding = z.infer<typeof PlacedFinding>;

export const PlacedCheck = Check.extend({ verificationId: z.string(), workspace: z.string() });
export type PlacedCheck = z.infer<typeof PlacedCheck>;

export const SignoffRequest = z.strictObject({
  verdict: Colour,
  note: z.string().max(10_000).optional(),
  workspace: Folder.optional().describe("Where to look when :id is an eval's id"),
  env: Environment.optional(),
});
export type SignoffRequest = z.infer<typeof SignoffRequest>;

export const FixRequest = z.strictObject({
  ...Settings,
  findings: z.array(z.string()).optional().describe('Ids or unique prefixes. Default: all that are not dismissed.'),
});
export type FixRequest = z.infer<typeof FixRequest>;

export const Fix = z.object({
  run: Run,
  findings: z.array(z.string()),
  verifications: z.array(Verification).describe('Started once the run is done'),
  error: Problem.nullable().describe('Why it could not verify again'),
});
export type Fix = z.infer<typeof Fix>;

export const Pruned = z.object({
  removedSessions: z.array(z.string()),
  dryRun: z.boolean(),
  bytes: z.int().describe('The size of those conversations'),
});
export type Pruned = z.infer<typeof Pruned>;
