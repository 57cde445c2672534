import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { callTools, fakeModel, say } from '../support/fake-model.ts';
import { scratchFolder } from '../support/files.ts';
import { TestSpool } from '../support/spool.ts';

const run = promisify(execFile);
const checkout = join(import.meta.dirname, '../..');

/** What follows `npm install --global` for each way to get the package. */
const sources: Record<string, (folder: string) => Promise<string[]>> = {
  async 'npm pack'(folder) {
    const { stdout } = await run('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: checkout });
    return [join(folder, stdout.trim())];
  },
  'a git URL': async () => ['--install-links', '--allow-git=all', `git+${pathToFileURL(checkout)}`],
};

test.for(Object.entries(sources))(
  'installed from %s, it holds a conversation and plays the demo',
  async ([, source]) => {
    const prefix = scratchFolder();
    const install = ['install', '--global', '--prefix', prefix, '--allow-scripts=better-sqlite3'];
    await run('npm', [...install, ...(await source(prefix))], { cwd: prefix });

    const model = await fakeModel([
      callTools([{ name: 'grep', arguments: { pattern: 'retry' } }]),
      say('In retry.js.'),
      say('Nothing does.'),
    ]);
    const { env, workspace } = new TestSpool({ model, files: { 'retry.js': 'export function retry() {}\n' } });
    const spool = async (...args: string[]) =>
      (await run(join(prefix, 'bin/spool'), args, { env, cwd: workspace })).stdout;

    expect(await spool('run', 'Where is the retry logic in this repo?')).toBe('In retry.js.\n');
    expect(await spool('session', 'send', 'last', 'And what tests it?')).toBe('Nothing does.\n');
    expect(JSON.stringify(model.requests[2])).toContain('retry.js:1:export function retry() {}');
    expect(await spool('demo')).toContain('finished the run that the kill cut off');
  },
);
