import { callTools, fail, type ModelRequest, type Reply, type Step, say } from '../fake-model.ts';
import { answer, finding } from '../reviews.ts';
import type { Dice } from './dice.ts';
import type { Witness } from './witness.ts';

export const REVIEW_INSTRUCTION = 'Judge these notes.';
/** So that sessions fill their window, and are compacted in the middle of a run. */
const PADDING = ' and so on'.repeat(250);

const call = (name: string, input: object) => ({ name, arguments: input });

/** A model that does a little of everything. Each effect adds a line of its own to `ledger`. */
export function busyModel(witness: Witness, dice: Dice, ledger: string) {
  function work({ tools, notes }: ModelRequest, name: string): Step {
    const more: Reply = { text: name, reasoning: 'Let me see.' };
    // The pause holds the call open between its effect and its result.
    const effect = (part: string) =>
      call('shell', { command: `echo ${name}${part} >> '${ledger}'; sleep 0.02`, outside_sandbox: true });
    const read = call('read', { path: 'seed.txt' });
    const mayDelegate = tools.includes('agent') && !notes.some(({ topic }) => topic === 'agent');
    const steps = {
      answer: () => say(name + PADDING, { reasoning: 'That will do.' }),
      read: () => callTools([read, call('list', {})], more),
      effect: () => callTools([effect('a')], more),
      effects: () => callTools([effect('a'), read, effect('b')], more),
      write: () => callTools([call('write', { path: `${name}.txt`, content: 'new' })], more),
      delegate: () => callTools([call('agent', { task: `Help with ${name}.` })], more),
      overloaded: () => fail(503, { error: { message: 'Overloaded.' } }, { 'retry-after-ms': '20' }),
    };
    const weights = {
      answer: 14,
      read: 3,
      effect: 3,
      effects: 1,
      write: 1,
      delegate: Number(mayDelegate),
      overloaded: 1,
    };
    return steps[dice.weighted(weights)]();
  }

  function review({ afterTools }: ModelRequest, name: string): Step {
    if (!afterTools) return callTools([call('read', { path: 'notes/a.md' })], { text: name });
    if (dice.below(2)) return answer({ verdict: 'GREEN' }, { reasoning: name });
    return answer({ verdict: 'RED', findings: [finding('notes/a.md')] }, { reasoning: name });
  }

  return (request: ModelRequest): Step => {
    const name = witness.requested(request.raw);
    setImmediate(() => witness.emit('replied'));
    if (request.raw.includes(REVIEW_INSTRUCTION)) return review(request, name);
    return request.notes.at(-1)?.topic === 'compaction' ? say(`In short: ${name}`) : work(request, name);
  };
}
