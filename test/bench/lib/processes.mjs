import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Starts a program with the box's HOME and none of our environment. */
export function launch({ home, work, root }, command, args, env) {
  const stderr = openSync(join(root, 'stderr.log'), 'a');
  const child = spawn(command, args, {
    cwd: work,
    env: { PATH: '/usr/bin:/bin', HOME: home, ...env },
    stdio: ['pipe', 'pipe', stderr],
  });
  closeSync(stderr);
  child.stdin.on('error', () => {});
  child.exited = new Promise((resolve) => child.on('exit', resolve));
  return child;
}

/** What a program printed, once it has succeeded. */
export async function outputOf(child) {
  child.stdin.end();
  const [output, code] = await Promise.all([text(child.stdout), child.exited]);
  assert.equal(code, 0, `${child.spawnargs.join(' ')} exited with ${code}`);
  return output;
}

/** Empty for a process that has ended. */
export function readProc(path) {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

/** The given processes and all their descendants. */
export function tree(roots) {
  const parentOf = (pid) => Number(readProc(`${pid}/stat`).split(') ').pop().split(' ')[1]);
  const parents = readdirSync('/proc')
    .filter(Number)
    .map((pid) => [Number(pid), parentOf(pid)]);
  const pids = [...roots];
  for (const pid of pids) pids.push(...parents.filter(([, parent]) => parent === pid).map(([child]) => child));
  return pids;
}

const sumMib = (pids, file, field) =>
  pids.reduce((sum, pid) => sum + Number(readProc(`${pid}/${file}`).match(field)?.[1] ?? 0), 0) / 1024;
export const rssMib = (roots) => sumMib(tree(roots), 'status', /VmRSS:\s+(\d+)/);
export const pssMib = (roots) => sumMib(tree(roots), 'smaps_rollup', /Pss:\s+(\d+)/);

/** Signals the child, then kills whatever is left of its tree. */
export async function end(child, signal = 'SIGTERM') {
  if (!child || child.exitCode !== null || child.signalCode) return;
  const pids = tree([child.pid]);
  child.kill(signal);
  await Promise.race([child.exited, sleep(5000, null, { ref: false })]);
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {} // It has ended already.
  }
  await child.exited;
}
