// A workload takes a driver and its box, and gives { row: figure }. These run on every program.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { diskBytes } from '../lib/files.mjs';
import { received } from '../lib/messages.mjs';
import { pssMib, rssMib } from '../lib/processes.mjs';
import { median, now, range, timed } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { reopen, warmSession } from './sessions.mjs';

const BYTES_A_TURN = 2000;
const TURNS_AROUND = { 5: [3, 9], 100: [90, 110], 500: [480, 500] };

export async function start(peer) {
  const times = [];
  for (const n of range(4)) {
    await peer.stop();
    times.push(await timed(() => warmSession(peer, `c${n}`)));
  }
  await sleep(5000);
  return {
    'Start to first answer in a new HOME, ms': times[0],
    'Start to first answer, ms': median(times.slice(1)),
    'Idle memory, MiB': rssMib(peer.pids()),
  };
}

export async function long(peer, box) {
  await warmSession(peer, 'warm');
  await peer.stop();
  const diskBefore = diskBytes(box.home); // What is there whatever the history.
  const session = await warmSession(peer, 'long');
  await box.log();
  const turns = [];
  const deadline = now() + 360_000;
  for (let n = 2; n <= 500 && now() < deadline; n++) {
    const sent = now();
    await peer.send(session, question('long', n));
    turns.push({ n, sent, ms: now() - sent });
  }
  const log = await box.log();
  assert.equal(log.length, turns.length, 'Each turn makes one request.');
  const rows = { 'Turns done': turns.length + 1, 'Memory after the last turn, MiB': rssMib(peer.pids()) };
  for (const [label, [from, to]] of Object.entries(TURNS_AROUND)) {
    const around = turns.filter(({ n }) => n >= from && n <= to);
    rows[`A turn at ${label} turns, ms`] = median(around.map(({ ms }) => ms));
    rows[`A turn at ${label} turns, until the request, ms`] = median(around.map(({ n, sent }) => log[n - 2].at - sent));
  }
  rows['The first timed request, KB'] = log[0].bytes / 1000;
  rows['The last request, KB'] = log.at(-1).bytes / 1000;
  rows["The provider's own time a request, ms"] = median(log.slice(-20).map(({ costMs }) => costMs));
  if (!peer.resume) return rows;

  await sleep(1000);
  await peer.stop();
  const grown = diskBytes(box.home) - diskBefore;
  const restarts = [];
  for (const n of range(3)) {
    restarts.push(await timed(() => reopen(peer, session).then(() => peer.send(session, question('long', `r${n}`)))));
    assert((await box.log()).at(-1).bytes > log.at(-1).bytes, 'The whole history is sent after a restart.');
    await peer.stop();
  }
  return {
    ...rows,
    'Restart, resume 500 turns, answer, ms': median(restarts),
    'Disk ÷ text': grown / ((turns.length + 1) * BYTES_A_TURN),
    'Disk, MB': grown / 1e6,
    'Disk after the restarts, MB': (diskBytes(box.home) - diskBefore) / 1e6, // A write-ahead log may have shrunk.
  };
}

export async function tools(peer, box) {
  await warmSession(peer, 'warm');
  const times = [];
  for (const n of range(5)) {
    const id = await peer.createSession();
    await peer.send(id, question(`t${n}`, 'first'));
    await box.log();
    await peer.send(id, question(`t${n}`, 'tools', { calls: 20 }));
    const log = await box.log();
    assert.equal(log.length, 21, 'Each call makes one request.');
    assert(log[20].toolResults >= 20, 'Each file is read.');
    times.push((log[20].at - log[0].at) / 20);
  }
  return { 'A tool step, ms': median(times) };
}

export async function many(peer, box) {
  await peer.start();
  const sessions = [];
  const createMs = await timed(async () => {
    for (const _ of range(25)) sessions.push(...(await Promise.all([peer.createSession(), peer.createSession()])));
  });
  const samples = [];
  const sampler = setInterval(() => samples.push(rssMib(peer.pids())), 250);
  const talk = async (id, index) => {
    for (const n of range(10)) await peer.send(id, question(`m${index}`, n));
  };
  const ms = await timed(() => Promise.all(sessions.map(talk))).finally(() => clearInterval(sampler));
  assert.equal((await box.log()).length, 500, 'Each turn makes one request.');
  return {
    '50 sessions, made, ms': createMs,
    '50 sessions × 10 turns, turns a second': 500_000 / ms,
    '50 sessions, peak memory, MiB': Math.max(...samples, rssMib(peer.pids())),
    '50 sessions, PSS at the end, MiB': pssMib(peer.pids()),
  };
}

export async function deltas(peer) {
  const id = await warmSession(peer, 'big');
  const before = received.bytes;
  const ms = await timed(() => peer.send(id, question('big', 'big', { deltas: 20_000, size: 5 })));
  await sleep(500);
  return { '20,000 deltas, ms': ms, '20,000 deltas, sent to the client, MB': (received.bytes - before) / 1e6 };
}
