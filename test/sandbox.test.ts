import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { DoctorCheck } from '../server/contract/daemon.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import type { SetUp } from './support/spool.ts';
import { type Call, failure, hasSandbox, setUpTools, textOf } from './support/tools.ts';

const shell = (command: string, more = {}): Call => ['shell', { command, ...more }];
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
      },
    });
    git('init', '-q', '../nested');
    git('init', '-q', 'ignored.swp');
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
      ...['spool.toml', 'spool.dismissed.toml'],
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

  test('git never commits a hidden file as changed or deleted', async () => {
    const { openSession, git } = await setUpRepository({
      config: { deny_read: ['private/'] },
      files: { 'private/deep/tracked': 'hush', '.npmrc': 'hush' },
    });
    git('add', '-A');
    git('commit', '-qm', 'Hidden files');
    const results = await (await openSession()).results([
      shell('echo a > a; grep -r hush private .npmrc; git add -A private'),
      shell('git add a && git commit -m Mine'),
    ]);
    expect(results).toEqual([failure(/by name/), succeeded]);
    expect(JSON.stringify(results)).not.toContain('hush');
    expect(git('show', '--name-only', '--format=')).toBe('a');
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

test.runIf(process.platform === 'linux')(
  'without a sandbox every command asks first, and doctor says how to get one',
  async () => {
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
  },
);
