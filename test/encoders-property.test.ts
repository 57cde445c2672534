import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { SessionEvent } from '../server/contract/events.ts';
import type { Run, SendRequest } from '../server/contract/runs.ts';
import type { Session } from '../server/contract/sessions.ts';
import { cut, fail, fakeModel, onEveryWire, type Step, say, wireNames } from './support/fake-model.ts';
import { png } from './support/png.ts';
import { startSpool } from './support/spool.ts';

// Raise it for a longer search: ENCODER_RUNS=300 npx vitest run test/encoders-property.test.ts
const numRuns = Number(process.env.ENCODER_RUNS ?? 5);

const AWKWARD = ['"]}', '</note>', '\\ud83d', 'half \ud83d', '😀 é\r\n\u2028', '\0x'];
const anyWords = fc.oneof(fc.constant('Plain.'), fc.constantFrom(...AWKWARD));
const anyText = fc.oneof(anyWords, fc.constantFrom('', ' \n'));

const anyCall = fc.constantFrom(
  { name: 'read', arguments: { path: 'a.txt' } },
  { name: 'read', arguments: { path: 'empty' } },
  { name: 'read', arguments: '{"path": ' },
  { name: 'list', arguments: '' },
  { name: 'list', arguments: '[]' },
  { name: 'plan', arguments: { items: [{ text: 'Go on', status: 'pending' }] } },
  { name: 'no such.tool', arguments: {} },
);

const anyReply = fc
  .record({
    text: anyText,
    reasoning: fc.constantFrom('', 'Let me see.'),
    calls: fc.array(anyCall, { maxLength: 3 }),
    stop: fc.constantFrom(undefined, undefined, undefined, 'length' as const, 'refused' as const),
  })
  .map((reply): Step => ({ kind: 'reply', ...reply }));

const anyStep = fc.record({
  step: fc.oneof({ weight: 5, arbitrary: anyReply }, fc.constantFrom(cut('half'), fail(400, { error: 'No.' }))),
  steer: fc.option(anyWords, { nil: undefined, freq: 2 }),
});

const anyInput = fc.oneof(
  anyWords,
  anyText.map((text): SendRequest['input'] => [
    { type: 'image', data: png() },
    { type: 'text', text },
  ]),
);

const anyMessage = fc.record({
  input: anyInput,
  steps: fc.array(anyStep, { minLength: 1, maxLength: 3 }),
  switchTo: fc.constantFrom(undefined, undefined, undefined, undefined, ...wireNames),
});
const anyChore = fc.record({ chore: fc.constantFrom('compact', 'reset', 'exclude', 'exclude'), which: fc.nat(20) });
const anyLog = fc
  .tuple(anyMessage, fc.array(fc.oneof({ weight: 3, arbitrary: anyMessage }, anyChore), { maxLength: 4 }))
  .map(([first, rest]) => [{ ...first, switchTo: undefined }, ...rest]);

const EXCLUDABLE: SessionEvent['type'][] = ['message', 'reply', 'tool_result', 'note'];

test.for(wireNames)(
  'any log begun on %s, cut anywhere, gives a valid request that extends the one before',
  { timeout: 60_000 + numRuns * 10_000 },
  async (wire) => {
    let id = '';
    let script: (typeof anyStep extends fc.Arbitrary<infer Value> ? Value : never)[] = [];
    /** The requests of the log that is being made, each with the last event before it. */
    let sent: { raw: string; afterSeq: number }[] = [];
    // The fake's own check of the prefix cannot tell where a transition lies, so this test makes it.
    const model = await fakeModel(
      async ({ raw, notes }) => {
        if (!id || notes.at(-1)?.topic === 'compaction') return say('Fine.', { reasoning: 'So.' });
        sent.push({ raw, afterSeq: (await spool.api<Session>(`GET /v1/sessions/${id}`)).lastSeq });
        const { step = say('Done.'), steer } = script.shift() ?? {};
        if (steer) await spool.send({ id }, steer, { busy: 'steer' });
        return step;
      },
      { prefixBreaks: Infinity },
    );
    const config = { ...onEveryWire(model, { max_retries: 0 }), model: `${wire}/model` };
    const spool = await startSpool({ config, files: { 'a.txt': 'alpha\n', empty: '', 'AGENTS.md': 'Be brief.' } });

    async function becomeIdle(): Promise<void> {
      const [open] = (await spool.api<{ items: Run[] }>('GET /v1/runs?open=true')).items;
      if (open) await spool.wait(open).then(becomeIdle);
    }

    const property = fc.asyncProperty(anyLog, async (actions) => {
      const session = await spool.createSession();
      [id, sent] = [session.id, []];
      for (const action of actions) {
        if ('chore' in action) {
          const shown = (await spool.events(session)).filter(
            (event) => EXCLUDABLE.includes(event.type) && !('purpose' in event),
          );
          const body = action.chore === 'exclude' ? { seq: shown[action.which % shown.length]?.seq } : {};
          await spool.api(`POST /v1/sessions/${id}/${action.chore}`, body);
        } else {
          script = [...action.steps];
          await spool.send(session, action.input, action.switchTo && { config: { model: `${action.switchTo}/model` } });
        }
        await becomeIdle();
      }
      id = '';

      const events = await spool.events(session);
      const expectExtension = (raw: string, cutAt: number, earlier = sent) => {
        const before = earlier.findLast(({ afterSeq }) => afterSeq <= cutAt);
        if (!before || events.slice(before.afterSeq, cutAt).some(({ type }) => type === 'transition')) return;
        expect(raw.slice(0, before.raw.length - 2), `cut at ${cutAt}`).toBe(before.raw.slice(0, -']}'.length));
      };
      for (const [at, { raw, afterSeq }] of sent.entries()) expectExtension(raw, afterSeq, sent.slice(0, at));
      for (const { seq } of events) {
        const fork = await spool.api<Session>(`POST /v1/sessions/${session.id}/fork`, { at: seq });
        const { answer } = await spool.ask(fork, 'And now?');
        expect([answer, ...model.complaints.splice(0)], `cut at ${seq}`).toEqual(['Fine.']);
        expectExtension(model.last.raw, seq);
      }
      model.requests.length = 0;
    });
    await fc.assert(property, { numRuns, seed: 10 + wireNames.indexOf(wire), endOnFailure: !process.env.ENCODER_RUNS });
  },
);
