import { spawn } from 'node:child_process';
import type { Problem } from '../../server/contract/common.ts';
import { SpoolError } from './error.ts';

export const startFailure = (cause: string, hint = 'Run `spool daemon run` to watch it start.'): SpoolError =>
  new SpoolError('daemon_start_failed', `The daemon could not start: ${cause}`, hint);

/**
 * Runs `spool daemon run --json` in the background, and resolves once it listens or has lost to another daemon.
 * Waiting for a loser too means that none is left to take over after a `daemon stop`.
 */
export function launch(program: string, env: NodeJS.ProcessEnv, timeoutMs: number): Promise<void> {
  // It must hold neither the caller's folder nor the caller's pipes, whose reader would wait for its end.
  const child = spawn(process.execPath, [program, 'daemon', 'run', '--json'], {
    cwd: '/',
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let timer: NodeJS.Timeout;
  return new Promise<void>((resolve, reject) => {
    let stdout = '';
    let stderr = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      stdout += text;
      const report = /^\{.*\}(?=\n)/m.exec(stdout)?.[0];
      if (!report) return;
      const { error } = JSON.parse(report) as { error?: Problem };
      if (!error || error.code === 'daemon_already_running') resolve();
      else reject(startFailure(error.message, error.hint));
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr += text;
    });
    child.on('error', (error) => reject(startFailure(error.message)));
    child.on('close', (code, signal) =>
      reject(startFailure(/^.*Error\b.*: .*$/m.exec(stderr)?.[0] ?? `it ended with ${signal ?? `code ${code}`}.`)),
    );
    timer = setTimeout(() => reject(startFailure(`it is not listening after ${timeoutMs / 1000} s.`)), timeoutMs);
  }).finally(() => {
    clearTimeout(timer);
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  });
}
