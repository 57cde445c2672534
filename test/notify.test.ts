import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { eventually } from './support/spool.ts';
import { setUpTools } from './support/tools.ts';

test('notify runs when a run needs a person and when it ends, with no key, and its failure harms nothing', async () => {
  const { spool, openSession } = await setUpTools({ env: { OPENAI_API_KEY: 'hush' } });
  const log = join(spool.root, 'told');
  spool.configure({ notify: ['sh', '-c', 'printf "%s|%s\\n" "$1$OPENAI_API_KEY" "$SPOOL_NOTIFICATION" >> "$0"', log] });
  const session = await openSession();
  const { approval } = await session.callAndAnswer(['shell', { command: 'true', outside_sandbox: true }], 'once');
  const told = await eventually(() => {
    const lines = readFileSync(log, 'utf8').trim().split('\n').sort();
    expect(lines).toHaveLength(2);
    return lines.map((line) => line.split('|')).map(([sentence, facts = '']) => [sentence, JSON.parse(facts)]);
  });
  const runId = approval?.runId;
  expect(told).toMatchObject([
    [`Run ${runId} is done: 0`, { runId, sessionId: session.id, status: 'done', answer: 'Done.' }],
    [`Run ${runId} needs you: 0`, { runId, workspace: spool.workspace, needsPerson: true }],
  ]);

  spool.configure({ notify: ['no-such-program'] });
  expect(await session.call('list', {})).toBe('The folder is empty.');
  expect(await session.call('list', {})).toBe('The folder is empty.');
});
