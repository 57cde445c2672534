import * as z from 'zod';
import { Environment, Folder, Problem } from './common.ts';
import { TokenHolder } from './team-store.ts';

const Refused = z
  .array(z.object({ reason: z.string(), count: z.int() }))
  .describe('Verdicts that the store would not take. A push or a new login offers them again.');

export const TeamStatus = z.object({
  workspace: z.string(),
  url: z.string().nullable().describe('Null if the workspace has no team store'),
  source: z.enum(['login', 'environment']).nullable().describe('Where its token comes from'),
  holder: TokenHolder.nullable().describe('Whose token the store says it is'),
  problem: Problem.nullable().describe('Why the store did not say'),
  waiting: z.int().describe('Verdicts in the outbox'),
  refused: Refused,
  kept: z.int().describe('Records in the offline copy'),
});
export type TeamStatus = z.infer<typeof TeamStatus>;

export const TeamLogin = z.strictObject({ workspace: Folder, url: z.string(), token: z.string() });
export type TeamLogin = z.infer<typeof TeamLogin>;

export const TeamPush = z.object({
  url: z.string(),
  published: z.int().describe('Verdicts that the store did not have yet'),
  refused: Refused,
});
export type TeamPush = z.infer<typeof TeamPush>;

const Caller = z.strictObject({ workspace: Folder, env: Environment.optional() });

export const teamRoutes = {
  'POST /v1/team/login': {
    summary: "Share a workspace's verdicts through a team store",
    body: TeamLogin,
    response: TeamStatus,
  },
  'POST /v1/team/logout': {
    summary: "Forget a workspace's team store, with its token, outbox and offline copy",
    body: z.strictObject({ workspace: Folder }),
    response: z.object({ workspace: z.string(), url: z.string().nullable(), unsent: z.int() }),
  },
  'POST /v1/team/status': {
    summary: "A workspace's team store, whether it answers, and what waits to be published",
    body: Caller,
    response: TeamStatus,
  },
  'POST /v1/team/push': {
    summary: 'Publish every verdict of a workspace that its team store lacks',
    body: Caller,
    response: TeamPush,
  },
} as const;
