import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { callTool, callTools, fakeModel, hang, type ModelRequest, type Step, say } from '../support/fake-model.ts';
import { agent, declaring, finding, green, node, red } from '../support/reviews.ts';
import { startSpool, type TestSpool } from '../support/spool.ts';

const example = (path: string) => readFileSync(join(import.meta.dirname, '../../examples/courier', path), 'utf8');

const backoff = `export const backoff = (attempt) => {
  const ceiling = Math.min(30_000, 200 * 2 ** attempt);
  return ceiling;
};
`;

export const TASK = 'Retries all arrive at once. Add jitter to the backoff.';

const plan = (done: number) =>
  ['Find where the delay is computed', 'Add full jitter', 'Run the tests'].map((text, index) => ({
    text,
    status: index < done ? 'done' : index === done ? 'in_progress' : 'pending',
  }));

const task = (): Step[] => [
  callTools(
    [
      { name: 'plan', arguments: { items: plan(1) } },
      { name: 'grep', arguments: { pattern: 'backoff' } },
    ],
    {
      reasoning: '**Finding the delay**\n\nThe clients probably share one schedule.',
    },
  ),
  callTool('read', { path: 'src/backoff.js' }),
  callTool('edit', { path: 'src/backoff.js', old: 'return ceiling;', new: 'return Math.random() * ceiling;' }),
  say(
    'Every client waited **exactly** as long, so they all came back together. `backoff` now picks a delay up to the ceiling:\n\n' +
      '```js\n// Full jitter: the third retry waits 0 to 1.6 s.\nawait sleep(backoff(3));\n```',
  ),
];

const findings = [
  finding('src/backoff.js', 2, {
    title: 'A negative attempt gives a delay under the minimum',
    detail: 'The spec asks for at least 200 ms, but `2 ** attempt` is below 1 when `attempt` is negative.',
  }),
  finding('src/deliver.js', 4, { priority: 'P3', title: 'The timeout has no name', detail: 'Give it a constant.' }),
];

/** A small project with four artifacts, and a model that works on it, reviews it and answers for its review. */
export async function startCourier(): Promise<TestSpool> {
  const steps = task();
  const stepFor = ({ lastUserText: text, tools, afterTools }: ModelRequest): Step => {
    if (text.startsWith(TASK)) return steps.shift() ?? say('Done.');
    if (/^Publish/.test(text)) {
      return afterTools
        ? say('That is settled.')
        : callTool('shell', { command: 'echo published', outside_sandbox: true });
    }
    if (/^Delegate/.test(text)) return afterTools ? say('Delegated.') : callTool('agent', { task: 'Publish it' });
    if (/^Audit/.test(text)) return hang('Reading the lock file');
    if (/Why is/.test(text)) return say('Because `deliver` counts down, and reaches **minus one**.');
    if (/^Fix this/.test(text)) {
      const writing = (path: string) => ({ name: 'write', arguments: { path, content: 'export {};\n' } });
      return afterTools ? say('Fixed.') : callTools(['src/limits.js', 'src/clamp.js'].map(writing));
    }
    if (tools.includes('edit')) return say('Here is what I found.');
    return /Compare \S+ with/.test(text) && !text.includes('spool.toml') ? red(...findings) : green();
  };
  const model = await fakeModel(
    (request) => {
      const inputTokens = 4000 + request.raw.length;
      const cacheReadTokens = request.history.length > 1 || request.afterTools ? inputTokens - 900 : 2000;
      return { ...stepFor(request), usage: { inputTokens, cacheReadTokens, outputTokens: 420 } } as Step;
    },
    { prefixBreaks: 2 },
  );
  return startSpool({
    model,
    config: { model: 'openai/gpt-5', providers: { openai: { base_url: model.url, api_key_env: 'FAKE_KEY' } } },
    env: { FAKE_KEY: 'fake' },
    files: {
      'spec/retries.md': 'A retry waits at least 200 ms.\n',
      'src/backoff.js': backoff,
      'src/deliver.js': example('src/deliver.js'),
      'docs/guide.md': 'How to deliver.\n',
      'release/notes.md': 'Retries are spread out.\n',
      'spool.toml': declaring({
        spec: { clarity: agent('Check that {spec} is clear.') },
        src: {
          tests: node('console.log("4 tests passed")', { inputs: [] }),
          review: agent('Compare {src} with {spec}.'),
        },
        docs: { accuracy: agent('Check {docs} against {src}.') },
        release: { signoff: { kind: 'human', instruction: 'Do the {release} notes promise only what {spec} does?' } },
      }),
    },
  });
}
