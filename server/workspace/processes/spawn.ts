import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, constants, openSync, unlinkSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import type { Environment } from '../../contract/common.ts';

export interface Spawned {
  child: ChildProcess;
  output: Readable[];
}

/** Starts a program in a session of its own, so with no terminal, and with no input. Rejects if it cannot start. */
export async function spawnDetached(
  [program = '', ...args]: string[],
  cwd: string,
  env: Environment,
): Promise<Spawned> {
  const pipe = process.platform === 'linux' ? await openPipe() : undefined;
  try {
    const sink = pipe?.writeEnd ?? 'pipe';
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ['ignore', sink, sink] });
    await once(child, 'spawn');
    return { child, output: [pipe?.reader, child.stdout, child.stderr].filter((stream) => !!stream) };
  } catch (error) {
    pipe?.reader.destroy();
    throw error;
  } finally {
    if (pipe) closeSync(pipe.writeEnd);
  }
}

/** Node's own pipes are sockets, on which Linux refuses `echo > /dev/stderr`. One real pipe also keeps the order. */
async function openPipe(): Promise<{ reader: Socket; writeEnd: number }> {
  const path = join(tmpdir(), `spool-${randomUUID()}`);
  await promisify(execFile)('mkfifo', ['-m', '600', path], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
  try {
    const readEnd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writeEnd = openSync(path, constants.O_WRONLY);
    return { reader: new Socket({ fd: readEnd, writable: false }), writeEnd };
  } finally {
    unlinkSync(path);
  }
}
