// Below each limit, time and memory must be in proportion: every input here is tried at a usual size, and at ten times that.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import spoolIn from '../drivers/spool.mjs';
import { paragraphs, sourceLines } from '../lib/corpus.mjs';
import { put } from '../lib/files.mjs';
import { probed } from '../lib/probe.mjs';
import { readProc } from '../lib/processes.mjs';
import { atMost } from '../lib/report.mjs';
import { range, timed } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { lengthenSession } from './multiply.mjs';
import { declare, git, verify } from './project.mjs';

const PNG = Buffer.from('89504e470d0a1a0a0000000d494844520000000100000001', 'hex');

let read;
const prose = () => (read ??= paragraphs());
const image = (bytes) => ({ type: 'image', data: Buffer.concat([PNG, randomBytes(bytes)]).toString('base64') });
const source = (bytes) => ''.padEnd(bytes, sourceLines().join(''));
const nested = (levels) => (levels <= 1 ? { type: 'object' } : { type: 'object', not: { not: nested(levels - 2) } });

/** One turn in a new session. */
async function turn(spool, box, input, config) {
  const { id } = await spool.api('/v1/sessions', { workspace: box.work, config });
  await spool.send(id, input);
  return id;
}

async function callOf(spool, box, name, input) {
  await box.script({ tool: { name, arguments: input } });
  return async () => {
    const id = await turn(spool, box, question('call', randomBytes(4).toString('hex'), { calls: 1 }));
    assert.deepEqual((await spool.api(`/v1/sessions/${id}/summary`)).toolCalls, { [name]: { calls: 1, failed: 0 } });
  };
}

async function longSession(spool, box, events) {
  const id = await turn(spool, box, question('long', 0));
  for (const n of range(20)) await spool.send(id, prose()[n]);
  await spool.stop();
  lengthenSession(spool.home, id, events);
  await spool.start();
  await spool.api('/v1/search?q=the');
  return `/v1/sessions/${id}`;
}

/** Each has its usual size, and sets an input of any size up. That gives the work to time. */
const inputs = {
  'A prompt, in bytes': [
    400_000,
    (spool, box, bytes) => {
      const text = ''.padEnd(bytes, prose().join('\n'));
      return () => turn(spool, box, text).then(() => spool.api('/v1/search?q=the'));
    },
  ],
  'An image, in bytes': [
    700_000,
    (spool, box, bytes) => {
      const input = [image(bytes)];
      return () => turn(spool, box, input);
    },
  ],
  'Images of 300 kB in a message': [
    2,
    (spool, box, count) => {
      const input = range(count).map(() => image(300_000));
      return () => turn(spool, box, input);
    },
  ],
  'Artifacts in spool.toml': [
    200,
    async (spool, box, count) => {
      const files = range(count).map((n) => `notes/${n}.md`);
      for (const file of files) put(join(box.work, file), file);
      await declare(box, files);
      return () => spool.api('/v1/verifications', { workspace: box.work, dryRun: true });
    },
  ],
  'AGENTS.md, in characters': [
    6400,
    (spool, box, length) => {
      put(join(box.work, 'AGENTS.md'), source(length));
      return () => turn(spool, box, 'Hello.');
    },
  ],
  Skills: [
    20,
    (spool, box, count) => {
      for (const n of range(count)) put(join(box.work, `.agents/skills/s${n}/SKILL.md`), source(5000));
      return () => turn(spool, box, 'Hello.');
    },
  ],
  'Levels of a JSON Schema': [
    9,
    async (spool, box, levels) => {
      await box.script({ text: '{}' });
      return () => turn(spool, box, 'Hello.', { output_schema: nested(levels) });
    },
  ],
  'A glob over 1,000 files, in characters': [
    100,
    (spool, box, length) => {
      for (const n of range(1000)) put(join(box.work, `src/${n % 30}/${'name'.repeat(n % 9)}${n}.ts`), '');
      const names = range((length - 10) / 10).map((n) => `*name*${n}*`.padEnd(9, '?'));
      return callOf(spool, box, 'glob', { pattern: `**/{${names}}*` });
    },
  ],
  'Runs queued in a session': [
    100,
    async (spool, box, count) => {
      const id = await turn(spool, box, 'Hello.');
      return async () => {
        const accepted = [];
        for (const _ of range(count / 10))
          accepted.push(...(await Promise.all(range(10).map(() => spool.submit(id, 'Next.')))));
        assert.equal((await spool.api(`/v1/runs/${accepted.at(-1).id}?wait=true`)).status, 'done');
      };
    },
  ],
  'Listeners to ten turns': [
    100,
    async (spool, box, count) => {
      const id = await turn(spool, box, 'Hello.');
      for (const _ of range(count)) await spool.resume(id);
      return async () => {
        for (const n of range(10)) await spool.send(id, question('listeners', n));
      };
    },
  ],
  'A reply, in characters': [
    400_000,
    (spool, box, length) => () => turn(spool, box, question('reply', 0, { deltas: length / 20, size: 20 })),
  ],
  'A file to edit, in bytes': [
    800_000,
    (spool, box, bytes) => {
      put(join(box.work, 'large.js'), `${source(bytes)}the last line\n`);
      return callOf(spool, box, 'edit', { path: 'large.js', old: 'the last line', new: 'the very last line' });
    },
  ],
  "A command's output, in bytes": [
    5e6,
    (spool, box, bytes) => {
      put(join(box.root, 'log.txt'), source(bytes));
      return callOf(spool, box, 'shell', { command: 'cat ../log.txt' });
    },
  ],
  'An artifact, in bytes': [
    24_000,
    async (spool, box, bytes) => {
      for (const n of range(bytes / 8000)) put(join(box.work, `src/${n}.js`), source(8000 - n));
      await declare(box, ['src']);
      return () => verify(spool, box);
    },
  ],
  'Files in a change for `spool review`': [
    200,
    async (spool, box, count) => {
      const files = range(count).map((n) => join(box.work, `src/${n % 30}/${n}.js`));
      for (const file of files) put(file, source(3000));
      await git(box, 'init', '-qb', 'main');
      await git(box, 'add', '-A');
      await git(box, 'commit', '-qm', 'Start');
      for (const file of files) appendFileSync(file, `// ${file}\n`);
      await box.script({ text: '{"verdict":"GREEN"}' });
      return async () =>
        assert.equal((await spool.api('/v1/reviews?wait=true', { workspace: box.work })).status, 'GREEN');
    },
  ],
  'Events of a session, to move it': [
    10_000,
    async (spool, box, events) => {
      const path = await longSession(spool, box, events);
      mkdirSync(join(box.root, 'moved'), { recursive: true });
      return () =>
        spool.api(`${path}/move`, { workspace: join(box.root, 'moved') }).then(() => spool.api('/v1/search?q=the'));
    },
  ],
  'Events of a session, to remove it': [
    10_000,
    async (spool, box, events) => {
      const path = await longSession(spool, box, events);
      return async () => finished((await spool.stream(path, '*/*', 'DELETE')).resume());
    },
  ],
};

const peakMib = (pid) => Number(readProc(`${pid}/status`).match(/VmHWM:\s+(\d+)/)[1]) / 1024;

/** On a new daemon and workspace that have had one turn. */
async function measure(box, setUp, size) {
  const root = join(box.root, randomBytes(4).toString('hex'));
  const own = { ...box, root, home: join(root, 'home'), work: join(root, 'work') };
  put(join(own.work, 'README.md'), 'A project.\n');
  const spool = spoolIn(own);
  try {
    await spool.start();
    await turn(spool, own, 'Hello.');
    const work = await setUp(spool, own, size);
    const [pid] = spool.pids();
    writeFileSync(`/proc/${pid}/clear_refs`, '5'); // Sets the peak back to the present.
    const before = peakMib(pid);
    let ms;
    const waits = await probed(spool, async () => {
      ms = await timed(work);
    });
    return { ms, mib: peakMib(pid) - before, stallMs: waits.at(-1) };
  } finally {
    await spool.stop('SIGKILL');
  }
}

export async function tenfold(_, box) {
  const rows = {};
  for (const [name, [usual, setUp]] of Object.entries(inputs)) {
    const small = await measure(box, setUp, usual);
    const large = await measure(box, setUp, 10 * usual);
    const pair = (field) => `${small[field].toFixed(0)} → ${large[field].toFixed(0)}`;
    rows[`${name}: ${usual} → ${10 * usual}`] =
      `${pair('ms')} ms; ${pair('mib')} MiB; longest wait ${pair('stallMs')} ms`;
    rows[`${name}, time at ten times`] = atMost(large.ms / small.ms, 15, '≤ 15 × the usual');
  }
  return rows;
}
