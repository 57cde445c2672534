import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { fakeModel, say } from '../support/fake-model.ts';
import { TestSpool } from '../support/spool.ts';

const run = promisify(execFile);
const checkout = join(import.meta.dirname, '../..');

// Each expected error proves that a type has not decayed to `any`.
const source = `
import { connect, follow, type Run, SpoolError } from 'spoold';

export async function ask(workspace: string): Promise<string | null> {
  const spool = await connect();
  const session = await spool.call('POST /v1/sessions', { body: { workspace } });
  const accepted: Run = await spool.send(session.id, { input: 'Hello' });
  return (await follow(spool, accepted)).run.answer;
}

export async function mistakes(error: SpoolError) {
  const spool = await connect();
  // @ts-expect-error
  await spool.call('POST /v1/sessions', { body: { workspace: 1 } });
  // @ts-expect-error
  await spool.call('GET /v1/nothing');
  // @ts-expect-error
  for await (const run of spool.list('GET /v1/runs')) run.status === 'finished';
  // @ts-expect-error
  for await (const event of spool.events(error.hint)) event.type === 'reply' && event.txt;
}
`;

test('a project that installs nothing else has the SDK and its types', async () => {
  const model = await fakeModel([say('Hello to you.')]);
  const files = { 'package.json': '{"type": "module", "allowScripts": {"better-sqlite3": true}}', 'ask.ts': source };
  const { env, root, workspace: cwd } = new TestSpool({ model, files });
  const packed = await run('npm', ['pack', '--silent', '--pack-destination', root], { cwd: checkout });
  await run('npm', ['install', join(root, packed.stdout.trim())], { cwd });

  const tsc = [join(checkout, 'node_modules/typescript/bin/tsc'), '--strict', '--module', 'nodenext', 'ask.ts'];
  expect(await run(process.execPath, tsc, { cwd }).catch((error) => error)).toMatchObject({ stdout: '' });
  const main = "import('./ask.js').then(({ ask }) => ask(process.cwd())).then(console.log)";
  expect((await run(process.execPath, ['-e', main], { cwd, env })).stdout).toBe('Hello to you.\n');
});
