import type { Transition } from '../../server/contract/context.ts';
import { callTool, type ModelRequest, type Step, say } from './fake-model.ts';
import type { TestSpool } from './spool.ts';

export const asksForSummary = ({ notes }: ModelRequest): boolean => notes.at(-1)?.topic === 'compaction';

/** What stands at the start of a request's segment. */
export const openingOf = (request: ModelRequest | undefined): string =>
  request?.notes.find(({ topic }) => topic === 'earlier')?.text ?? '';

export const manyLines = Array.from(
  { length: 3000 },
  (_, line) => `line ${line + 1} of the long file, with some words`,
).join('\n');

/** A model that reads a new part of long.txt at each of `steps` steps, and summarises when asked. */
export function longReader(steps: number, limit = 20): (request: ModelRequest) => Step {
  let step = 0;
  return (request) => {
    if (asksForSummary(request)) return say(`Summary at step ${step}.`);
    if (++step >= steps) return say('finished');
    return callTool('read', { path: 'long.txt', offset: step, limit }, { reasoning: `Part ${step} next.` });
  };
}

export const transitionsOf = async (spool: TestSpool, { id }: { id: string }): Promise<Transition[]> =>
  (await spool.api<{ items: Transition[] }>(`GET /v1/sessions/${id}/transitions?limit=1000`)).items;
