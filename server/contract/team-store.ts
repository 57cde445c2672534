// The team store's own API, which the daemon calls. The daemon's routes about a team are in team.ts.
import * as z from 'zod';
import { JsonObject, Usage } from './common.ts';
import { Colour, EvalKind, RecordedFinding } from './reviews.ts';

export const teamLimits = {
  bodyBytes: 4 * 1024 * 1024,
  recordBytes: 256 * 1024,
  keysPerLookup: 10_000,
  recordsPerPublish: 100,
} as const;

export const Scope = z.enum(['read', 'publish', 'human']);
export type Scope = z.infer<typeof Scope>;

export const OwnerName = z
  .string()
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._@+-]{0,63}$/u, 'expected up to 64 letters, digits, spaces and . _ @ + -');

export const TokenHolder = z.object({ name: OwnerName, scopes: z.array(Scope) });
export type TokenHolder = z.infer<typeof TokenHolder>;

const Key = z.string().regex(/^[0-9a-f]{64}$/, 'expected 64 hex digits');
const RecordId = z.string().regex(/^[\w-]{1,64}$/);

/** All that leaves a machine. Parsing drops every other field, at both ends. */
export const SharedVerdict = z.object({
  id: RecordId.describe('Chosen by the client, so that sending it twice stores it once'),
  key: Key,
  kind: EvalKind,
  verdict: Colour,
  findings: z.array(RecordedFinding),
  result: JsonObject,
  usage: Usage,
  reference: z.string().nullable(),
  incremental: z.boolean(),
  createdAt: z.int().min(0).max(Date.UTC(9999, 0)).describe('Milliseconds since 1970'),
  supersedes: z.array(RecordId).describe('The records of this key that a forced review replaces'),
  part: z
    .object({
      diffKey: Key.describe('Its key without the rest of the snapshot'),
      lookups: z.string().describe("Its reviewer's tool calls and the hashes of their results, encrypted"),
    })
    .optional()
    .describe('Set for a part of a change, whose verdict can carry over to another snapshot'),
});
export type SharedVerdict = z.infer<typeof SharedVerdict>;

/** The key by which a lookup finds it. */
export const filedUnder = ({ key, part }: SharedVerdict): string => part?.diffKey ?? key;

export const TeamRecord = SharedVerdict.extend({ publisher: OwnerName });
export type TeamRecord = z.infer<typeof TeamRecord>;

export const LookupRequest = z.object({ keys: z.array(Key).max(teamLimits.keysPerLookup) });
/** Each record is validated on its own, so that a bad one does not hide the others. */
export const LookupResponse = z.object({ records: z.array(z.unknown()) });

export const PublishRequest = z.object({
  records: z.array(z.looseObject({ id: RecordId })).max(teamLimits.recordsPerPublish),
});
export const PublishResponse = z.object({
  publisher: OwnerName,
  added: z.int().describe('How many of them the store did not have yet'),
  refused: z.array(z.object({ id: z.string(), reason: z.string() })).describe('All the others are stored'),
});
export type PublishResponse = z.infer<typeof PublishResponse>;

/** One check of a verification, as the team is asked about it. */
export interface Wanted {
  key: string;
  filedUnder: string;
  kind: EvalKind;
  /** The newest verdict for this key that was made in this state folder. */
  own?: SharedVerdict;
  /** Whether a teammate's verdict is one that this eval could have given. */
  accepts(verdict: SharedVerdict): Promise<boolean>;
  /** Whether a verdict that is filed with this one, and has another key, holds for it too. */
  carriesOver(verdict: SharedVerdict): Promise<boolean>;
}

export interface TeamAnswer {
  /** At most one a key, and only where it stands in place of `own`. */
  verdicts: TeamRecord[];
  /** By key: who disagrees with the verdict that stands. */
  notes: Map<string, string[]>;
  warnings: string[];
}
