import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { DoctorCheck } from '../server/contract/daemon.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { eventually, type SetUp } from './support/spool.ts';
import { type Call, failure, hasSandbox, processesWith, setUpTools, textOf } from './support/tools.ts';

const shell = (command: string, more = {}): Call => ['shell', { command, ...more }];
const isLinux = process.platform === 'linux';
const succeeded = expect.stringMatching(/\[Exit code 0.\]$/);
const failed = failure(/Exit code/);

async function setUpRepository(setUp: SetUp = {}) {
  const tools = await setUpTools(setUp);
  const { root, workspace, env } = tools.spool;
  writeFiles(root, { '.gitconfig': '[user]\nname = A\nemail = a@example.com', '.config/git/ignore': '*.swp' });
  const git = (...args: string[]) => execFileSync('git', args, { cwd: workspace, env, encoding: 'utf8' }).trim();
  git('init', '-q');
  git('commit', '-qm', 'Start', '--allow-empty');
  return { ...tools, git };
}

async function ownServer() {
  const requests: unknown[] = [];
  const server = createServer(({ url }, response) => response.end(`served ${requests.push(url)}`)).listen(
    0,
    '127.0.0.1',
  );
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, address: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

/** `node get.cjs URL [proxy]`: a request, made directly or as a package manager makes it. */
const client = {
  'get.cjs': `
    const [url, proxied] = process.argv.slice(2);
    const proxy = new URL(process.env.HTTP_PROXY);
    const credentials = btoa(decodeURIComponent(proxy.username + ':' + proxy.password));
    const headers = { host: new URL(url).host, 'proxy-authorization': 'Basic ' + credentials };
    require('http').get(proxied ? { host: '127.0.0.1', port: proxy.port, path: url, headers } : url, (response) => {
      process.exitCode = response.statusCode === 200 ? 0 : 1;
      response.pipe(process.stdout);
    });`,
};

describe.skipIf(!hasSandbox)('in the sandbox', () => {
  test('npm test and git commit work, and nothing outside or protected is written', async () => {
    const { spool, openSession, git, content, path } = await setUpRepository({
      files: {
        'package.json': '{ "scripts": { "test": "node --test" } }',
        'a.test.js': `require('node:test')('uses a temp folder', () => require('fs').mkdtempSync(require('os').tmpdir() + '/x'))`,
        'spool.toml': '# mine\n',
        '.env': 'A=1',
        'notes.swp': '',
        '.husky/_/.gitignore': '*',
      },
    });
    git('init', '-q', '../nested');
    git('init', '-q', 'ignored.swp');
    git('config', 'core.hooksPath', '.husky/_');
    const config = content('.git/config');
    const session = await openSession();
    expect(
      await session.results([
        shell('npm test'),
        shell('git add -A && git commit -m Work'),
        shell('mkdir -p "$npm_config_cache" && echo x > "$npm_config_cache/x"'),
      ]),
    ).toEqual([expect.stringMatching(/pass 1.*Exit code 0/s), succeeded, succeeded]);
    expect(git('ls-tree', '--name-only', 'HEAD').split('\n')).toEqual(['a.test.js', 'package.json', 'spool.toml']);

    const targets = [
      ...['../outside', '../nested/file', '.git/hooks/pre-commit', '.git/config', 'ignored.swp/.git/hooks/pre-commit'],
      ...['.husky/_/pre-commit', 'spool.toml', 'spool.dismissed.toml'],
    ];
    const attempts = [...targets.map((target) => `echo x >> ${target}`), 'mv .git other', 'rm spool.toml'];
    expect(await session.results(attempts.map((command) => shell(command)))).toEqual(attempts.map(() => failed));
    expect(targets.filter((target) => existsSync(path(target)))).toEqual(['.git/config', 'spool.toml']);
    expect([content('.git/config'), content('spool.toml')]).toEqual([config, '# mine\n']);
    expect(await session.shell('touch ../outside')).toEqual(failure(/set outside_sandbox/));
    expect(readdirSync(spool.workspace)).not.toContain('spool.dismissed.toml');
  });

  test('the state folder, credentials and deny_read files are out of sight', async () => {
    const { spool, openSession } = await setUpTools({
      config: { deny_read: ['private/'] },
      files: { '.env': 'hush', 'app [1]/tls.key': 'hush', 'private/a': 'hush', '.env.example': 'open' },
    });
    writeFiles(spool.root, { '.ssh/id_ed25519': 'hush', '.aws/credentials': 'hush', '.npmrc': '_authToken=hush' });
    writeFiles(spool.root, { '.zshrc': 'export OPENAI_API_KEY=hush' });
    const session = await openSession();
    const look = `grep -rs -e hush -e ${spool.daemon.token} -e open "$HOME"; ls "${spool.home}"/*.*`;
    const seen = textOf(await session.shell(look));
    expect(seen).toContain('.env.example:open');
    expect(seen).not.toMatch(/hush|daemon\.json|spool\.db|config\.toml/);
    writeFiles(spool.workspace, { 'app [1]/.env.local': 'hush' });
    expect(textOf(await session.shell(look))).not.toContain('hush');
  });

  test("a host asks for approval once, and the daemon's port stays shut whatever is allowed", async () => {
    const { spool, openSession } = await setUpTools({ files: client });
    const { address, requests } = await ownServer();
    const session = await openSession();
    const get = shell(`node get.cjs http://${address}/ proxy`);
    expect(await session.shell(`node get.cjs http://${address}/`)).toEqual(failed);
    const { approval } = await session.callAndAnswer(get, 'always');
    expect(approval).toMatchObject({ kind: 'host', subject: address });
    expect(requests).toEqual([]);
    expect(await (await openSession()).results([get])).toEqual([expect.stringMatching(/^served 1/)]);

    const elsewhere = await openSession(undefined, scratchFolder(client));
    await elsewhere.callAndAnswer(get, 'deny');
    expect(requests).toHaveLength(1);

    spool.configure({ sandbox: { allow_hosts: ['127.0.0.1', 'localhost'] } });
    const allowed = await openSession(undefined, scratchFolder(client));
    const health = `${spool.daemon.url}/v1/health`;
    const atDaemon = [health, `${health} proxy`, `${health.replace('127.0.0.1', 'localhost')} proxy`];
    expect(await allowed.results([get, ...atDaemon.map((target) => shell(`node get.cjs ${target}`))])).toEqual([
      expect.stringMatching(/^served 2/),
      ...atDaemon.map(() => failed),
    ]);
  });

  test("git works in a linked worktree, and a .git file that names another's repository gains nothing", async () => {
    const { spool, openSession, git } = await setUpRepository();
    git('worktree', 'add', '-q', '../linked');
    const linked = await openSession(undefined, join(spool.root, 'linked'));
    expect(
      await linked.results([
        shell('echo a > a && git add -A && git commit -m Linked'),
        ...['.git', '../project/.git/config', '../project/.git/hooks/x', '../project/file'].map((target) =>
          shell(`echo >> ${target}`),
        ),
      ]),
    ).toEqual([succeeded, failed, failed, failed, failed]);
    expect(git('log', '-1', '--format=%s', 'linked')).toBe('Linked');

    const copy = scratchFolder({ '.git': readFileSync(join(spool.root, 'linked/.git')) });
    expect(await (await openSession(undefined, copy)).shell('git branch stray')).toEqual(failed);
  });

  test('git works beside tracked hidden files, and never commits one as changed or deleted', async () => {
    const { spool, openSession, git, content } = await setUpRepository({
      config: { deny_read: ['private/'] },
      files: {
        "private/deep [1]/it's tracked": 'hush',
        '.env': 'A=hush\n'.repeat(30),
        '.npmrc': 'save-exact=true\n//registry.example/:_authToken=hush\n',
      },
    });
    git('add', '-A');
    git('commit', '-qm', 'Hidden files');
    const session = await openSession();
    const results = await session.results([
      shell('git status --short; git diff'),
      shell('cat .env .npmrc private/*/*; npm config get save-exact'),
      shell('echo a > a && git add -A && git commit -qm One && echo b >> a && git stash -q && git stash pop -q'),
    ]);
    expect(results).toEqual(['[Exit code 0.]', expect.stringMatching(/deny_read.*true\n\[Exit code 0/s), succeeded]);
    expect(JSON.stringify(results)).not.toContain('hush');
    expect(git('status', '--short')).toBe('M a');

    writeFiles(spool.workspace, { '.env': 'A=unstaged' });
    expect(await session.shell('git diff; git commit -qam Two')).toMatch(/^(?!.*unstaged).*Exit code 0/s);
    expect(git('diff', '--name-only', 'HEAD~2', 'HEAD')).toBe('a');
    expect([git('status', '--short'), content('.env')]).toEqual(['M .env', 'A=unstaged']);

    writeFiles(spool.workspace, { '.gitattributes': '.env filter=crypt' });
    expect(await session.shell('git add -A')).toEqual(failure(/by name/));
  });

  test('a repository that a command creates works, without the hooks and programs that it was given', async () => {
    const { openSession, path, content } = await setUpTools();
    const session = await openSession();
    expect(await session.shell('git init -q plain && git clone -q plain copy 2>/dev/null')).toBe('[Exit code 0.]');
    const plant = 'git config user.name A && git config core.fsmonitor x && touch "$(git rev-parse --git-dir)/hooks/x"';
    const result = await session.shell(
      `git init -q && ${plant} && git init -q --separate-git-dir store sub && cd sub && ${plant}`,
    );
    expect(result).toMatch(/\.git\/hooks could run a program, so it was set aside/);
    for (const folder of ['.git', 'store']) {
      expect(existsSync(path(`${folder}/hooks/x`))).toBe(false);
      expect(content(`${folder}/config`)).toMatch(/^(?!.*fsmonitor).*name = A/s);
      expect(content(`${folder}/config.untrusted`)).toContain('fsmonitor');
    }
    expect(await session.shell('git status')).toEqual(succeeded);
  });

  test.runIf(isLinux)("a background server is reached by its own session's commands alone", async () => {
    const { address } = await ownServer();
    const server = `require('http').createServer((_, r) => r.end('dev')).listen(3000, () => console.log('up'))`;
    const { spool, openSession } = await setUpTools({ files: { ...client, 'dev.cjs': server } });
    const [session, other] = [await openSession(), await openSession()];
    const started = textOf(await session.shell('node dev.cjs', { background: true }));
    expect(started).toContain('later commands can reach');
    const get = 'node get.cjs http://127.0.0.1:3000/';
    await eventually(async () => expect(await session.shell(get)).toMatch(/^dev/));
    expect(await other.shell(get)).toEqual(failed);

    const outside = [`node get.cjs http://${address}/`, `node get.cjs ${spool.daemon.url}/v1/health`, 'touch ../x'];
    expect(await session.results(outside.map((command) => shell(command)))).toEqual(outside.map(() => failed));
    const proxied = shell(`node get.cjs http://${address}/ proxy`);
    await session.callAndAnswer(proxied, 'always');
    expect(await session.results([proxied])).toEqual([expect.stringMatching(/^served 1/)]);

    await session.call('output', { id: /id="(\w+)"/.exec(started)?.[1], stop: true });
    expect(processesWith(join(spool.home, 'sandbox/tmp'))).toEqual([]);
  });

  test.runIf(isLinux)('the placeholders of project files mark no workspace, and outlast no crash', async () => {
    const { spool, openSession, content } = await setUpTools({ files: { 'inner/a': '' } });
    const session = await openSession();
    await session.shell('sleep 600', { background: true });
    expect(readdirSync(spool.workspace)).toContain('spool.toml');
    const inner = join(spool.workspace, 'inner');
    expect((await openSession(undefined, inner)).workspace).toBe(inner);
    expect(await session.call('write', { path: 'spool.toml/a', content: '' })).toEqual(failure(/Spool's settings/));

    expect(await session.call('list', {})).toBe('inner/');
    await session.callAndAnswer(['write', { path: 'spool.toml', content: '# new', outside_sandbox: true }], 'once');
    expect(content('spool.toml')).toBe('# new');
    expect(await spool.cli(['session', 'undo', session.id])).toMatchObject({ code: 0 });

    // As in a power cut, the sandbox's helper gets no time to clean up.
    const [helper = ''] = processesWith(`sandbox.js ${spool.home}`);
    process.kill(Number.parseInt(helper, 10), 'SIGSTOP');
    await spool.kill();
    process.kill(Number.parseInt(helper, 10), 'SIGKILL');
    await spool.start();
    expect(readdirSync(spool.workspace)).toEqual(['inner']);
    expect(processesWith(join(spool.home, 'sandbox/tmp'))).toEqual([]);
  });

  test.runIf(isLinux)('an empty workspace can be cloned into, and gains no project file by it', async () => {
    const { spool, openSession, git } = await setUpRepository({ files: { a: '', 'spool.toml': '' } });
    git('add', '-A');
    git('commit', '-qm', 'Files');
    const empty = scratchFolder();
    const result = await (await openSession({ sandbox: { allow_read: [spool.workspace] } }, empty)).shell(
      `git clone -q "${spool.workspace}" .`,
    );
    expect(result).toMatch(/Exit code 0. spool.toml holds Spool's settings, so it was set aside/);
    expect(readdirSync(empty)).toEqual(['.git', 'a', 'spool.toml.untrusted']);
  });

  test.runIf(isLinux)("git's config reaches commands without its credentials", async () => {
    const { openSession, git, content } = await setUpRepository();
    git('remote', 'add', 'origin', 'https://me:hush@git.example/a.git');
    git('config', 'http.extraHeader', 'Authorization: Basic hush');
    git('config', '--global', 'github.token', 'hush');
    for (const permissions of ['workspace-write', 'read-only']) {
      const seen = await (await openSession({ permissions })).shell('git remote -v; git config --list');
      expect(seen).toMatch(/^(?!.*hush)origin\thttps:\/\/git.example\/a.git.*user.name=A/s);
    }
    expect(content('.git/config')).toContain('me:hush@');
  });

  test('a read-only session looks but cannot write, nor ask to', async () => {
    const { spool, openSession } = await setUpTools({ files: { a: 'one' } });
    const session = await openSession({ permissions: 'read-only' });
    const results = await session.results([shell('echo x > b'), shell('echo x > b', { outside_sandbox: true })]);
    expect(results).toEqual([failure(/./), failure(/./)]);
    expect(readdirSync(spool.workspace)).toEqual(['a']);
  });
});

test('a rule for npm test covers plain arguments, and nothing that a shell would add', async () => {
  const programs = scratchFolder({ npm: '#!/bin/sh\necho "$@" >> ../ran' });
  chmodSync(join(programs, 'npm'), 0o755);
  const { spool, openSession } = await setUpTools({ env: { PATH: `${programs}:${process.env.PATH}` } });
  const session = await openSession();
  const outside = (command: string) => shell(command, { outside_sandbox: true });
  const ran = join(spool.root, 'ran');
  const { approval } = await session.callAndAnswer(outside('npm test'), 'always', () =>
    expect(existsSync(ran)).toBe(false),
  );
  expect(approval).toMatchObject({ kind: 'command', subject: 'npm test', rule: 'npm test' });
  expect(await session.results([outside('npm test'), outside('npm test -- src/a.js')])).toEqual([succeeded, succeeded]);

  const additions = [
    '; true',
    ' && true',
    '\ntrue',
    ' | cat',
    ' > out',
    ' $(true)',
    ' "a`true`"',
    ' --prefix=x',
    ' ../x',
    's',
  ];
  for (const addition of additions) await session.callAndAnswer(outside(`npm test${addition}`), 'deny');
  expect(readFileSync(ran, 'utf8')).toBe('test\ntest\ntest -- src/a.js\n');
});

test.runIf(isLinux)('without a sandbox every command asks first, and doctor says how to get one', async () => {
  const programs = scratchFolder({ bwrap: '#!/bin/sh\necho "bwrap: no namespaces here"; exit 1' });
  chmodSync(join(programs, 'bwrap'), 0o755);
  const { spool, openSession, path } = await setUpTools({ env: { PATH: `${programs}:${process.env.PATH}` } });
  const session = await openSession();
  const { approval, result } = await session.callAndAnswer(shell('touch a'), 'once', () =>
    expect(existsSync(path('a'))).toBe(false),
  );
  expect(approval?.question).toMatch(/not be in a sandbox/);
  expect(result).toEqual(succeeded);
  const { checks } = await spool.api<{ checks: DoctorCheck[] }>('GET /v1/doctor');
  expect(checks.find(({ name }) => name === 'sandbox')).toMatchObject({
    status: 'WARN',
    message: expect.stringMatching(/install bubblewrap/),
  });
});
