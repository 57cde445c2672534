import { stringify } from 'smol-toml';
import { expect } from 'vitest';
import type { JsonObject } from '../../server/contract/common.ts';
import type { Check, Verification } from '../../server/contract/reviews.ts';
import { type ModelRequest, type Reply, type Step, say } from './fake-model.ts';
import type { TestSpool } from './spool.ts';

export const answer = (value: JsonObject, more?: Reply): Step => say(JSON.stringify(value), more);

export const green = (more?: Reply): Step => answer({ verdict: 'GREEN' }, more);

export const finding = (path: string, line = 1, more: JsonObject = {}) => ({
  ...{ priority: 'P1', path, line, title: 'The total is wrong', detail: 'It leaves out the tax.' },
  ...more,
});

export const red = (...findings: JsonObject[]): Step => answer({ verdict: 'RED', findings });

/** Finds each line that it is shown, whole or in a diff, and that holds the word BUG. */
export function findBugs({ history: [first] }: ModelRequest): Step {
  const findings = [];
  let path = '';
  for (const line of first?.text.split('\n') ?? []) {
    path = line.match(/^(?:## |\+\+\+ b\/)(.+?)\t?$/)?.[1] ?? path;
    if (/^\d+\t.*BUG/.test(line)) findings.push(finding(path, Number.parseInt(line, 10)));
  }
  return findings.length > 0 ? red(...findings) : green();
}

export const agent = (instruction = 'Check it.', more: JsonObject = {}) => ({ kind: 'agent', instruction, ...more });

export const node = (script: string, more: JsonObject = {}) => ({
  ...{ kind: 'command', command: [process.execPath, '-e', script] },
  ...more,
});

/** A spool.toml in which each artifact is the folder of its name. */
export const declaring = (evalsByArtifact: Record<string, JsonObject>): string =>
  stringify({
    artifacts: Object.fromEntries(Object.entries(evalsByArtifact).map(([path, evals]) => [path, { path, evals }])),
  });

const calling =
  (route: string) =>
  (spool: TestSpool, more: JsonObject = {}): Promise<Verification> =>
    spool.api(route, { workspace: spool.workspace, trust: true, ...more });

export const verify = calling('POST /v1/verifications?wait=true');
export const startVerifying = calling('POST /v1/verifications');
export const review = calling('POST /v1/reviews?wait=true');

export const settled = (spool: TestSpool, { id }: { id: string }): Promise<Verification> =>
  spool.api(`GET /v1/verifications/${id}?wait=true`);

export function only({ checks }: Verification): Check {
  expect(checks).toHaveLength(1);
  return checks[0] as Check;
}

/** Such as `{ "notes/review": "GREEN reused" }`. */
export const outcomes = ({ checks }: Verification): Record<string, string> =>
  Object.fromEntries(checks.map((check) => [check.eval, [check.status, check.source].filter(Boolean).join(' ')]));

export const numbered = (count: number, word = 'line'): string =>
  Array.from({ length: count }, (_, index) => `${word} ${index + 1} of a file that says very little\n`).join('');
