import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { callTool, fakeModel, say } from '../support/fake-model.ts';
import { eventually, program, startSpool } from '../support/spool.ts';

const cli = join(import.meta.dirname, '../../node_modules/.bin/acpx');

test('acpx holds a conversation with a tool call, a permission request and a reload', async () => {
  const model = await fakeModel([
    callTool('shell', { command: 'touch made', outside_sandbox: true }),
    say('Made it.'),
    say('You asked for a file.'),
  ]);
  const spool = await startSpool({ model });
  const agent = [
    '--agent',
    `"${process.execPath}" "${program}" acp`,
    '--ttl',
    '0.2',
    '--approve-all',
    '--format',
    'json',
  ];
  const acpx = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [cli, ...agent, ...args], { cwd: spool.workspace, env: spool.env }))
      .stdout;
  await acpx('sessions', 'new');
  onTestFinished(async () => void (await acpx('sessions', 'close')));

  const first = await acpx('prompt', 'Make a file');
  expect(first).toMatch(/"tool_call".*session\/request_permission.*"completed".*"end_turn"/s);
  expect(existsSync(join(spool.workspace, 'made'))).toBe(true);

  // Once its idle agent has gone, acpx has to start another and load the session.
  await eventually(async () => expect(await acpx('status')).not.toMatch(/"(alive|running)"/));
  expect(await acpx('prompt', 'What did I ask?')).toMatch(/"session\/load".*"end_turn"/s);
  expect(model.last.history.map(({ text }) => text)).toEqual(['Make a file', 'Made it.', 'What did I ask?']);
});
