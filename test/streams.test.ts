import type { ServerResponse } from 'node:http';
import { setTimeout as delay, setImmediate as nextTick } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { callTool, fakeModel, onEveryWire, type Reply, say, toEvent, wireNames } from './support/fake-model.ts';
import { eventually, startSpool } from './support/spool.ts';

type Deliver = NonNullable<Reply['deliver']>;

const ANSWER = 'Naïve 😀 answer, in\nseveral "pieces".';
const PINGS = `: keep-alive\n\n${['ping', 'heartbeat'].map((type) => toEvent({ type })).join('')}data: {"choices":[]}\n\n`;
const eventsIn = (stream: string) => stream.split(/(?<=\n\n)/);

/** Sends the stream up to its first piece of text, and then `more` for as long as anyone listens. */
const stuckOn =
  (more: (firstPiece: string) => string, pause: () => Promise<unknown>): Deliver =>
  async (response, stream) => {
    const all = eventsIn(stream);
    const first = all.findIndex((event) => event.includes('Naïve'));
    response.write(all.slice(0, first + 1).join(''));
    for (const text = more(all[first] ?? ''); !response.destroyed; await pause()) response.write(text);
  };

const pinging = stuckOn(
  () => PINGS,
  () => delay(10),
);

async function drip(response: ServerResponse, bytes: Buffer, sizes: number[]): Promise<void> {
  for (let at = 0, n = 0; at < bytes.length; await nextTick()) {
    const end = at + (sizes[n++ % sizes.length] ?? 1);
    response.write(bytes.subarray(at, end));
    at = end;
  }
  response.end();
}

test('pings alone hold off neither the idle timer nor a cancel, and a slow reply is not cut', async () => {
  const long = ANSWER.repeat(3);
  const slowly: Deliver = async (response, stream) => {
    for (const event of eventsIn(stream)) await delay(40, response.write(event));
    response.end();
  };
  const [asked, hungUp] = [new Set<string>(), new Set<string>()];
  const model = await fakeModel(({ wire, lastUserText }) => {
    const isRetry = asked.has(wire + lastUserText);
    asked.add(wire + lastUserText);
    const noteEnd = () => hungUp.add(wire + lastUserText);
    return say(long, {
      deliver: isRetry ? slowly : (response, stream) => pinging(response.on('close', noteEnd), stream),
    });
  });
  const spool = await startSpool({ config: onEveryWire(model, { idle_timeout: '500ms' }) });
  const sessions = await Promise.all(wireNames.map((wire) => spool.createSession({ model: `${wire}/m` })));

  for (const run of await Promise.all(sessions.map((session) => spool.ask(session, 'Hi')))) {
    expect(run.answer).toBe(long);
    expect(await spool.eventsOfType({ id: run.sessionId }, 'waiting')).toMatchObject([
      { message: expect.stringContaining('nothing new for 0.5 s') },
    ]);
  }

  spool.configure(onEveryWire(model));
  const runs = await Promise.all(sessions.map((session) => spool.send(session, 'Again')));
  await model.received(9);
  for (const { id } of runs)
    expect(await spool.api(`POST /v1/runs/${id}/cancel`)).toMatchObject({ status: 'cancelled' });
  await eventually(() => expect(hungUp.size).toBe(6));
});

describe.each(wireNames)('on %s', (wire) => {
  test('a reply that repeats itself without end is cut off, and little of it is kept', async () => {
    const endless = stuckOn((piece) => piece.replace('Naïve', 'again '.repeat(10_000)), nextTick);
    const model = await fakeModel([say(ANSWER, { deliver: endless }), say('Sorry.')]);
    const spool = await startSpool({ model, wire });
    const session = await spool.createSession();

    expect((await spool.ask(session, 'Hi')).error?.code).toBe('output_limit');
    expect((await spool.ask(session, 'Stop that')).answer).toBe('Sorry.');
    expect(model.last.raw.length).toBeLessThan(50_000);
  });

  test('a stream that is cut, dripped, repeated or spoilt at any byte gives the whole reply or none', async () => {
    const model = await fakeModel([]);
    const spool = await startSpool({ model, wire, provider: { max_retries: 0 }, files: { 'a.txt': 'alpha' } });
    const seen = new Set<string>();
    const faults = fc.record({
      fault: fc.constantFrom('cut', 'reset', 'drip', 'crlf', 'repeat', 'garbage'),
      share: fc.nat(1000),
      sizes: fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 2 }),
      noise: fc.uint8Array({ minLength: 1 }),
    });

    for (const { fault, share, sizes, noise } of fc.sample(faults, { seed: 7, numRuns: 60, unbiased: true })) {
      const deliver: Deliver = (response, stream) => {
        const bytes = Buffer.from(stream);
        const at = Math.floor((bytes.length * share) / 1000);
        const [head, tail] = [bytes.subarray(0, at), bytes.subarray(at)];
        if (fault === 'cut') response.end(head);
        if (fault === 'reset') response.write(head, () => response.destroy());
        if (fault === 'drip') drip(response, bytes, sizes);
        if (fault === 'crlf') drip(response, Buffer.from(`\ufeff${stream.replaceAll('\n', '\r\n')}`), sizes);
        if (fault === 'repeat') response.end(Buffer.concat([bytes, tail, bytes]));
        // No reader can tell letters that are slipped into a string, so this starts with a byte that JSON forbids.
        if (fault === 'garbage') response.end(Buffer.concat([head, Buffer.of(0), noise, tail]));
      };
      const session = await spool.createSession();
      model.next(
        callTool('read', { path: 'a.txt' }, { text: ANSWER, reasoning: 'Let me see.', deliver }),
        say('Done.'),
      );

      const { error } = await spool.ask(session, 'Hi');
      const where = `${fault} at ${share}`;
      seen.add(error?.code ?? 'whole');
      expect(await spool.eventsOfType(session, 'reply'), where).toMatchObject(
        error ? [] : [{ text: ANSWER, reasoning: 'Let me see.', calls: [{ arguments: '{"path":"a.txt"}' }] }, {}],
      );
      if (!error) continue;
      expect(['cut', 'reset', 'garbage'], where).toContain(fault);
      expect((await spool.ask(session, 'Again')).answer, where).toBe('Done.');
    }
    expect([...seen].sort()).toEqual(['provider_unavailable', 'whole']);
  });
});

test('an item that is sent twice counts once', async () => {
  const twice: Deliver = (response, stream) =>
    response.end(eventsIn(stream).reduce((all, event) => all + event.repeat(event.includes('item.done') ? 2 : 1), ''));
  const model = await fakeModel([callTool('list', {}, { text: 'Once.', reasoning: 'So.', deliver: twice }), say('ok')]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();

  expect((await spool.ask(session, 'Hi')).answer).toBe('ok');
  expect((await spool.eventsOfType(session, 'reply'))[0]).toMatchObject({ text: 'Once.', calls: [{ name: 'list' }] });
});

test('a byte order mark does not cost the first event, and a stream left open after its end is not waited for', async () => {
  const chunk = { choices: [{ delta: { content: 'Whole.' }, finish_reason: 'stop' }] };
  const deliver: Deliver = (response) => response.write(`\ufeff${toEvent(chunk)}${toEvent('[DONE]')}`);
  const spool = await startSpool({ model: await fakeModel([say('', { deliver })]), wire: 'chat' });

  expect((await spool.ask(await spool.createSession(), 'Hi')).answer).toBe('Whole.');
});

test("no request is made with Node's fetch, which gives up on a first byte after five minutes", async () => {
  const model = await fakeModel(() => say('ok'));
  const env = { NODE_OPTIONS: '--import=data:text/javascript,delete%20globalThis.fetch' };
  const spool = await startSpool({ config: onEveryWire(model), env });

  for (const wire of wireNames) {
    expect(await spool.cli(['run', 'Hi', '--model', `${wire}/m`])).toMatchObject({ code: 0, stdout: 'ok\n' });
  }
});
