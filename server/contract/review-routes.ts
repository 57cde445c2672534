import * as z from 'zod';
import { Flag, Folder, PageQuery, page } from './common.ts';
import {
  Artifact,
  Fix,
  FixRequest,
  PlacedCheck,
  PlacedFinding,
  Pruned,
  ReviewRequest,
  SignoffRequest,
  Verification,
  VerificationSummary,
  VerifyRequest,
} from './reviews.ts';

const Waitable = z.object({ wait: Flag.optional().describe('Answer once it is final or needs a person') });
const InWorkspace = z.object({ workspace: Folder });
const Paged = PageQuery.extend({ workspace: Folder.optional() });

export const reviewRoutes = {
  'GET /v1/artifacts': {
    summary: "The artifacts that a workspace's spool.toml declares, and how they depend on each other",
    query: InWorkspace,
    response: page(Artifact),
  },
  'POST /v1/verifications': {
    summary: 'Verify declared artifacts. Accepted once the snapshot is taken.',
    query: Waitable,
    body: VerifyRequest,
    response: Verification,
    status: 202,
  },
  'POST /v1/reviews': {
    summary: 'Review a branch and its uncommitted work, with no declarations. Makes a verification.',
    query: Waitable,
    body: ReviewRequest,
    response: Verification,
    status: 202,
  },
  'GET /v1/verifications': {
    summary: 'List verifications, newest first, without dry runs',
    query: Paged,
    response: page(VerificationSummary),
  },
  'GET /v1/verifications/:id': {
    summary: 'Read a verification',
    query: Waitable.extend({
      after: z.coerce
        .number<number>()
        .int()
        .optional()
        .describe('With `wait`, also answer once `revision` is past this'),
    }),
    response: Verification,
  },
  'POST /v1/verifications/:id/cancel': {
    summary: 'Cancel a verification. A review that another one wants goes on.',
    response: Verification,
  },
  'GET /v1/checks/:id': { summary: 'Read a check', response: PlacedCheck },
  'GET /v1/signoffs': {
    summary: 'The checks that wait for a sign-off: the newest of each eval',
    query: Paged,
    response: page(PlacedCheck),
  },
  'POST /v1/checks/:id/signoff': {
    summary: 'Give the verdict of a human eval, for the exact inputs of this check',
    body: SignoffRequest,
    response: PlacedCheck,
  },
  'GET /v1/findings': {
    summary: 'The findings of the latest verdict of each eval and of the latest review, gravest first',
    query: PageQuery.extend({ workspace: Folder, dismissed: Flag.optional().describe('Include dismissed ones') }),
    response: page(PlacedFinding),
  },
  'POST /v1/findings/:id/dismiss': {
    summary: 'Record in spool.dismissed.toml that a finding is accepted. :id may be a unique prefix.',
    body: z.strictObject({ workspace: Folder, reason: z.string().trim().min(1).max(10_000) }),
    response: PlacedFinding,
  },
  'POST /v1/fixes': {
    summary: 'Start a session on findings, and verify again when its run is done',
    query: Waitable,
    body: FixRequest,
    response: Fix,
    status: 202,
  },
  'GET /v1/fixes/:id': {
    summary: "Read a fix, by its run's id",
    query: z.object({
      wait: z.enum(['true', 'false', 'run']).optional().describe('`run` answers once its verifications have started'),
    }),
    response: Fix,
  },
  'POST /v1/prune': {
    summary: 'Collect saved review conversations that are over the limit, old records and unused snapshots',
    body: z.strictObject({ dryRun: z.boolean().optional() }),
    response: Pruned,
  },
} as const;
