import * as z from 'zod';
import { JsonObject, Problem, Timestamp } from './common.ts';

/** The content of daemon.json in the state folder. */
export const DaemonFile = z.object({ url: z.string(), token: z.string(), pid: z.int(), version: z.string() });
export type DaemonFile = z.infer<typeof DaemonFile>;

export const Health = z.object({ status: z.literal('ok'), version: z.string(), pid: z.int() });

export const DaemonStatus = z.object({
  version: z.string(),
  pid: z.int(),
  home: z.string(),
  startedAt: Timestamp,
  runs: z.object({ queued: z.int(), running: z.int(), waiting: z.int() }),
});
export type DaemonStatus = z.infer<typeof DaemonStatus>;

export const DoctorCheck = z.object({
  name: z.string(),
  status: z.enum(['PASS', 'WARN', 'FAIL']),
  message: z.string(),
  details: JsonObject,
});
export type DoctorCheck = z.infer<typeof DoctorCheck>;

export const KeyStatus = z.object({
  provider: z.string(),
  origin: z.string(),
  source: z.enum(['caller', 'stored', 'daemon']).nullable().describe('Where its key would come from'),
  variable: z.string().nullable().describe('The environment variable that holds its key'),
  account: z.string().optional().describe('Who is signed in, where the key comes from a sign-in'),
});
export type KeyStatus = z.infer<typeof KeyStatus>;

export const SignOut = z.object({
  removed: z.boolean(),
  revoked: z.boolean().optional().describe('For a sign-in: whether its issuer confirmed that it has ended'),
});
export type SignOut = z.infer<typeof SignOut>;

export const ModelList = z.object({
  items: z.array(z.object({ model: z.string(), contextWindow: z.int().nullable() })),
  problems: z.array(Problem.extend({ provider: z.string() })).describe('Providers that could not be asked'),
});
export type ModelList = z.infer<typeof ModelList>;
