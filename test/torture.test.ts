import { once } from 'node:events';
import { watch } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { fakeModel, onEveryWire } from './support/fake-model.ts';
import { scratchFolder } from './support/files.ts';
import { agent, declaring } from './support/reviews.ts';
import { TestSpool } from './support/spool.ts';
import { Audit } from './support/torture/audit.ts';
import { Clients } from './support/torture/clients.ts';
import { Dice } from './support/torture/dice.ts';
import { busyModel, REVIEW_INSTRUCTION } from './support/torture/model.ts';
import { Witness } from './support/torture/witness.ts';

// For a longer search: TORTURE_KILLS=1000 TORTURE_SEED=7 npx vitest run test/torture.test.ts
// The seed fixes each choice, but not how the processes interleave.
const kills = Number(process.env.TORTURE_KILLS ?? 30);
const seed = process.env.TORTURE_SEED ?? '1';
/** Each audit reads the whole store, so a long search takes a new one now and then. */
const KILLS_A_STORE = 50;
const CLIENTS = 3;

const rounds = Array.from({ length: Math.ceil(kills / KILLS_A_STORE) }, (_, round) => ({
  name: `${seed}.${round}`,
  count: Math.min(KILLS_A_STORE, kills - round * KILLS_A_STORE),
}));

const totals = new Witness();
afterAll(() => void (process.env.TORTURE_KILLS && console.table(totals.counts)));

async function setUp(name: string) {
  const witness = new Witness();
  const ledger = join(scratchFolder({ ledger: '' }), 'ledger');
  const watcher = watch(ledger, () => witness.emit('effect'));
  onTestFinished(() => watcher.close());
  // Compactions and model switches start new prefixes. Reasoning that is bound to an old one is still refused.
  const model = await fakeModel(busyModel(witness, new Dice(`${name} model`), ledger), { prefixBreaks: Infinity });
  const spool = new TestSpool({
    files: { 'seed.txt': 'Something to read.\n' },
    config: {
      ...onEveryWire(model),
      ...{ model: 'responses/model', permissions: 'full-access', context_window: 7000 },
      ...{ context: { stall_threshold: 0 }, queue: { max_concurrent: 5 } },
      sessions: { max_bytes: 20_000, target_bytes: 10_000 },
    },
  });
  const evals = { review: agent(REVIEW_INSTRUCTION), lint: { kind: 'command', command: ['true'] } };
  const reviewed = scratchFolder({ 'notes/a.md': 'First.\n', 'spool.toml': declaring({ notes: evals }) });
  const clients = new Clients(spool, witness, new Dice(`${name} clients`), reviewed);
  return { witness, model, spool, clients, audit: new Audit(spool.home, ledger, witness) };
}

/** Returns the way to end it. That resolves once its last thread is gone, and so its lock. */
async function startDaemon(spool: TestSpool): Promise<(signal: NodeJS.Signals) => Promise<void>> {
  const { child, output, result } = spool.spawnCli(['daemon', 'run', '--json']);
  const exited = once(child, 'exit');
  await Promise.race([once(child.stdout, 'data'), result]);
  expect(output.stdout + output.stderr, 'the daemon starts').toContain(`"pid":${child.pid}`);
  return async (signal) => {
    expect(child.kill(signal), `the daemon does not die by itself. ${output.stderr}`).toBe(true);
    await exited;
  };
}

/** After some work, and then at or just after a sign of life: those are the moments next to a commit. */
async function momentToKill(witness: Witness, dice: Dice): Promise<void> {
  const signal = AbortSignal.timeout(5000);
  const moment = dice.pick(['acknowledged', 'requested', 'replied', 'heard', 'effect'] as const);
  try {
    for (let steps = dice.below(30); steps > 0; steps--) await once(witness, 'replied', { signal });
    await once(witness, moment, { signal });
  } catch {
    // None came, and this moment is as good.
  }
  if (dice.below(2)) await delay(dice.below(25));
}

test.for(rounds)(
  '$count kills in mixed work lose, reorder and repeat nothing (seed $name)',
  { timeout: 60_000 + Math.min(kills, KILLS_A_STORE) * 20_000 },
  async ({ name, count }) => {
    const { witness, model, spool, clients, audit } = await setUp(name);
    const dice = new Dice(`${name} kills`);
    const enough = new AbortController();
    onTestFinished(() => enough.abort());
    const working = Array.from({ length: CLIENTS }, async () => {
      while (!enough.signal.aborted) await clients.act(enough.signal);
    });

    for (let kill = 0; kill < count; kill++) {
      const endDaemon = await startDaemon(spool);
      // One in eight falls in the recovery from the last.
      if (kill > 0 && dice.below(8) === 0) await delay(dice.below(40));
      else await clients.daemonIsUp().then(() => momentToKill(witness, dice));
      const dead = endDaemon('SIGKILL');
      clients.daemonIsDown();
      await dead;
      audit.check();
      expect(model.complaints, 'every request is valid').toEqual([]);
      witness.count('kills');
      witness.count('requests', model.requests.splice(0).length);
    }

    enough.abort();
    const endDaemon = await startDaemon(spool);
    await clients.daemonIsUp();
    await Promise.all(working);
    const allHasEnded = async () => {
      await clients.answerQuestions();
      expect(audit.unfinished(), 'all that was accepted ends').toEqual([]);
    };
    await vi.waitFor(allHasEnded, { timeout: 60_000, interval: 50 });
    await endDaemon('SIGTERM');
    clients.daemonIsDown();
    audit.check();

    audit.tally();
    for (const [what, times] of Object.entries(witness.counts)) totals.count(what, times);
    const mixed = ['effects', 'compactions', 'verdicts', 'POST /v1/approvals/:id', 'POST /v1/sessions/:id/fork'];
    if (count >= 20) for (const what of mixed) expect(witness.counts[what], what).toBeGreaterThan(0);
  },
);
