// A lookup of 1,000 keys among a million records, against the same among ten thousand.
// Run it with `.ci/postgres node test/bench/team-lookup.mjs`, after a build. It needs about 2 GB of disk.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { hash, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import pg from 'pg';

const SIZES = [10_000, 1_000_000];
const KEYS = 1000;
const WARM_UP = 20;
const ROUNDS = 100;
const TARGET = 2;

const program = join(import.meta.dirname, '../../dist/spool.js');
const serverUrl = process.env.TEST_POSTGRES_URL;
assert(serverUrl, 'Run it with `.ci/postgres node test/bench/team-lookup.mjs`.');

async function query(url, sql, values) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql, values).finally(() => client.end())).rows;
}

const findings = [
  {
    id: 'f3a91c07',
    priority: 'P2',
    path: 'src/retry.js',
    line: 12,
    title: 'The delay has no upper bound',
    detail: 'It doubles on each attempt, so the twentieth waits for days.',
  },
];
const record = JSON.stringify({
  ...{ id: '%1$s', key: '%2$s', kind: 'agent', verdict: 'GREEN', findings, result: { verdict: 'GREEN', findings } },
  usage: {
    inputTokens: 9000,
    outputTokens: 400,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    reasoningTokens: 200,
    costUsd: 0.02,
  },
  ...{
    reference: 'ada@laptop/1f2e3d4c/0123456789abcdef',
    incremental: false,
    createdAt: Date.now(),
    supersedes: [],
    publisher: 'ada',
  },
});

const replicas = [];
process.on('exit', () => {
  for (const replica of replicas) replica.kill();
});

/** A store of its own, whose keys are the hashes of 1 to `size`. */
async function storeOf(size) {
  await query(serverUrl, `CREATE DATABASE bench_${size}`);
  const url = serverUrl.replace(/postgres$/, `bench_${size}`);
  const env = { ...process.env, DATABASE_URL: url };
  const { token, id } = JSON.parse(
    execFileSync(process.execPath, [program, 'team', 'token', 'create', 'ada', '--json'], { env }),
  );
  await query(
    url,
    `INSERT INTO records (key, id, token_id, record)
     SELECT key, id, $1, format($2, id, key)::json FROM generate_series(1, $3) AS n,
       encode(sha256(n::text::bytea), 'hex') AS key, left(md5(n::text), 16) AS id`,
    [id, record, size],
  );
  await query(url, 'VACUUM ANALYZE');
  const replica = spawn(process.execPath, [program, 'team', 'serve', '--port', '0', '--json'], { env });
  replicas.push(replica);
  return { size, token, times: [], url: JSON.parse((await once(replica.stdout, 'data'))[0]).url };
}

/** From the request's first byte to the parsed answer. Each lookup draws new keys, and all of them are found. */
async function timeLookup({ size, url, token }) {
  const keys = new Set();
  while (keys.size < KEYS) keys.add(hash('sha256', String(randomInt(size) + 1)));
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const body = JSON.stringify({ keys: [...keys] });
  const start = performance.now();
  const { records } = await (await fetch(`${url}/v1/lookup`, { method: 'POST', headers, body })).json();
  const ms = performance.now() - start;
  assert.equal(records.length, KEYS);
  return ms;
}

const stores = [];
for (const size of SIZES) stores.push(await storeOf(size));
await query(serverUrl, 'CHECKPOINT');
for (let round = -WARM_UP; round < ROUNDS; round++) {
  for (const store of round % 2 ? stores : stores.toReversed()) {
    const ms = await timeLookup(store);
    if (round >= 0) store.times.push(ms);
  }
}

const quantile = ({ times }, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];
console.log((await query(serverUrl, 'SELECT version()'))[0].version);
for (const store of stores) {
  console.log(
    `${store.size} records: median ${quantile(store, 0.5).toFixed(1)} ms, p95 ${quantile(store, 0.95).toFixed(1)} ms`,
  );
}
const ratio = quantile(stores[1], 0.5) / quantile(stores[0], 0.5);
console.log(`Ratio of medians: ${ratio.toFixed(2)} (target: at most ${TARGET})`);
process.exit(ratio <= TARGET ? 0 : 1);
