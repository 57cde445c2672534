import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import type { JsonObject } from '../server/contract/common.ts';
import { fakeModel, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { startSpool, type TestSpool } from './support/spool.ts';

const lock = async (spool: TestSpool, { id }: { id: string }) =>
  (await spool.fetch(`GET /v1/sessions/${id}/lockfile`)).text();
const refusedReplay = (spool: TestSpool, lockfile: string, more = {}) =>
  spool.refusal('POST /v1/sessions', { workspace: spool.workspace, lockfile, ...more });

const text = fc
  .string({
    unit: fc.oneof(
      fc.constantFrom('\r\n', '\n', '"', "'''", '\\', '\0', '\x7f', '\uFEFF'),
      fc.string({ unit: 'grapheme', maxLength: 1 }),
    ),
  })
  .map((rest) => `x${rest}`);
const count = fc.integer({ min: 16, max: 2 ** 31 });
const duration = fc.constantFrom('90s', '1h 30m', '5m');
const words = fc.array(fc.stringMatching(/^[a-z.]{1,8}$/), { minLength: 1, maxLength: 3 });
const settings: Record<string, fc.Arbitrary<unknown>> = {
  model: fc.constantFrom('fake/a', 'fake/b/c', 'openai/gpt-6.2-sol', 'anthropic/claude-sonnet-5-6'),
  effort: fc.constantFrom('low', 'high', 'none'),
  reasoning_summary: fc.constantFrom('concise', 'none'),
  verbosity: fc.constantFrom('low', 'high'),
  service_tier: text,
  temperature: fc.double({ min: 0, max: 2, noNaN: true }),
  max_output_tokens: count,
  context_window: count,
  instructions: text,
  developer_instructions: text,
  output_schema: fc.record({ title: text, default: fc.constant(null) }),
  permissions: fc.constantFrom('read-only', 'workspace-write', 'full-access'),
  deny_read: words,
  'budget.max_steps': count,
  'budget.max_cost_usd': fc.double({ min: 1e-9, max: 1e9, noNaN: true }),
  'budget.max_tokens': count,
  'budget.timeout': duration,
  'context.compact_at': fc.constantFrom(false, 0.5, 1),
  'context.compact_prompt': text,
  'context.reset': fc.constantFrom('off', 'on_compaction'),
  'context.stall_threshold': fc.nat(9),
  'context.checkpoint_files': words,
  'agents.max_concurrent': count,
  'agents.max_depth': fc.nat(8),
  'agents.timeout': duration,
  'sandbox.allow_hosts': words,
  'sandbox.allow_read': words,
  'shell.pass_env': words,
  'shell.timeout': duration,
  'worktree.setup': words,
  'features.agents_md': fc.boolean(),
  'features.skills': fc.boolean(),
  'features.subagents': fc.boolean(),
};

function nested(flat: JsonObject): JsonObject {
  const config: JsonObject = {};
  for (const [path, value] of Object.entries(flat)) {
    const [key = '', inner] = path.split('.');
    config[key] = inner ? { ...(config[key] as JsonObject), [inner]: value } : value;
  }
  return config;
}

test('lock, replay and lock again gives the same bytes, and any one changed value is reported by its key', async () => {
  const spool = await startSpool({
    model: await fakeModel([]),
    files: { 'AGENTS.md': 'rules', '.agents/skills/a.b/SKILL.md': 'skill' },
  });
  const change = fc
    .constantFrom(...Object.keys(settings))
    .chain((key) => fc.tuple(fc.constant(key), settings[key] as fc.Arbitrary<unknown>));
  await fc.assert(
    fc.asyncProperty(
      fc.record(settings, { requiredKeys: [] }),
      change,
      fc.boolean(),
      async (flat, [key, value], save_model_defaults) => {
        spool.configure({ lockfile: { save_model_defaults } });
        const original = await spool.createSession(nested(flat));
        const lockfile = await lock(spool, original);
        expect(await lock(spool, await spool.createSession(undefined, { lockfile, trust: true }))).toBe(lockfile);

        const { config } = await spool.api<{ config: JsonObject }>(`GET /v1/sessions/${original.id}/pin`);
        const pinned = key.split('.').reduce((table, part) => table[part] as JsonObject, config) as unknown;
        fc.pre(
          key === 'deny_read'
            ? !(value as string[]).every((glob) => (pinned as string[]).includes(glob))
            : JSON.stringify(pinned) !== JSON.stringify(value),
        );
        const refusal = await refusedReplay(spool, lockfile, { config: nested({ [key]: value }), trust: true });
        expect(refusal).toMatchObject({
          code: 'lockfile_mismatch',
          details: { differences: expect.arrayContaining([expect.objectContaining({ key })]) },
        });
      },
    ),
    { seed: 3, numRuns: 150 },
  );
});

test('a replay in a fresh state folder with other defaults sends the same request', async () => {
  const model = await fakeModel(() => say('ok'));
  const files = { 'AGENTS.md': 'rules', 'base.md': 'Be brief.' };
  const mine = { sandbox: { allow_read: ['/opt/sdk'] }, profiles: { p: { verbosity: 'low' } } };
  const here = await startSpool({ model, files, config: { effort: 'high', ...mine } });
  const other = {
    effort: 'low',
    service_tier: 'flex',
    sandbox: { allow_read: ['~/sdk'] },
    developer_instructions: 'Mine.',
    features: { skills: false },
    models: { 'fake/model': { max_output_tokens: 99 } },
  };
  const there = await startSpool({ model, files, config: other });
  await here.cli([
    'run',
    'hi',
    '--profile',
    'p',
    '-c',
    'instructions_file=base.md',
    '-c',
    'lockfile.export_dir=locks/new',
  ]);
  const { stdout: lockfile } = await here.cli(['session', 'lock', 'last']);
  const session = await here.api<{ id: string }>(`GET /v1/sessions/last?workspace=${here.workspace}`);
  writeFiles(there.workspace, { 'l.toml': `\uFEFF${lockfile.replaceAll('\n', '\r\n')}` });

  expect((await there.cli(['run', 'hi', '--lockfile', 'l.toml'])).code).toBe(0);

  const [sent, replayed] = model.requests.map(({ body: { input, prompt_cache_key, ...rest }, instructions }) => ({
    instructions,
    ...rest,
  }));
  expect(replayed).toEqual(sent);
  const replay = await there.createSession(undefined, { lockfile });
  expect(await there.api(`GET /v1/sessions/${replay.id}/pin`)).toMatchObject({ config: { sandbox: other.sandbox } });
  expect(sent).toMatchObject({ instructions: 'Be brief.', reasoning: { effort: 'high' }, text: { verbosity: 'low' } });
  expect(await lock(here, session)).toBe(lockfile);
  expect(readFileSync(join(here.workspace, `locks/new/${session.id}.config.lock.toml`), 'utf8')).toBe(lockfile);
  expect(lockfile).not.toMatch(new RegExp(`${here.root}|profile|instructions_file|export_dir|sdk|127\\.0\\.0\\.1`));
  expect(parse(lockfile)).toMatchObject({
    version: 1,
    config: { features: { agents_md: true, skills: true, subagents: true } },
    hashes: { agents_md: { 'AGENTS.md': expect.any(String) }, tools: { read: expect.any(String) } },
  });

  writeFiles(there.workspace, { 'AGENTS.md': 'other rules' });
  const refused = await there.cli(['run', 'hi', '--lockfile', 'l.toml', '-c', 'effort=max']);
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(/effort\n +locked: "high"\n +now: +"max"[\s\S]*hashes\.agents_md\."AGENTS\.md"/);
  expect(model.requests).toHaveLength(2);
  here.configure({ effort: 'none', instructions: 'Be brief.', profiles: { p: { verbosity: 'low' } } });
  expect((await here.cli(['session', 'lock', 'last', '--diff'])).stdout).toBe('effort\n  - "high"\n  + "none"\n');
});

test('a lockfile of another version, or one that oversteps, is refused', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  const lockfile = await lock(spool, await spool.createSession());
  const older = lockfile.replace(/spool_version = ".*"/, 'spool_version = "0.0.1"');
  const waived = { lockfile: { allow_version_mismatch: true } };

  expect((await refusedReplay(spool, older)).hint).toContain('lockfile.allow_version_mismatch = true');
  await spool.createSession(waived, { lockfile: older });
  expect((await refusedReplay(spool, older, { config: { ...waived, effort: 'low' } })).message).toContain('effort');
  expect((await refusedReplay(spool, lockfile.replace('\nversion = 1', '\nversion = 2'))).code).toBe(
    'invalid_lockfile',
  );
  expect((await refusedReplay(spool, `${lockfile}\n[config.providers.x]`)).message).toContain(
    'providers: only the user',
  );
  expect((await refusedReplay(spool, lockfile.replace('max_steps', 'max_stesp'))).message).toContain(
    'Did you mean max_steps?',
  );
  expect((await refusedReplay(spool, lockfile.replace('"**/.env", ', ''))).message).toContain('deny_read');

  const wider = lockfile.replace('"workspace-write"', '"full-access"');
  expect((await refusedReplay(spool, wider)).code).toBe('needs_trust');
  expect((await refusedReplay(spool, `${lockfile}\n[config.mcp_servers.x]\ncommand = ["x"]`)).code).toBe('needs_trust');
  writeFiles(spool.workspace, { 'l.toml': wider });
  await spool.cli(['trust', '--lockfile', 'l.toml']);
  await spool.createSession(undefined, { lockfile: wider });
});

test("a lockfile holds no server's secrets or paths, and no catalogue values if so asked", async () => {
  const mcp_servers = { docs: { command: ['/planted/missing-server'], env: { TOKEN: 'planted' }, allow: ['search'] } };
  const spool = await startSpool({ config: { model: 'openai/gpt-6.2-sol', mcp_servers } });
  const session = await spool.createSession({ verbosity: 'low' });
  const lockfile = await lock(spool, session);
  expect(lockfile).not.toContain('planted');
  expect(parse(lockfile).config).toMatchObject({
    effort: 'medium',
    context_window: 272_000,
    mcp_servers: { docs: { allow: ['search'] } },
  });
  await spool.createSession(undefined, { lockfile });

  spool.configure({ lockfile: { save_model_defaults: false } });
  expect(await lock(spool, session)).toContain('verbosity');
  expect(await lock(spool, session)).not.toMatch(/effort|context_window/);
  expect((await refusedReplay(spool, lockfile)).message).toContain('mcp_servers.docs has no command');
});

test("a secret in a server's command or address reaches no pin, lockfile or trust prompt", async () => {
  const commands = [
    ['--header', 'Authorization: Bearer planted'],
    ['-e', 'API_TOKEN=planted'],
    ['postgres://u:planted@db/x'],
    ['--api-key', 'planted'],
  ];
  const mcp_servers = {
    ...Object.fromEntries(
      commands.map((words, index) => [`s${index}`, { command: ['false', ...words], env: { A: 'planted' } }]),
    ),
    web: { url: `${(await fakeModel([])).url}/planted0123456789abcdef/mcp` },
    plain: { command: ['false', '--stdio'], env: { A: 'planted' } },
  };
  const spool = await startSpool({ model: await fakeModel([]), config: { mcp_servers } });
  const session = await spool.createSession();
  const lockfile = await lock(spool, session);

  expect(lockfile + JSON.stringify(await spool.api(`GET /v1/sessions/${session.id}/pin`))).not.toContain('planted');
  await spool.createSession(undefined, { lockfile });
  const refusal = await refusedReplay(spool, lockfile.replace('[config.mcp_servers.plain]', '$&\ntimeout = "1s"'));
  expect(JSON.stringify(refusal)).toMatch(/^(?!.*planted).*needs_trust.*--stdio/);
});

test('a failed export fails the creation and names the path', async () => {
  const spool = await startSpool({ model: await fakeModel([]), config: { lockfile: { export_dir: 'a-file/locks' } } });
  writeFileSync(join(spool.home, 'a-file'), '');
  expect((await spool.refusal('POST /v1/sessions', { workspace: spool.workspace })).message).toContain(
    join(spool.home, 'a-file/locks'),
  );
  expect((await spool.api('GET /v1/sessions')).items).toEqual([]);
});
