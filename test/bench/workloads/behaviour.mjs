// What a program does with sends that come together, a crash and an edit. Its driver must keep sessions.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { put } from '../lib/files.mjs';
import { end, launch, tree } from '../lib/processes.mjs';
import { range } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { reopen, warmSession } from './sessions.mjs';

const ids = (records) => records.map(({ id }) => id).join(' ') || 'none';

const outcome = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.message.slice(0, 160),
  );

/** The provider's records, until none has come for `quietMs`. */
async function drain(box, quietMs) {
  const records = [];
  for (const _ of range(30)) {
    await sleep(quietMs);
    const fresh = await box.log();
    if (fresh.length === 0) break;
    records.push(...fresh);
  }
  return records;
}

export async function burst(peer, box) {
  const id = await warmSession(peer, 'check');
  await sleep(500);
  await box.log();
  const acks = await Promise.all(range(10).map((n) => outcome(peer.submit(id, question('check', n, { gapMs: 4 })))));
  const requests = await drain(box, 3000);
  await peer.send(id, question('check', 'probe'));
  const [probe] = await box.log();
  return {
    '10 sends at once: acknowledged': acks.filter((ack) => ack === 'ok').length,
    '10 sends at once: refusals': [...new Set(acks.filter((ack) => ack !== 'ok'))].join('; ') || 'none',
    '10 sends at once: requests, by last question': ids(requests),
    '10 sends at once: history afterwards': probe.history.slice(2, -1).join(' '),
  };
}

export async function crash(peer, box) {
  const id = await warmSession(peer, 'check');
  await sleep(500);
  await peer.submit(id, question('check', 'cut', { deltas: 200, gapMs: 25 }));
  await sleep(1500);
  const acks = [];
  for (const n of range(3)) acks.push(await outcome(peer.submit(id, question('check', `w${n}`))));
  await sleep(500);
  await peer.stop('SIGKILL');
  const before = await box.log();
  await peer.start();
  const onStart = await drain(box, 12_000);
  await peer.resume(id);
  const onResume = await drain(box, 12_000);
  const stored = JSON.stringify(await peer.stored(id));
  const kept = ['cut', 'w0', 'w1', 'w2'].filter((name) => stored.includes(`@@q:check:${name}:`));
  const usable = await outcome(peer.send(id, question('check', 'probe')));
  const after = await drain(box, 3000);
  return {
    'kill -9: waiting sends acknowledged': acks.join(' '),
    'kill -9: requests before it': ids(before),
    'kill -9: requests after the restart alone': ids(onStart),
    'kill -9: requests after opening the session': ids(onResume),
    'kill -9: sends still stored': kept.join(' ') || 'none',
    'kill -9: the cut answer is stored': stored.includes('@@a:cut@@'),
    'kill -9: a new send': usable,
    'kill -9: requests after the new send': ids(after),
    'kill -9: history afterwards': after.at(-1)?.history.join(' '),
  };
}

export async function crashFirst(peer) {
  await peer.start();
  const id = await peer.createSession();
  await peer.submit(id, question('check', 'cut', { deltas: 400, gapMs: 25 }));
  await sleep(5000);
  await peer.stop('SIGKILL');
  const reopened = await outcome(reopen(peer, id));
  const isKept = reopened === 'ok' && JSON.stringify(await peer.stored(id)).includes('@@q:check:cut:');
  return { 'kill -9 in the first turn: reopens': reopened, 'kill -9 in the first turn: the send is kept': isKept };
}

export async function prefix(peer, box) {
  async function verdict() {
    const log = (await box.log()).filter((record) => 'prefix' in record);
    const broken = log.filter((record) => !record.prefix);
    const firstBreak = broken.length > 0 ? ` ${JSON.stringify(broken[0].diff)}` : '';
    return `${log.length - broken.length}/${log.length} stable${firstBreak}; sees ${log.at(-1).agentsMd}`;
  }
  const id = await warmSession(peer, 'check');
  for (const n of range(10)) await peer.send(id, question('check', n, { calls: n === 4 ? 3 : 0 }));
  const rows = { 'Prefix across turns': await verdict() };
  for (const [rule, change] of Object.entries({ old: 'a restart', new: 'an AGENTS.md edit' })) {
    await sleep(500);
    await peer.stop();
    put(join(box.work, 'AGENTS.md'), `Follow RULE-${rule}.\n`);
    await reopen(peer, id);
    await peer.send(id, question('check', rule));
    rows[`Prefix across ${change}`] = await verdict();
  }
  return rows;
}

/** Needs strace. An acknowledgement counts from when the client sees it, which can only flatter the program. */
export async function fsync(peer, box) {
  const id = await warmSession(peer, 'sync');
  await sleep(2000);
  const file = join(box.root, 'strace.log');
  const calls = 'trace=fsync,fdatasync,sync_file_range,write,writev,pwrite64,pwritev,sendto';
  const pids = tree(peer.pids()).map((pid) => `-p${pid}`);
  const tracer = launch(box, 'strace', ['-fqy', '-ttt', '-s9000', '-e', calls, '-o', file, ...pids]);
  const clock = () => (performance.timeOrigin + performance.now()) / 1000;
  const sends = [];
  await sleep(1000);
  for (const n of range(10)) {
    const sent = clock();
    await peer.submit(id, question('sync', n));
    sends.push({ n, sent, acked: clock() });
    await sleep(1000);
  }
  await end(tracer);

  const events = readFileSync(file, 'latin1')
    .split('\n')
    .flatMap((line) => {
      const [, at, call, path] = line.match(/^(?:\d+ +)?([\d.]+) (\w+)\(\d+<([^>]*)>/) ?? [];
      const isState = path?.startsWith(box.home) && !/log[^/]*$/.test(path);
      return isState ? [{ at: Number(at), isSync: call.includes('sync'), path, line }] : [];
    });
  const verdicts = sends.map(({ n, sent, acked }) => {
    const early = events.filter(({ at }) => at >= sent && at <= acked);
    const writes = early.filter(({ line }) => line.includes(`@@q:sync:${n}:`));
    const isSynced = (write) => early.some(({ isSync, path, at }) => isSync && path === write.path && at > write.at);
    return { written: writes.length > 0, synced: writes.some(isSynced) };
  });
  const syncs = events.filter(({ isSync }) => isSync);
  return {
    'Of 10 sends, written before the acknowledgement': verdicts.filter(({ written }) => written).length,
    'Of 10 sends, synced before the acknowledgement': verdicts.filter(({ synced }) => synced).length,
    'Syncs in 10 turns': `${syncs.length} ${[...new Set(syncs.map(({ path }) => basename(path)))].join(' ')}`,
  };
}
