import * as z from 'zod';
import { Timestamp, Usage } from './common.ts';

const KnownUsage = Usage.extend({ costUsd: z.number().describe('Of the steps whose price is known') });

export const UsageDay = z.object({
  day: z.string().describe("YYYY-MM-DD, in the daemon's time zone"),
  steps: z.int(),
  unpricedSteps: z.int(),
  usage: KnownUsage,
  saved: Usage.pick({ inputTokens: true, outputTokens: true })
    .extend({ costUsd: KnownUsage.shape.costUsd })
    .describe('What the reuse of verdicts avoided'),
});
export type UsageDay = z.infer<typeof UsageDay>;

const Secret = z.string().max(200);

export const webRoutes = {
  'POST /v1/web/links': {
    summary: 'Make a link that logs one browser in to the web page, once',
    response: z.object({ url: z.string(), expiresAt: Timestamp }),
    status: 201,
  },
  'POST /v1/web/login': {
    summary: "Exchange a link's code for a page token",
    body: z.strictObject({ code: Secret }),
    response: z.object({ token: z.string().describe('ID.SECRET. It outlives a restart on the same port.') }),
    open: true,
  },
  'POST /v1/web/logout': {
    summary: 'Revoke the page token that makes this call, and end its event streams',
    response: z.object({ revoked: z.boolean().describe("False for the daemon's own token") }),
  },
  'POST /v1/web/proof': {
    summary: 'Show that this is the daemon that gave out a page token, before the page sends it',
    body: z.strictObject({ id: Secret, challenge: Secret }),
    response: z.object({ proof: z.string().describe('SHA-256 of CHALLENGE.ID.SECRET, in hex') }),
    open: true,
  },
  'GET /v1/usage': {
    summary: 'Tokens and cost for each of the last days, oldest first. Removed sessions still count.',
    query: z.object({ days: z.coerce.number<number>().int().min(1).max(366).default(30) }),
    response: z.object({ items: z.array(UsageDay) }),
  },
} as const;
