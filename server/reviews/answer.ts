import { posix } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { compileSchema, withoutFence } from '../agent/output-schema.ts';
import type { AgentEval } from '../config/artifacts.ts';
import { check } from '../config/parse.ts';
import type { JsonObject } from '../contract/common.ts';
import { messageOf } from '../contract/errors.ts';
import { Colour, Priority, type RecordedFinding } from '../contract/reviews.ts';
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

/** Holds a reviewer's answer to the rules that need no files. `earlier` are the findings that it was asked about. */
export async function parseAnswer(text: string, criteria: Criteria, earlier: RecordedFinding[]): Promise<ValidAnswer> {
  let result: JsonObject;
  try {
    result = JSON.parse(withoutFence(text));
  } catch (error) {
    throw new InvalidAnswer(`it is not one JSON object (${messageOf(error)})`);
  }
  const { verdict, findings } = check(Answer, result, (problem) => new InvalidAnswer(problem.replace(/\.$/, '')));
  const problem =
    contradiction(verdict, findings, criteria.red_at) ??
    unaccounted(earlier, findings, result.fixed) ??
    (await schemaProblem(result, verdict === 'GREEN' ? criteria.pass_schema : criteria.fail_schema));
  if (problem) throw new InvalidAnswer(problem);
  return { verdict, findings, result };
}

export function contradiction(verdict: Colour, findings: { priority: Priority }[], redAt: Priority) {
  const blocking = findings.find(({ priority }) => isAtOrAbove(priority, redAt));
  if (verdict === 'RED' && !blocking) return `RED needs a finding of priority ${redAt} or graver`;
  if (verdict === 'GREEN' && blocking) return `with a ${blocking.priority} finding the verdict must be RED`;
  return undefined;
}

/** With no list of fixed ones, what is not reported again is fixed. With a list, each must be in one or the other. */
function unaccounted(earlier: RecordedFinding[], findings: ReportedFinding[], fixed: unknown): string | undefined {
  if (!Array.isArray(fixed)) return undefined;
  const stands = (old: RecordedFinding) => findings.some(({ id, title }) => (id ? id === old.id : title === old.title));
  const unclear = earlier.filter((old) => stands(old) === fixed.includes(old.id)).map(({ id }) => id);
  if (unclear.length === 0) return undefined;
  return `each earlier finding must be either in "findings" or in "fixed", and these are not: ${unclear.join(', ')}`;
}

/** Compiling takes milliseconds, which a verification with nothing to do should not pay for each eval. */
const validSchemas = new LRUCache<string, true>({ max: 2000 });

export async function requireValidSchema(schema: JsonObject, name: string): Promise<void> {
  const hash = sha256(JSON.stringify(schema));
  if (validSchemas.has(hash)) return;
  await setImmediate();
  await compileSchema(schema, name);
  validSchemas.set(hash, true);
}

async function schemaProblem(result: JsonObject, schema: JsonObject | undefined): Promise<string | undefined> {
  if (!schema) return undefined;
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
