import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { compileSchema, withoutFence } from '../agent/output-schema.ts';
import type { AgentEval } from '../config/artifacts.ts';
import { check } from '../config/parse.ts';
import type { JsonObject } from '../contract/common.ts';
import { messageOf } from '../contract/errors.ts';
import { Colour, Priority } from '../contract/reviews.ts';
import { sha256 } from '../store/hash.ts';
import { isAtOrAbove } from './dismissals.ts';
import type { ReportedFinding } from './finding-ids.ts';

const MOST_FINDINGS = 200;

/** Its message goes to the reviewer, in the repair turn. */
export class InvalidAnswer extends Error {}

const Answer = z.looseObject({
  verdict: Colour,
  findings: z
    .array(
      z.object({
        id: z.string().nullish(),
        priority: Priority,
        path: z.string().transform((path) => posix.normalize(path)),
        line: z.int().min(1),
        title: z.string().trim().min(1),
        detail: z.string().default(''),
      }),
    )
    .max(MOST_FINDINGS)
    .nullish()
    .transform((findings) => findings ?? []),
});

export interface ValidAnswer {
  verdict: Colour;
  findings: ReportedFinding[];
  /** As the reviewer wrote it. */
  result: JsonObject;
}

export type Criteria = Pick<AgentEval, 'red_at' | 'pass_schema' | 'fail_schema'>;

/** Holds a reviewer's answer to the rules that need no files. */
export async function parseAnswer(text: string, criteria: Criteria): Promise<ValidAnswer> {
  let result: JsonObject;
  try {
    result = JSON.parse(withoutFence(text));
  } catch (error) {
    throw new InvalidAnswer(`it is not one JSON object (${messageOf(error)})`);
  }
  const { verdict, findings } = check(Answer, result, (problem) => new InvalidAnswer(problem.replace(/\.$/, '')));
  const answer = { verdict, findings, result };
  const problem = await problemWith(answer, criteria);
  if (problem) throw new InvalidAnswer(problem);
  return answer;
}

/** Why an eval could not have given this answer, whether it comes from a reviewer or from a teammate. */
export async function problemWith({ verdict, findings, result }: ValidAnswer, criteria: Criteria) {
  const blocking = findings.find(({ priority }) => isAtOrAbove(priority, criteria.red_at));
  if (verdict === 'RED' && !blocking) return `RED needs a finding of priority ${criteria.red_at} or graver`;
  if (verdict === 'GREEN' && blocking) return `with a ${blocking.priority} finding the verdict must be RED`;
  const schema = verdict === 'GREEN' ? criteria.pass_schema : criteria.fail_schema;
  return schema && unlessPassed([schema, result], () => schemaProblem(result, schema));
}

export const requireValidSchema = (schema: JsonObject, name: string) =>
  unlessPassed([schema], async () => void (await compileSchema(schema, name)));

const passed = new LRUCache<string, true>({ max: 4000 });

/** Compiling takes milliseconds, which a verification with nothing to do should not pay for each eval. */
async function unlessPassed(subject: JsonObject[], findProblem: () => Promise<string | undefined>) {
  const hash = sha256(JSON.stringify(subject));
  if (passed.get(hash)) return undefined;
  await setImmediate();
  const problem = await findProblem();
  if (!problem) passed.set(hash, true);
  return problem;
}

async function schemaProblem(result: JsonObject, schema: JsonObject): Promise<string | undefined> {
  // A closed schema should not have to list the fields that every answer has.
  const written = JSON.stringify(schema);
  const isOwn = (field: string) => !['verdict', 'findings', 'fixed'].includes(field) || written.includes(`"${field}"`);
  const validate = await compileSchema(schema, "The eval's schema");
  return validate(Object.fromEntries(Object.entries(result).filter(([field]) => isOwn(field))));
}

/** `lines` is undefined for a file that was not under review, and empty for one that the change deletes. */
export function requireInFile({ path, line }: ReportedFinding, lines: string[] | undefined): void {
  if (!lines) throw new InvalidAnswer(`${path} is not one of the reviewed files (give paths from the workspace root)`);
  if (lines.length > 0 && line > lines.length) throw new InvalidAnswer(`${path} has no line ${line}`);
}
