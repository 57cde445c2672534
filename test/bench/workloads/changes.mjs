// What an agent that changes code waits for, and the person after it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { copyTree } from '../lib/corpus.mjs';
import { put } from '../lib/files.mjs';
import { median, medians, range, timed } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { declare, git } from './project.mjs';

const ROUNDS = 15;
const CHANGED_FILES = 100;

async function changing(spool, box, count) {
  const name = `${count.toLocaleString('en')} files`;
  copyTree(box.work, { count, largest: 1 << 20 });
  await git(box, 'init', '-q');
  await git(box, 'add', '-A');
  await spool.start();
  const open = async (permissions) =>
    (await spool.api('/v1/sessions', { workspace: box.work, config: { permissions } })).id;
  const [free, confined] = [await open('full-access'), await open('workspace-write')];
  const shell = (command, more) => box.script({ tool: { name: 'shell', arguments: { command, ...more } } });
  const withCall = (label, round) => question(label, round, { calls: 1 });

  await shell('date +%N >> file0.txt');
  const [outside, inside] = await medians(ROUNDS, [
    (round) => spool.send(free, withCall('free', round)),
    (round) => spool.send(confined, withCall('confined', round)),
  ]);
  await shell('date +%N >> file0.txt', { outside_sandbox: true });
  const [approved] = await medians(ROUNDS, [
    async (round) => {
      const run = await spool.api(`/v1/sessions/${confined}/runs?wait=true`, { input: withCall('asks', round) });
      await spool.api(`/v1/approvals/${(await spool.api('/v1/approvals')).items[0].id}`, { decision: 'once' });
      assert.equal((await spool.api(`/v1/runs/${run.id}?wait=true`)).status, 'done');
    },
  ]);
  assert.equal((await spool.api(`/v1/sessions/${confined}/summary`)).toolCalls.shell.failed, 0);

  const wide = await open('workspace-write');
  await shell(`git ls-files '*.js' | head -${CHANGED_FILES} | while read -r file; do echo >> "$file"; done`);
  await spool.send(wide, withCall('wide', 0));
  const hasAll = async (answer) => assert.equal((await answer).files.length, CHANGED_FILES);
  const [diff, undo] = await medians(7, [
    () => hasAll(spool.api(`/v1/sessions/${wide}/diff`)),
    () => hasAll(spool.api(`/v1/sessions/${wide}/undo`, { force: true })),
    () => hasAll(spool.api(`/v1/sessions/${wide}/undo`, { redo: true })),
  ]);
  return {
    [`${name}: a turn with a command outside the sandbox, ms`]: outside,
    [`${name}: the same in the sandbox, ms`]: inside,
    [`${name}: the same with an approval, ms`]: approved,
    [`${name}: the diff of ${CHANGED_FILES} files, ms`]: diff,
    [`${name}: undoing them, ms`]: undo,
    [`${name}: a fix and its verification, ms`]: await timeFix(spool, box),
  };
}

/** The reviewer finds the same fault each time, in a file that has changed. */
async function timeFix(spool, box) {
  await declare(box, ['file1.txt']);
  const finding = { priority: 'P1', path: 'file1.txt', line: 1, title: 'A fault', detail: '' };
  await box.script({ text: JSON.stringify({ verdict: 'RED', findings: [finding], fixed: [] }) });
  await spool.api('/v1/verifications?wait=true', { workspace: box.work });
  const [ms] = await medians(7, [
    async (round) => {
      put(join(box.work, 'file1.txt'), `A fault\n${round}\n`);
      const { verifications } = await spool.api('/v1/fixes?wait=true', { workspace: box.work });
      const [{ status, source }] = verifications[0].checks;
      assert.deepEqual([status, source], ['RED', 'executed']);
    },
  ]);
  return ms;
}

export const changes500 = (spool, box) => changing(spool, box, 500);
export const changes10k = (spool, box) => changing(spool, box, 10_000);

export async function compaction(spool) {
  await spool.start();
  const id = await spool.createSession();
  const rows = {};
  for (const turn of range(500)) {
    await spool.send(id, question('compaction', turn));
    if (turn + 1 !== 50 && turn + 1 !== 500) continue;
    const times = [];
    for (const _ of range(5)) {
      const fork = await spool.api(`/v1/sessions/${id}/fork`, {});
      const compact = async () => (await spool.api(`/v1/sessions/${fork.id}/compact?wait=true`, {})).status;
      times.push(await timed(async () => assert.equal(await compact(), 'done')));
    }
    rows[`Compacting ${turn + 1} turns, ms`] = median(times);
  }
  return rows;
}
