import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { transform } from 'esbuild';
import { sourceLines } from '../lib/corpus.mjs';
import { projectRoot, put } from '../lib/files.mjs';
import { open } from '../lib/messages.mjs';
import { end, launch } from '../lib/processes.mjs';
import { atLeast, atMost } from '../lib/report.mjs';
import { range } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { declare, verify } from './project.mjs';

const LINES_A_READ = 12;

/** With the tests' tiny model, whose tokens are characters. */
async function launchLlama(box) {
  const source = readFileSync(join(projectRoot, 'test/support/tiny-model.ts'));
  const { code } = await transform(source, { loader: 'ts' });
  const { tinyModel } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
  const model = join(box.root, 'tiny.gguf');
  writeFileSync(model, tinyModel());
  const options = '--host 127.0.0.1 --port 0 -c 65536 -np 1 --jinja --offline';
  return launch(box, process.env.LLAMA_SERVER, ['-m', model, ...options.split(' ')]);
}

async function originOf(llama, box) {
  for (; llama.exitCode === null; await sleep(20)) {
    const [, origin] = readFileSync(join(box.root, 'stderr.log'), 'utf8').match(/listening on (http:\S+)/) ?? [];
    if (origin && (await open(`${origin}/health`)).resume().statusCode === 200) return origin;
  }
  throw new Error('llama-server exited');
}

/** Four messages, which take 50 steps in all. Gives the usage of each. */
async function longTask(spool, box) {
  const lines = sourceLines();
  const usages = [];
  async function ask(id, calls) {
    const turn = usages.length;
    for (const n of range(calls)) put(join(box.work, `part${turn}-${n}.js`), lines.splice(0, LINES_A_READ).join(''));
    await box.script({ tool: { name: 'read', arguments: { path: `part${turn}-{n}.js` } } });
    const input = question('cache', turn, { calls, deltas: 10 });
    const { status, usage } = await spool.api(`/v1/sessions/${id}/runs?wait=true`, { input });
    assert.equal(status, 'done');
    usages.push(usage);
  }
  await spool.start();
  const id = await spool.createSession();
  await ask(id, 12);
  await spool.stop('SIGKILL');
  await spool.start();
  await ask(id, 12);
  put(join(box.work, 'AGENTS.md'), 'Follow RULE-new.\n');
  await ask(id, 11);
  await ask((await spool.api(`/v1/sessions/${id}/fork`, {})).id, 11);
  assert.equal((await box.log()).length, 50);
  return usages;
}

/** The tiny model cannot call a tool. So the provider scripts the answers, and llama-server counts each request. */
export async function cache(spool, box) {
  const row = "Input read from llama-server's cache in a 50-step task, %";
  if (!process.env.LLAMA_SERVER) return { [row]: 'set LLAMA_SERVER' };
  const llama = await launchLlama(box);
  try {
    await box.script({ meter: await originOf(llama, box) });
    const usages = await longTask(spool, box);
    const total = (field) => usages.reduce((sum, usage) => sum + usage[field], 0);
    return { [row]: atLeast((100 * total('cacheReadTokens')) / total('inputTokens'), 90, '≥ 90%') };
  } finally {
    await end(llama);
  }
}

/** Counts the whole of each request, as if no cache held any of it. */
export async function rereview(spool, box) {
  const lines = sourceLines().slice(0, 2000);
  await declare(box, ['long.js']);
  await spool.start();
  async function review(content) {
    put(join(box.work, 'long.js'), content.join(''));
    await verify(spool, box);
    return (await box.log()).reduce((sum, { bytes }) => sum + bytes, 0) / 1000;
  }
  const first = await review(lines);
  const again = await review(lines.with(1000, '    if (value === undefined) return;\n'));
  return {
    'Input of a review of 2,000 lines, KB': first,
    'Input of its re-review after a one-line fix, KB': atMost(again, first / 5, '≤ 1/5 of the first'),
  };
}
