import { peers } from './drivers/index.mjs';
import * as behaviour from './workloads/behaviour.mjs';
import { deltas, long, many, start, tools } from './workloads/turns.mjs';

const ifInstalled = (...names) => (process.env.PEERS_DIR ? names : []);
const PEERS = Object.keys(peers);

const figuresOf = (figure, row, drivers) => drivers.map((driver) => figure(row, driver)).filter(Number.isFinite);

const shareOfBest = (row, numerator, denominator, among = PEERS, name = 'best') => ({
  row,
  target: denominator > 1 ? `≤ ${numerator}/${denominator} of ${name}` : `≤ ${numerator} × ${name}`,
  atMost: (figure) => (Math.min(...figuresOf(figure, row, among)) * numerator) / denominator,
});

const THROUGHPUT = '50 sessions × 10 turns, turns a second';
const START = 'Start to first answer, ms';
const OTHER_WIRES = ['spool-messages', 'spool-chat'];
const TURN_TIMES = ['A turn at 500 turns, ms', 'A turn at 100 turns, ms', 'A tool step, ms', '20,000 deltas, ms'];

/** Each suite runs its workloads on each of its drivers, and prints one table. */
export const suites = {
  peers: {
    title: 'Beside the peers',
    drivers: ['spool', ...ifInstalled('pi', 'codex', 'opencode-v2-lean')],
    workloads: { start, tools, deltas, many, long },
    targets: [
      shareOfBest('A turn at 500 turns, ms', 1, 3),
      shareOfBest('A turn at 100 turns, ms', 1, 2),
      shareOfBest('A tool step, ms', 1, 2),
      {
        row: THROUGHPUT,
        target: '≥ 8 × best',
        atLeast: (figure) => 8 * Math.max(...figuresOf(figure, THROUGHPUT, PEERS)),
      },
      shareOfBest('50 sessions, peak memory, MiB', 1, 2),
      shareOfBest('Idle memory, MiB', 2, 3),
      shareOfBest('20,000 deltas, ms', 1, 10),
      shareOfBest('Restart, resume 500 turns, answer, ms', 1, 1),
      shareOfBest(START, 2, 1, ['codex'], 'Codex'),
      shareOfBest(
        START,
        1,
        3,
        PEERS.filter((name) => !name.startsWith('codex')),
        'the others',
      ),
      { row: 'Disk ÷ text', target: '≤ 2', atMost: () => 2 },
    ],
  },

  wires: {
    title: 'On each wire',
    drivers: ['spool', ...OTHER_WIRES],
    workloads: { tools, deltas, many, long },
    targets: OTHER_WIRES.flatMap((driver) => {
      const target = 'within 20% of Responses';
      return [
        ...TURN_TIMES.map((row) => ({ row, driver, target, atMost: (figure) => 1.2 * figure(row) })),
        { row: THROUGHPUT, driver, target, atLeast: (figure) => 0.8 * figure(THROUGHPUT) },
      ];
    }),
  },

  behaviour: {
    title: 'Behaviour',
    drivers: ['spool', ...ifInstalled('pi', 'codex-queue', 'opencode-v2-lean')],
    workloads: { ...behaviour },
  },
};
