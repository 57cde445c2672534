import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { expect, onTestFinished, test, vi } from 'vitest';
import { callTool, fakeModel, say } from './support/fake-model.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { gitEnv, initRepository } from './support/git.ts';
import { png } from './support/png.ts';
import { agent, findBugs, only, review } from './support/reviews.ts';
import { startSpool, TestSpool } from './support/spool.ts';

const onWindows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test('settings that are not in UTF-8 are refused by name, and never misread', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  const { id } = await spool.createSession({ instructions: 'Soyez brève.' });
  const cases: [name: string, text: string, flags: string[]][] = [
    ['run.lock.toml', (await spool.cli(['session', 'lock', id])).stdout, ['--lockfile', 'run.lock.toml']],
    ['schema.json', '{"enum": ["café"]}', ['--output-schema', 'schema.json']],
    ['spool.toml', 'instructions = "Soyez brève."', []],
  ];
  for (const [name, text, flags] of cases) {
    for (const bytes of [Buffer.from(text, 'latin1'), Buffer.from(onWindows(text), 'utf16le')]) {
      writeFiles(spool.workspace, { [name]: bytes });
      const stderr = expect.stringMatching(`${name}.* not UTF-8`);
      expect(await spool.cli(['run', 'hi', ...flags])).toMatchObject({ code: 2, stderr });
    }
  }
});

test('a loosely typed config.toml is told what to write', async () => {
  const spool = await startSpool();
  for (const [text, advice] of [
    ['model = ollama/qwen3', /line 1.*straight quotes/],
    ['model = “ollama/qwen3”', /line 1.*straight quotes/],
    ['[budget]\nmax_steps = 3\nmodel = "ollama/qwen3"', /budget\.model.*belongs at the top/],
    ['[providers.local]\napi_key = "hush"', /api_key: unknown key.*api_key_env/],
    ['providers.ollama.base_url = "127.0.0.1:1"', /toml: providers\.ollama\.base_url: [^:]*http[^:]*$/],
  ] as const) {
    writeFiles(spool.home, { 'config.toml': text });
    const { message, hint } = await spool.refusal('POST /v1/sessions', { workspace: spool.workspace });
    expect(`${message} ${hint}`).toMatch(advice);
  }
});

test('a reviewed file gives the same finding however it was saved', async () => {
  const spool = await startSpool({ model: await fakeModel(findBugs) });
  const text = 'café\n\nBUG é\n';
  for (const saved of [text, onWindows(text), Buffer.from(text, 'latin1')]) {
    const workspace = initRepository(scratchFolder(), {});
    writeFiles(workspace, { 'a.txt': saved });
    expect(only(await review(spool, { workspace })).findings).toMatchObject([{ path: 'a.txt', line: 3 }]);
  }
});

test('paths with spaces, accents and a leading dash work in each command that takes one', async () => {
  const model = await fakeModel((request) => {
    if (!request.tools.includes('shell')) return findBugs(request);
    if (request.afterTools || request.lastUserText !== 'change') return say('{}');
    return callTool('shell', { command: 'echo BUG >> "./-é notes/-à b.md"' });
  });
  // The state folder and the daemon's home are made in here.
  vi.stubEnv('TMPDIR', join(scratchFolder({ "l'été dernier/kept": '' }), "l'été dernier"));
  onTestFinished(() => void vi.unstubAllEnvs());
  const spool = new TestSpool({ model, config: { permissions: 'full-access' }, env: gitEnv });
  const folder = join(spool.root, '-mon été');
  const evals = { exists: { kind: 'command', command: ['ls', '{notes}'] }, review: agent() };
  writeFiles(folder, { '-é image.png': Buffer.from(png(), 'base64'), '-é schema.json': '{"type": "object"}' });
  initRepository(folder, {
    '-é notes/-à b.md': 'fine\n',
    'spool.toml': stringify({ artifacts: { notes: { path: '-é notes', evals } } }),
  });
  async function run(command: string[], code = 0): Promise<string> {
    const result = await spool.cli(['-C', '-mon été', ...command], { cwd: spool.root });
    expect(result, command.join(' ')).toMatchObject({ code });
    return result.stdout;
  }

  await run(['run', 'change', '--image', '-é image.png', '--output-schema', '-é schema.json']);
  expect(await run(['session', 'diff', 'last'])).toMatch(/-é notes\/-à b\.md.*\+BUG/s);
  expect(await run(['verify', '--trust'], 1)).toContain('-é notes/-à b.md:2');
  expect(await run(['review'], 1)).toContain('-é notes/-à b.md:2');
  await run(['session', 'undo', 'last']);
  expect(readFileSync(join(folder, '-é notes/-à b.md'), 'utf8')).toBe('fine\n');

  writeFiles(folder, { '-é lock.toml': await run(['session', 'lock', 'last']) });
  await run(['run', 'change', '--lockfile', '-é lock.toml', '--worktree']);
  await run(['backup', '--', '-é copy.db']);
  expect(existsSync(join(folder, '-é copy.db'))).toBe(true);
});
