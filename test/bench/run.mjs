// npm run bench -- [--only NAME,...] [--repeat N] [--json FILE] [--keep] [DRIVER...]
//
// NAME is a suite or a workload (suites.mjs), and DRIVER replaces a suite's own (drivers/index.mjs).
// It needs Linux, and for some rows the programs that LLAMA_SERVER and CHROMIUM name.
// To run the peers too, install them outside the project and export PEERS_DIR:
//   npm install --prefix "$PEERS_DIR" --ignore-scripts \
//     @mariozechner/pi-coding-agent@0.73.1 @openai/codex@0.177.4 opencode-linux-x64@1.19.5
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { drivers, peers } from './drivers/index.mjs';
import { openBox } from './lib/box.mjs';
import { put, syncMs } from './lib/files.mjs';
import { report } from './lib/report.mjs';
import { now, range, within } from './lib/time.mjs';
import { suites } from './suites.mjs';

const SEND_LIMIT_MS = 120_000;
const WORKLOAD_LIMIT_MS = 540_000;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string', default: 'peers,wires,product' },
    repeat: { type: 'string', default: '1' },
    json: { type: 'string' },
    keep: { type: 'boolean' },
  },
});

/** The suites to run, each with the workloads and drivers that were asked for. */
function choose(names) {
  const chosen = {};
  for (const name of names) {
    const home = name in suites ? name : Object.keys(suites).find((each) => name in suites[each].workloads);
    assert(home, `"${name}" is no suite or workload. test/bench/suites.mjs lists them.`);
    const suite = suites[home];
    chosen[home] ??= { ...suite, workloads: {}, ...(positionals.length > 0 && { drivers: positionals }) };
    Object.assign(chosen[home].workloads, name === home ? suite.workloads : { [name]: suite.workloads[name] });
  }
  return chosen;
}

/** The peers call home unless told not to. So they run in a network namespace that has only loopback. */
function isolate() {
  assert(process.env.PEERS_DIR, 'Set PEERS_DIR to the folder whose node_modules holds the peers.');
  if (Object.keys(networkInterfaces()).join() === 'lo') return;
  const command = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...process.argv];
  process.exit(spawnSync('unshare', [process.getuid() ? '-rn' : '-n', ...command], { stdio: 'inherit' }).status ?? 1);
}

async function describeMachine() {
  const box = await openBox('machine', {});
  const sync = await syncMs(join(box.root, 'synced')).finally(box.close);
  const processor = `${availableParallelism()} × ${cpus()[0].model}`;
  return `Node ${process.versions.node}; ${processor}; load ${loadavg()[0]}; a sync takes ${sync.toFixed(2)} ms.`;
}

async function measure(name, workload, driver) {
  const started = now();
  const box = await openBox(`${driver}-${name}`, options);
  const peer = drivers[driver](box);
  try {
    await box.script({ tool: peer.tool });
    const bounded = { ...peer, send: (id, text) => within(SEND_LIMIT_MS, 'A send', peer.send(id, text)) };
    return await within(WORKLOAD_LIMIT_MS, name, workload(bounded, box));
  } catch (error) {
    process.exitCode = 1;
    return { [`${name} FAILED`]: error.message.slice(0, 300).replaceAll('\n', ' ') };
  } finally {
    await peer.stop('SIGKILL');
    await box.close();
    console.error(`${name} on ${driver}: ${Math.round((now() - started) / 1000)} s`);
  }
}

const chosen = choose(options.only.split(','));
const driversInUse = Object.values(chosen).flatMap((suite) => suite.drivers);
for (const driver of driversInUse) assert(driver in drivers, `The drivers are ${Object.keys(drivers).join(', ')}.`);
if (driversInUse.some((driver) => driver in peers)) isolate();
console.log(await describeMachine());

const everything = {};
for (const [suiteName, suite] of Object.entries(chosen)) {
  const results = {};
  everything[suiteName] = results;
  for (const [name, workload] of Object.entries(suite.workloads)) {
    // The drivers take turns, so that noise falls on all alike.
    for (const driver of range(Number(options.repeat)).flatMap(() => suite.drivers)) {
      for (const [row, value] of Object.entries(await measure(name, workload, driver))) {
        results[row] = { ...results[row], [driver]: [...(results[row]?.[driver] ?? []), value] };
      }
      if (options.json) put(options.json, everything);
    }
  }
  report(suite, results);
}
process.exit();
