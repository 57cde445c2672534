import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, get } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { Run } from '../server/contract/runs.ts';
import { responses } from './support/fake/responses.ts';
import { toEvent } from './support/fake-model.ts';
import { eventually, startSpool, type TestSpool } from './support/spool.ts';
import { Dice } from './support/torture/dice.ts';

// Off by default, and for Linux: SOAK_RUNS=100000 npx vitest run test/soak.test.ts
const runs = Number(process.env.SOAK_RUNS ?? 0);
const SESSIONS = Math.ceil(runs / 100);
const SENDERS = 32;
const LISTENERS = 50;
const SAMPLES = 20;
const MiB = 2 ** 20;

const CALLS = { read: '{"path":"a.txt"}', shell: '{"command":"true"}' };

/** The strict fake keeps every request, which would be gigabytes here. This one makes the call that a message names. */
async function forgetfulModel(): Promise<{ url: string }> {
  let replies = 0;
  const usage = { inputTokens: 100, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0, reasoningTokens: 0 };
  const server = createServer(async (request, response) => {
    const name = /"(read|shell)"\}\]\}\]\}$/.exec((await text(request)).slice(-20))?.[1] as keyof typeof CALLS;
    const id = `r${replies++}`;
    const calls = name ? [{ id: `call_${id}`, name, arguments: CALLS[name] }] : [];
    const events = responses.stream({ id, text: `Reply ${id}.`, reasoning: '', calls, usage, stop: undefined }, {});
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.flat().map(toEvent).join(''));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1` };
}

function measure({ daemon: { pid }, home }: TestSpool) {
  const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const sizeOf = (name: string) => Number((statSync(join(home, name)).size / MiB).toFixed(1));
  return {
    memoryMiB: Math.round(Number(/VmRSS:\s*(\d+)/.exec(read('status'))?.[1]) / 1024),
    descriptors: readdirSync(`/proc/${pid}/fd`).length,
    children: read(`task/${pid}/children`).match(/\d+/g)?.length ?? 0,
    walMiB: sizeOf('spool.db-wal'),
    storeMiB: sizeOf('spool.db'),
  };
}

test.runIf(runs > 0)(
  'memory, descriptors, child processes and the WAL stay flat',
  { timeout: runs * 100 },
  async () => {
    const model = await forgetfulModel();
    const spool = await startSpool({ model, files: { 'a.txt': 'alpha\n' }, config: { permissions: 'full-access' } });
    const dice = new Dice('soak');
    const sessions: string[] = [];
    while (sessions.length < SESSIONS) sessions.push((await spool.createSession()).id);
    const { url, token } = spool.daemon;
    const atRest = measure(spool);

    const listeners: { destroy(): void }[] = [];
    function replaceListener(): void {
      const path = dice.below(10) ? `/v1/sessions/${dice.pick(sessions)}/events` : '/v1/events';
      const headers = { authorization: `Bearer ${token}`, accept: 'text/event-stream' };
      const reads = dice.below(4) > 0;
      const request = get(url + path, { headers }, (response) => reads && response.resume());
      if (listeners.push(request.on('error', () => {})) > LISTENERS) listeners.shift()?.destroy();
    }

    const startedAt = performance.now();
    const samples: ReturnType<typeof measure>[] = [];
    const report = (when: string, sample: object) =>
      console.log(when, `${Math.round((performance.now() - startedAt) / 1000)} s`, JSON.stringify(sample));
    let sent = 0;
    async function sendUntilDone(): Promise<void> {
      while (sent < runs) {
        const number = ++sent;
        if (number % 10 === 0) replaceListener();
        const input = number % 200 === 0 ? 'shell' : dice.weighted({ talk: 9, read: 1 });
        const route = `POST /v1/sessions/${dice.pick(sessions)}/runs?wait=true`;
        expect((await spool.api<Run>(route, { input, env: spool.env })).status).toBe('done');
        if (number % Math.floor(runs / SAMPLES) > 0) continue;
        samples.push(measure(spool));
        report(`${number} runs`, samples.at(-1) ?? {});
      }
    }
    await Promise.all(Array.from({ length: SENDERS }, sendUntilDone));

    // The first quarter fills the caches.
    const mostInQuarter = (quarter: number, name: keyof typeof atRest) =>
      Math.max(...samples.slice(((quarter - 1) * SAMPLES) / 4, (quarter * SAMPLES) / 4).map((sample) => sample[name]));
    expect(mostInQuarter(4, 'memoryMiB')).toBeLessThan(mostInQuarter(2, 'memoryMiB') * 1.25);
    expect(mostInQuarter(4, 'descriptors')).toBeLessThan(mostInQuarter(2, 'descriptors') + LISTENERS);
    expect(Math.max(...samples.map(({ walMiB }) => walMiB))).toBeLessThanOrEqual(8);

    for (const listener of listeners) listener.destroy();
    // Connections that are kept alive for the senders, and to the model, may remain.
    await eventually(() => expect(measure(spool).descriptors).toBeLessThan(atRest.descriptors + 2 * SENDERS + 16));
    await eventually(() => expect(measure(spool).children).toBe(0));
    report('at rest', { before: atRest, after: measure(spool) });
  },
);
