import assert from 'node:assert/strict';
import { appendFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { copyTree } from '../lib/corpus.mjs';
import { probing } from '../lib/probe.mjs';
import { end, launch, outputOf } from '../lib/processes.mjs';
import { atMost } from '../lib/report.mjs';
import { rpc } from '../lib/rpc.mjs';
import { medians, timed } from '../lib/time.mjs';
import { declare, git, verify } from './project.mjs';

const EVALS = 200;
const IGNORED = { count: 30_000, largest: 16 << 10 };
const ARTIFACT_BYTES = 200_000;

/** So that what is timed next does not wait for earlier writes. */
const settleDisk = (box) => outputOf(launch(box, 'sync', ['--file-system', '.']));

const trackedFiles = async (box) => (await git(box, 'ls-files', '-z')).split('\0').filter(Boolean);

/** Of the folders that a reviewer can be shown whole, those with the most files. None is within another. */
function chooseArtifacts(box, files, count) {
  const folders = new Map();
  for (const file of files) {
    const bytes = statSync(join(box.work, file)).size + file.length;
    for (let path = dirname(file); path !== '.'; path = dirname(path)) {
      const folder = folders.get(path) ?? { path, files: 0, bytes: 0 };
      folders.set(path, { path, files: folder.files + 1, bytes: folder.bytes + bytes });
    }
  }
  const fits = (path) => folders.get(path)?.bytes <= ARTIFACT_BYTES;
  const outermost = [...folders.values()].filter(({ path }) => fits(path) && !fits(dirname(path)));
  assert(outermost.length >= count, 'The tree has too few folders.');
  return outermost
    .sort((a, b) => b.files - a.files)
    .slice(0, count)
    .map(({ path }) => path);
}

/** A function that calls the tool `verify`, as another agent does. */
async function connectMcp(server) {
  const { call, notify } = rpc(server);
  const clientInfo = { name: 'bench', version: '0' };
  await call('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  notify('notifications/initialized');
  return async () => {
    const { structuredContent } = await call('tools/call', { name: 'verify', arguments: {} });
    assert.equal(structuredContent?.status, 'GREEN');
  };
}

async function timeUnchanged(spool, box, name) {
  // Git reads a file again until its index is a second newer.
  await sleep(1100);
  const server = spool.cli(['mcp']);
  try {
    const [status, http, mcp, cli] = await medians(15, [
      () => git(box, 'status'),
      () => verify(spool, box),
      await connectMcp(server),
      () => outputOf(spool.cli(['verify'])),
    ]);
    return {
      [`${name}: git status, ms`]: status,
      [`${name}: verify with nothing changed, ms`]: atMost(http, 2 * status + 20, '≤ 2 × git status + 20 ms'),
      [`${name}: the same through MCP, ms`]: mcp,
      [`${name}: the same through the CLI, ms`]: cli,
    };
  } finally {
    await end(server);
  }
}

/** A command may read what git ignores, so each of those files is looked at. */
async function timeWithCommand(spool, box, name) {
  copyTree(join(box.work, 'ignored'), IGNORED);
  appendFileSync(join(box.work, '.git/info/exclude'), '/ignored\n');
  appendFileSync(join(box.work, 'spool.toml'), '\n[artifacts.a0.evals.test]\nkind = "command"\ncommand = ["true"]\n');
  await verify(spool, box, { trust: true });
  await settleDisk(box);
  const [status, http] = await medians(7, [() => git(box, 'status'), () => verify(spool, box, { trust: true })]);
  const row = `${name}: the same with a command eval and ${IGNORED.count.toLocaleString('en')} ignored files, ms`;
  return { [row]: atMost(http, 2 * status + 20, '≤ 2 × git status + 20 ms') };
}

function timePrune(spool, name) {
  appendFileSync(join(spool.home, 'config.toml'), '[sessions]\nmax_bytes = 2\ntarget_bytes = 1\n');
  return probing(spool, `a prune of ${name}' reviews`, async () => {
    assert((await spool.api('/v1/prune', {})).removedSessions.length >= EVALS);
  });
}

async function tree(spool, box, size) {
  const name = `${size.count.toLocaleString('en')} files`;
  copyTree(box.work, size);
  await git(box, 'init', '-q');
  await settleDisk(box);
  const addMs = await timed(() => git(box, 'add', '-A'));
  await git(box, 'commit', '-qm', 'Start');
  const files = await trackedFiles(box);
  const folders = chooseArtifacts(box, files, EVALS);
  await declare(box, folders);
  await box.script({ listsFirst: true });
  await spool.start();
  await settleDisk(box);

  // No call only takes a snapshot. A dry run of one eval comes nearest.
  let snapshotMs;
  const duringSnapshot = await probing(spool, `a snapshot of ${name}`, async () => {
    const body = { workspace: box.work, select: ['a0'], dryRun: true };
    snapshotMs = await timed(() => spool.api('/v1/verifications', body));
  });
  const firstMs = await timed(() => verify(spool, box));
  const unchanged = await timeUnchanged(spool, box, name);
  const edited = files.find((file) => file.startsWith(`${folders.at(-1)}/`));
  const [editedMs] = await medians(3, [
    (round) => {
      appendFileSync(join(box.work, edited), `// ${round}\n`);
      return verify(spool, box);
    },
  ]);
  const withCommand = await timeWithCommand(spool, box, name);
  return {
    [`${name}: git add -A, ms`]: addMs,
    [`${name}: first snapshot, ms`]: atMost(snapshotMs, 1.5 * addMs, '≤ 1.5 × git add -A'),
    [`${name}: first verify, ${EVALS} reviews, ms`]: firstMs,
    ...unchanged,
    ...withCommand,
    [`${name}: verify after one edit, ms`]: editedMs,
    ...duringSnapshot,
    ...(await timePrune(spool, name)),
  };
}

export const tree10k = (spool, box) => tree(spool, box, { count: 10_000, largest: 1 << 20 });
export const tree100k = (spool, box) => tree(spool, box, { count: 100_000, largest: 16 << 10 });

export async function reviews(spool, box) {
  copyTree(box.work, { count: 2000, largest: 1 << 20 });
  await git(box, 'init', '-q');
  await git(box, 'add', '-A');
  await declare(box, chooseArtifacts(box, await trackedFiles(box), 16));
  await spool.start();
  await spool.api('/v1/verifications', { workspace: box.work, dryRun: true });
  await box.script({ thinkingMs: 1000 });
  const [ms] = await medians(5, [() => verify(spool, box, { force: true })]);
  assert.equal((await box.log()).length, 5 * 16);
  return { '16 reviews at once, each waiting 1 s, ms': atMost(ms, 1500, '≤ 1.5 s') };
}
