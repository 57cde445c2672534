import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { sourceLines } from '../lib/corpus.mjs';
import { put } from '../lib/files.mjs';
import { probing } from '../lib/probe.mjs';
import { readProc, rssMib } from '../lib/processes.mjs';
import { atMost } from '../lib/report.mjs';
import { range } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { warmSession } from './sessions.mjs';

export async function output(spool, box) {
  put(join(box.root, 'log.txt'), ''.padEnd(50e6, sourceLines().join('')));
  await box.script({ tool: { name: 'shell', arguments: { command: 'cat ../log.txt # {n}' } } });
  const id = await warmSession(spool, 'output');
  const rows = await probing(spool, 'a 50 MB tool output', () => spool.send(id, question('output', 0, { calls: 3 })));
  assert.deepEqual((await spool.api(`/v1/sessions/${id}/summary`)).toolCalls, { shell: { calls: 3, failed: 0 } });
  return rows;
}

/** How often the daemon's main thread has gone to sleep. A timer adds one each time that it fires. */
const wakeUps = ([pid]) => Number(readProc(`${pid}/status`).match(/^voluntary_ctxt_switches:\s+(\d+)/m)[1]);

export async function idle(spool, box) {
  await warmSession(spool, 'warm');
  await sleep(5000);
  const before = rssMib(spool.pids());
  await Promise.all(
    range(50).map(async (n) => {
      const { id } = await spool.api('/v1/sessions', { workspace: box.work });
      for (const turn of range(10)) await spool.send(id, question(`m${n}`, turn, { calls: 1 }));
      await spool.send(id, question(`m${n}`, 'long', { deltas: 2000 }));
    }),
  );
  const loaded = rssMib(spool.pids());
  // V8 gives memory back in a few collections, some seconds apart, once a program has gone quiet.
  await sleep(30_000);
  const woken = wakeUps(spool.pids());
  await sleep(10_000);
  return {
    'Memory before a load, MiB': before,
    'Memory at its end, MiB': loaded,
    'Memory 40 s later, MiB': atMost(rssMib(spool.pids()), 1.25 * before, 'near idle: ≤ 1.25 × before'),
    'Wake-ups in 10 s, idle with one stream open': atMost(wakeUps(spool.pids()) - woken, 2, "a heartbeat's"),
  };
}
