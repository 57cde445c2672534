import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Grant, ShownSetting } from '../server/contract/config.ts';
import type { Pin } from '../server/contract/settings.ts';
import { fakeModel, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { startSpool, type TestSpool } from './support/spool.ts';

const project = (spool: TestSpool, text: string) => writeFiles(spool.workspace, { 'spool.toml': text });
const refusedSession = (spool: TestSpool, more = {}) =>
  spool.refusal('POST /v1/sessions', { workspace: spool.workspace, ...more });

test('each layer wins over the one before, key by key, and `config show` says which did', async () => {
  const spool = await startSpool({
    model: await fakeModel([]),
    config: {
      ...{ effort: 'low', verbosity: 'low', temperature: 0.1, service_tier: 'flex', deny_read: ['user.txt'] },
      budget: { max_steps: 5, max_tokens: 100 },
      models: { 'fake/model': { context_window: 9000, effort: 'max' } },
      profiles: { fast: { temperature: 0.3, service_tier: 'auto' } },
      mcp_servers: { docs: { command: ['docs'], env: { TOKEN: 'planted' } } },
    },
    files: {
      'spool.toml': 'verbosity = "high"\ntemperature = 0.2\ndeny_read = ["project.txt"]\n[budget]\nmax_steps = 6',
    },
  });

  const { stdout } = await spool.cli(['config', 'show', '--json', '--profile', 'fast', '-c', 'service_tier=priority']);

  const shown = Object.fromEntries(
    JSON.parse(stdout).items.map(({ key, value, layer }: ShownSetting) => [key, [value, layer]]),
  );
  expect(shown).toMatchObject({
    permissions: ['workspace-write', 'defaults'],
    context_window: [9000, 'model'],
    effort: ['low', 'user'],
    'budget.max_tokens': [100, 'user'],
    'budget.max_steps': [6, 'project'],
    verbosity: ['high', 'project'],
    temperature: [0.3, 'profile'],
    service_tier: ['priority', 'flags'],
    deny_read: [expect.arrayContaining(['**/.env', 'user.txt', 'project.txt']), 'project'],
  });
  expect(stdout).not.toContain('planted');
  expect((await spool.cli(['config', 'show'])).stdout).toMatch(/^verbosity +project +"high"$/m);
});

test('a faulty project file names itself, the key or line, and what was expected', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  for (const [text, problem] of [
    ['efort = "low"', /efort: unknown key\. Did you mean effort\?/],
    ['[budget]\nmax_step = 3', /budget\.max_step: unknown key\. Did you mean max_steps\?/],
    ['effort = "lots"', /effort: expected one of .*"low"/],
    ['\n\nmodel = ', /line 3/],
    ['instructions_file = "gone.md"', /instructions_file: .*gone\.md does not exist/],
    ['instructions = "a"\ninstructions_file = "b"', /both set/],
    ['[mcp_servers.x]\nallow = []', /mcp_servers\.x: expected either command or url/],
    ...['providers.x', 'daemon', 'sessions', 'team', 'lockfile', 'queue'].map(
      (key) => [`[${key}]`, /only the user may set this/] as const,
    ),
    ['notify = ["x"]', /notify: only the user/],
  ] as const) {
    project(spool, text);
    const { code, message } = await refusedSession(spool);
    expect(code).toBe('invalid_config');
    expect(message).toContain(join(spool.workspace, 'spool.toml'));
    expect(message).toMatch(problem);
  }
  project(spool, '[profiles.fast]');
  expect((await refusedSession(spool, { profile: 'fsat' })).message).toContain('Did you mean fast?');
  expect((await spool.api('GET /v1/sessions')).items).toEqual([]);
});

test('a deny_read pattern that would hide nothing is refused', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  for (const glob of [`${spool.workspace}/secrets`, 'config\\prod.yml', 'secrets ', '~/notes']) {
    project(spool, `deny_read = ['${glob}']`);
    expect((await refusedSession(spool)).message, glob).toMatch(/spool\.toml.*deny_read/);
  }
  project(spool, "deny_read = ['/secrets', 'app/\\[id\\]']");
  await spool.createSession();
});

test('files saved on Windows give the pin of clean ones', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  const files = {
    'spool.toml': 'instructions_file = "prompts/é b.md"\ndeveloper_instructions = """\nune\ndeux"""\n',
    'prompts/é b.md': 'Soyez\nbref é\n',
    'AGENTS.md': 'one\ntwo\n',
  };
  const pinNow = async () => spool.api(`GET /v1/sessions/${(await spool.createSession()).id}/pin`);
  writeFiles(spool.workspace, files);
  const clean = await pinNow();
  for (const [name, text] of Object.entries(files))
    writeFiles(spool.workspace, { [name]: `\uFEFF${text.replaceAll('\n', '\r\n')}` });

  expect(clean.config).toMatchObject({ instructions: 'Soyez\nbref é\n', developer_instructions: 'une\ndeux' });
  expect(await pinNow()).toEqual(clean);
});

test("a project's schema cannot keep the daemon busy", async () => {
  const spool = await startSpool({ model: await fakeModel([say(`"${'a'.repeat(60)}!"`)]) });
  project(spool, 'output_schema = { type = "string", pattern = "^(a+)+$" }');
  expect((await spool.ask(await spool.createSession(), 'hi')).error?.message).toContain('timed out');
});

test('a table has room for any letters', async () => {
  const spool = await startSpool({ model: await fakeModel([]), config: { service_tier: '日本語' } });
  expect((await spool.cli(['config', 'show'])).stdout).toMatch(/^service_tier +user +"日本語"$/m);
});

test('a broken spool.toml stops no session that exists', async () => {
  const spool = await startSpool({ model: await fakeModel([say('fine')]) });
  const session = await spool.createSession();
  project(spool, '[[[');
  expect((await spool.ask(session, 'hi')).answer).toBe('fine');
});

test('`init` writes a spool.toml that fits the project, names the model, and overwrites nothing', async () => {
  const files = { 'package.json': '{"scripts": {"test": "vitest"}}', 'src/a.js': '' };
  const spool = await startSpool({ model: await fakeModel([]), files });

  expect((await spool.cli(['init'])).code).toBe(0);

  const text = readFileSync(join(spool.workspace, 'spool.toml'), 'utf8');
  for (const line of ['model = "fake/model"', 'path = "src"', 'command = ["npm", "test"]'])
    expect(text).toContain(line);
  expect((await spool.cli(['config', 'show'])).stdout).toMatch(/^model +project/m);
  expect(await spool.cli(['init'])).toMatchObject({ code: 2, stderr: expect.stringContaining('exists already') });
});

describe('trust', () => {
  test('all that would run, reach, read or allow more needs it; nothing else does', async () => {
    const spool = await startSpool({ model: await fakeModel([]), files: { 'inside.md': 'ok', '.env': 'KEY=1' } });
    writeFiles(spool.root, { 'outside.md': 'private' });
    symlinkSync(join(spool.root, 'outside.md'), join(spool.workspace, 'link.md'));
    for (const [text, key] of [
      ['permissions = "full-access"', 'permissions'],
      ['instructions_file = "../outside.md"', 'instructions_file'],
      ['instructions_file = "../missing.md"', 'instructions_file'],
      ['instructions_file = "link.md"', 'instructions_file'],
      ['developer_instructions_file = ".env"', 'developer_instructions_file'],
      ['mcp_servers.x.command = ["touch", "ran"]', 'mcp_servers.x'],
      ['sandbox.allow_hosts = ["example.test"]', 'sandbox.allow_hosts'],
      ['shell.pass_env = ["NPM_TOKEN"]', 'shell.pass_env'],
      ['worktree.setup = ["make"]', 'worktree.setup'],
      ['profiles.p.permissions = "full-access"', 'permissions'],
    ] as const) {
      project(spool, text);
      const refusal = await refusedSession(spool, text.startsWith('profiles') ? { profile: 'p' } : {});
      expect(refusal, text).toMatchObject({ code: 'needs_trust', details: { grants: [{ key }] } });
    }
    expect(() => readFileSync(join(spool.workspace, 'ran'))).toThrow();

    project(
      spool,
      'permissions = "read-only"\ninstructions_file = "inside.md"\nprofiles.p.permissions = "full-access"',
    );
    await spool.createSession();
    project(spool, 'permissions = "full-access"');
    await spool.createSession({ permissions: 'read-only' });
  });

  test("a project cannot undo the user's own profile or limit on cost", async () => {
    const config = { budget: { max_cost_usd: 1 }, profiles: { safe: { permissions: 'read-only' } } };
    const spool = await startSpool({ model: await fakeModel([]), config });
    project(spool, 'budget.max_cost_usd = 999\nprofiles.safe.permissions = "workspace-write"');
    expect((await refusedSession(spool, { profile: 'safe' })).message).toMatch(/permissions, budget\.max_cost_usd/);
    project(spool, 'budget.max_steps = 1000000');
    expect((await refusedSession(spool)).message, 'nor lift a default').toContain('budget.max_steps');
  });

  test('revoking it, or taking a key out, reaches sessions that exist; a broken file does not', async () => {
    const spool = await startSpool({ model: await fakeModel(() => say('ok')) });
    const asks = (variables: string) => `permissions = "full-access"\nshell.pass_env = [${variables}]`;
    project(spool, asks('"A_TOKEN", "B_TOKEN"'));
    await spool.cli(['trust']);
    const session = await spool.createSession();
    const allowed = async () => {
      await spool.ask(session, 'hi');
      const { config } = await spool.api<Pin>(`GET /v1/sessions/${session.id}/pin`);
      return [config.permissions, ...config.shell.pass_env];
    };

    project(spool, '[[[');
    await spool.killAndRestart();
    expect(await allowed()).toEqual(['full-access', 'A_TOKEN', 'B_TOKEN']);
    project(spool, asks('"A_TOKEN"'));
    expect(await allowed()).toEqual(['full-access', 'A_TOKEN']);
    await spool.cli(['trust', '--revoke']);
    expect(await allowed()).toEqual(['workspace-write']);
    expect(await spool.eventsOfType(session, 'warning')).toHaveLength(2);
  });

  test('it is bound to the content and the workspace, and --trust lasts for one call', async () => {
    const spool = await startSpool({ model: await fakeModel(() => say('ok')) });
    const hosts = (host: string) => `sandbox.allow_hosts = ["${host}"]`;
    project(spool, hosts('a.test'));

    expect(await spool.cli(['run', 'hi'])).toMatchObject({ code: 3, stderr: expect.stringContaining('spool trust') });
    expect((await spool.cli(['run', '--trust', 'hi'])).code).toBe(0);
    expect((await refusedSession(spool)).code).toBe('needs_trust');
    expect((await spool.cli(['trust'])).stdout).toContain('sandbox.allow_hosts = ["a.test"]');
    project(spool, `# A comment changes nothing.\neffort = "low"\n${hosts('a.test')}`);
    await spool.createSession();

    const clone = join(spool.root, 'clone');
    mkdirSync(clone);
    writeFiles(clone, { 'spool.toml': hosts('a.test') });
    expect((await refusedSession(spool, { workspace: clone })).code).toBe('needs_trust');

    project(spool, hosts('b.test'));
    const seen = await spool.api<{ grants: Grant[] }>('POST /v1/trust', { workspace: spool.workspace });
    project(spool, hosts('c.test'));
    await spool.api('POST /v1/trust', { workspace: spool.workspace, grant: seen.grants.map(({ id }) => id) });
    expect((await refusedSession(spool)).code, 'what changed after it was seen').toBe('needs_trust');

    project(spool, hosts('a.test'));
    await spool.cli(['trust', '--revoke']);
    expect((await refusedSession(spool)).code).toBe('needs_trust');
  });
});
