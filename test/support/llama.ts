import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { scratchFolder } from './files.ts';
import { eventually } from './spool.ts';
import { tinyModel } from './tiny-model.ts';

const program = process.env.LLAMA_SERVER ?? '';

/** For `test.skipIf(!hasLlama)`. */
export const hasLlama = program !== '';

/**
 * A real llama-server until the test ends, to pass as `model` to `startSpool`. It speaks all three wires and
 * always answers "OK". One token is one character, and it rounds `contextSize` up to a multiple of 256.
 */
export async function llamaServer({ contextSize = 65_536 } = {}): Promise<{ url: string }> {
  const model = join(scratchFolder({ 'tiny.gguf': tinyModel() }), 'tiny.gguf');
  const options = `--alias model --host 127.0.0.1 --port 0 -c ${contextSize} -np 1 -t 1 --jinja --offline`;
  const server = spawn(program, ['-m', model, ...options.split(' ')], { stdio: ['ignore', 'ignore', 'pipe'] });
  onTestFinished(() => void server.kill('SIGKILL'));
  let log = '';
  server.stderr.on('data', (text) => {
    log += text;
  });
  return eventually(async () => {
    const [, origin] = /listening on (http:\S+)/.exec(log) ?? expect.fail(`llama-server does not listen:\n${log}`);
    expect((await fetch(`${origin}/health`)).ok).toBe(true);
    return { url: `${origin}/v1` };
  });
}
