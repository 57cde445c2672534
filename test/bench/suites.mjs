import { peers } from './drivers/index.mjs';
import { atLeast, atMost } from './lib/report.mjs';
import * as behaviour from './workloads/behaviour.mjs';
import { changes10k, changes500, compaction } from './workloads/changes.mjs';
import { cli, interfaces } from './workloads/clients.mjs';
import { tenfold } from './workloads/limits.mjs';
import { idle, output } from './workloads/load.mjs';
import { page } from './workloads/page.mjs';
import { scale } from './workloads/scale.mjs';
import { cache, rereview } from './workloads/tokens.mjs';
import { deltas, long, many, start, tools } from './workloads/turns.mjs';
import { reviews, tree10k, tree100k } from './workloads/verify.mjs';

const THROUGHPUT = '50 sessions × 10 turns, turns a second';
const START = 'Start to first answer, ms';
const TURN_TIMES = ['A turn at 500 turns, ms', 'A turn at 100 turns, ms', 'A tool step, ms', '20,000 deltas, ms'];
const OTHER_WIRES = ['spool-messages', 'spool-chat'];

const ifInstalled = (...names) => (process.env.PEERS_DIR ? names : []);

function compareWithPeers(figure) {
  const everyPeer = Object.keys(peers);
  const notNative = everyPeer.filter((name) => !name.startsWith('codex'));
  const figures = (row, among = everyPeer) => among.map((name) => figure(row, name)).filter(Number.isFinite);
  const share = (row, factor, target, among) => [
    row,
    atMost(figure(row), factor * Math.min(...figures(row, among)), target),
  ];
  return [
    share('A turn at 500 turns, ms', 1 / 3, '≤ 1/3 of best'),
    share('A turn at 100 turns, ms', 1 / 2, '≤ 1/2 of best'),
    share('A tool step, ms', 1 / 2, '≤ 1/2 of best'),
    [THROUGHPUT, atLeast(figure(THROUGHPUT), 8 * Math.max(...figures(THROUGHPUT)), '≥ 8 × best')],
    share('50 sessions, peak memory, MiB', 1 / 2, '≤ 1/2 of best'),
    share('Idle memory, MiB', 2 / 3, '≤ 2/3 of best'),
    share('20,000 deltas, ms', 1 / 10, '≤ 1/10 of best'),
    share('Restart, resume 500 turns, answer, ms', 1, '≤ best'),
    share(START, 2, '≤ 2 × Codex', ['codex']),
    share(START, 1 / 3, '≤ 1/3 of the others', notNative),
    ['Disk ÷ text', atMost(figure('Disk ÷ text'), 2, '≤ 2')],
  ];
}

function compareWires(figure) {
  const target = 'within 20% of Responses';
  return OTHER_WIRES.flatMap((driver) => [
    ...TURN_TIMES.map((row) => [`${driver}: ${row}`, atMost(figure(row, driver), 1.2 * figure(row), target)]),
    [`${driver}: ${THROUGHPUT}`, atLeast(figure(THROUGHPUT, driver), 0.8 * figure(THROUGHPUT), target)],
  ]);
}

/** Each suite runs its workloads on each of its drivers. `compare` holds the targets that set drivers side by side. */
export const suites = {
  peers: {
    title: 'Beside the peers',
    drivers: ['spool', ...ifInstalled('pi', 'codex', 'opencode-v2-lean')],
    workloads: { start, tools, deltas, many, long },
    compare: compareWithPeers,
  },
  wires: {
    title: 'On each wire',
    drivers: ['spool', ...OTHER_WIRES],
    workloads: { tools, deltas, many, long },
    compare: compareWires,
  },
  product: {
    title: 'Across the product',
    drivers: ['spool'],
    workloads: { cli, interfaces, page, tree10k, tree100k, reviews, scale, output, idle, cache, rereview },
  },
  changes: { title: 'Changing code', drivers: ['spool'], workloads: { changes500, changes10k, compaction } },
  limits: { title: 'At ten times the usual size', drivers: ['spool'], workloads: { tenfold } },
  behaviour: {
    title: 'Behaviour',
    drivers: ['spool', ...ifInstalled('pi', 'codex-queue', 'opencode-v2-lean')],
    workloads: { ...behaviour },
  },
};
