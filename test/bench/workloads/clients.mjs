import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { program } from '../drivers/spool.mjs';
import { end, launch, outputOf } from '../lib/processes.mjs';
import { atMost } from '../lib/report.mjs';
import { rpc } from '../lib/rpc.mjs';
import { medians, range } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { declare, verify } from './project.mjs';
import { warmSession } from './sessions.mjs';

const READING_COMMANDS = [
  ...['daemon status', 'queue', 'approvals', 'findings', 'verifications', 'config show'],
  ...['session list', 'session list --json', 'session search ask'],
  ...['show', 'show --summary', 'export', 'context', 'lock', 'diff'].map((command) => `session ${command} last`),
];

export async function cli(spool, box) {
  await declare(box, ['file0.txt']);
  const id = await warmSession(spool, 'cli');
  await verify(spool, box);
  for (const n of range(10)) await spool.send(id, question('cli', n, { calls: 1 }));
  const [bare, ...times] = await medians(11, [
    () => outputOf(launch(box, process.execPath, ['-e', '0'])),
    ...READING_COMMANDS.map((command) => () => outputOf(spool.cli(command.split(' ')))),
  ]);
  const rows = times.map((ms, n) => [`spool ${READING_COMMANDS[n]}, ms`, atMost(ms, 2 * bare, '≤ 2 × node -e 0')]);
  return { 'node -e 0, ms': bare, ...Object.fromEntries(rows) };
}

/** Each of these gives a function that has one turn in a session of its own. */
const TURNS = {
  async HTTP(spool) {
    const id = await spool.createSession();
    return (text) => spool.send(id, text);
  },

  async 'the SDK'(spool, box) {
    const { connect, follow } = await import(join(dirname(program), 'sdk.mjs'));
    const client = await connect({ env: { HOME: box.home, SPOOL_HOME: spool.home }, program });
    const { id } = await client.call('POST /v1/sessions', { body: { workspace: box.work } });
    return async (input) => assert.equal((await follow(client, await client.send(id, { input }))).run.status, 'done');
  },

  async ACP(_, box, bridge) {
    const { call } = rpc(bridge);
    await call('initialize', { protocolVersion: 1, clientCapabilities: {} });
    const { sessionId } = await call('session/new', { cwd: box.work, mcpServers: [] });
    return async (text) => {
      const { stopReason } = await call('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      assert.equal(stopReason, 'end_turn');
    };
  },

  async 'the CLI'(spool, box) {
    const { id } = await spool.api('/v1/sessions', { workspace: box.work });
    return (text) => outputOf(spool.cli(['session', 'send', id, text]));
  },
};

export async function interfaces(spool, box) {
  await warmSession(spool, 'warm');
  const bridge = spool.cli(['acp']);
  try {
    const turns = await Promise.all(Object.values(TURNS).map((connect) => connect(spool, box, bridge)));
    const rows = {};
    for (const [what, rounds, answer] of [
      ['A turn', 21, {}],
      ['20,000 deltas', 5, { deltas: 20_000, size: 5 }],
    ]) {
      const actions = turns.map((turn, n) => (round) => turn(question(`i${n}`, round, answer)));
      const times = await medians(rounds, actions);
      for (const [n, name] of Object.keys(TURNS).entries()) rows[`${what} through ${name}, ms`] = times[n];
    }
    return rows;
  } finally {
    await end(bridge);
  }
}
