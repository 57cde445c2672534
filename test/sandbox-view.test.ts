import { chmodSync, existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { scratchFolder, writeFiles } from './support/files.ts';
import { git, initRepository } from './support/git.ts';
import { eventually } from './support/spool.ts';
import { failure, hasSandbox, setUpTools, textOf } from './support/tools.ts';

function link(root: string, path: string, target: string): void {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  symlinkSync(target, join(root, path));
}

describe.skipIf(!hasSandbox)('a sandboxed command', () => {
  test('sees no other project and nothing else of the person, wherever it is kept', async () => {
    const { spool, openSession } = await setUpTools({ files: { own: 'open' } });
    const elsewhere = scratchFolder({ '.env': 'hush' });
    const others = [
      'other/.env',
      'other/main.js',
      'Documents/tax',
      '.config/unheard-of/login',
      '.local/share/x/auth',
      '.virtualenvs/shop/.env',
      '.nvm/versions/node/v22/etc/npmrc',
    ];
    writeFiles(spool.root, Object.fromEntries(others.map((name) => [name, 'hush'])));
    link(spool.workspace, 'planted', '../other');
    for (const permissions of ['workspace-write', 'read-only']) {
      const session = await openSession({ permissions });
      const seen = textOf(await session.shell(`grep -Rs -e hush -e open . ~ "${elsewhere}"`));
      expect(seen).toContain('own:open');
      expect(seen).not.toContain('hush');
      expect(await session.shell('cat ../other/main.js')).toEqual(failure(/sandbox.allow_read/));
    }
  });

  test("runs the programs on the caller's PATH with their installations, and sees nothing beside them", async () => {
    const tools = scratchFolder();
    const onPath = ['current/bin', 'links', 'vendor/bin', 'checkout/bin', 'scripts', 'work/bin', 'manager/shims'];
    const PATH = [...onPath.map((folder) => join(tools, folder)), process.env.PATH].join(':');
    const { spool, openSession } = await setUpTools({ env: { PATH } });
    const withLibrary = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/text"';
    const programs = {
      'versions/1/bin/managed': withLibrary,
      'apps/linked/bin/main': withLibrary,
      'manager/shims/shim': '#!/bin/sh\ncat "$(dirname "$0")/../versions/text"',
      'vendor/bin/single': '#!/bin/sh\necho single',
      'checkout/bin/script': '#!/bin/sh\necho script',
    };
    writeFiles(tools, {
      ...programs,
      'versions/1/lib/text': 'managed\n',
      'apps/linked/lib/text': 'linked\n',
      'manager/versions/text': 'shim\n',
    });
    const secrets = [
      'vendor/login',
      'checkout/lib/source',
      'checkout/.git/config',
      ...['scripts/.env', 'scripts/certs/a.key', 'scripts/.git/config'],
      ...['versions/1/etc/npmrc', 'versions/1/client/main.js'],
      'apps/other',
      'top',
    ];
    writeFiles(tools, Object.fromEntries(secrets.map((name) => [name, 'hush'])));
    for (const path of Object.keys(programs)) chmodSync(join(tools, path), 0o755);
    link(tools, 'current', 'versions/1');
    link(tools, 'links/linked', '../apps/linked/bin/main');
    link(tools, 'links/text', '../top');
    // A command can make such a link.
    link(tools, 'work/bin', join(spool.workspace, 'bin'));
    link(spool.workspace, 'bin', join(tools, 'apps'));

    const session = await openSession();
    expect(await session.shell('managed; linked; single; script; shim')).toMatch(
      /^managed\nlinked\nsingle\nscript\nshim\n\[Exit code 0/,
    );
    expect(textOf(await session.shell(`grep -Rs -e hush -e linked "${tools}"`))).toMatch(/^(?!.*hush).*text:linked/s);
  });

  test('sees no more of the home folder because it, or `.local`, looks like an installation', async () => {
    const home = scratchFolder({
      'bin/a': 'open',
      'lib/a': '',
      notes: 'hush',
      '.local/lib/a': '',
      '.local/share/x': 'hush',
    });
    link(home, '.local/bin/node', process.execPath);
    const PATH = [home, `${home}/bin`, `${home}/.local/bin`, process.env.PATH].join(':');
    const { openSession } = await setUpTools({ env: { PATH, HOME: home, JAVA_HOME: home } });
    const seen = await (await openSession()).shell('node -p 1+1; grep -rsI -e hush -e open ~');
    expect(textOf(seen)).toMatch(/^(?!.*hush)2\n.*bin\/a:open/s);
  });

  test("commits under the name and ignore rules that the person's git config leads to", async () => {
    const { spool, openSession } = await setUpTools();
    const root = initRepository(spool.workspace, { a: '' });
    writeFiles(spool.root, {
      'dotfiles/gitconfig': `[core]\nexcludesFile = ~/dotfiles/ignored\n[includeIf "gitdir:${root}/"]\npath = ~/work/git`,
      'dotfiles/ignored': '*.orig',
      'work/git':
        '[user]\nname = At Work\nemail = a@example.com\n[github]\ntoken = hush\napiKey = \\\n hush\n[credential]\nhelper = "!echo hush"\n[a]\nb = open',
      '.config/mise/config.toml': '[env]\nPAT = "hush"\n[tools]\nnode = "22"',
      '.m2/settings.xml': '<settings><servers>\n<value>hush</value></servers><mirrors/></settings>',
      '.config/pip/pip.conf': '[global]\nindex-url = https://me:hush@mirror.example/simple',
      '.yarnrc.yml': 'npmRegistryServer: "https://mirror.example"\r\nnpmAuthToken: hush\r\n',
    });
    link(spool.root, '.gitconfig', 'dotfiles/gitconfig');
    const session = await openSession();
    await session.shell('touch b b.orig && git add -A && git commit -qm Work');
    expect(git(root, 'show', '--format=%an', '--name-only').split(/\n+/)).toEqual(['At Work', 'b']);
    const seen = await session.shell('git config --list; cd; cat .config/pip/* .yarnrc.yml .config/mise/* .m2/*.xml');
    expect(seen).toMatch(/a.b=open.*https:\/\/mirror.example\/simple.*npmRegistryServer.*node = .*<mirrors/s);
    if (process.platform === 'linux') expect(seen).not.toContain('hush');
  });

  test('gets settings that lose their secrets and nothing else', async () => {
    const { spool, openSession } = await setUpTools();
    const harmless = {
      '.gitconfig': '[alias]\nwho = "!f() { \\\n  keys=$(echo all); \\\n  echo $keys; }; f"\n',
      '.config/uv/uv.toml': 'cache-keys = [\n  { file = "a" },\n]\n',
      '.config/pip/pip.conf': '[global]\nextra-index-url =\n  https://compass.example:8443/simple more\n',
      '.yarnrc.yml': 'npmScopes:\r\n  keycloak:\r\n    npmRegistryServer: x\r\n',
    };
    writeFiles(spool.root, { ...harmless, '.m2/settings.xml': '<a><!-- The\npassword is hush --></a>' });
    const seen = await (await openSession()).shell(`cd; cat ${Object.keys(harmless).join(' ')} .m2/settings.xml`);
    expect(seen).toContain(Object.values(harmless).join(''));
    if (process.platform === 'linux') expect(seen).toContain('<a></a>');
  });

  test("runs the Python that the workspace's environment was made from, and sees no other folder by naming it", async () => {
    const base = scratchFolder({ 'bin/python3': '#!/bin/sh\necho base', 'lib/os.py': '' });
    const other = scratchFolder({ 'bin/a': 'hush', 'lib/a': 'hush' });
    chmodSync(join(base, 'bin/python3'), 0o755);
    const files = { '.venv/pyvenv.cfg': `home = ${base}/bin\r\n`, 'venv/pyvenv.cfg': `home = ${other}/bin` };
    const { spool, openSession } = await setUpTools({ files });
    link(spool.workspace, '.venv/bin/python', join(base, 'bin/python3'));
    const seen = await (await openSession()).shell(`.venv/bin/python; grep -rs hush "${other}"`);
    expect(textOf(seen)).toMatch(/^(?!.*hush)base\n/s);

    chmodSync(join(other, 'bin/a'), 0o755);
    link(spool.workspace, 'planted/python3', join(other, 'bin/a'));
    writeFiles(spool.workspace, { 'venv/pyvenv.cfg': `home = ${spool.workspace}/planted` });
    expect(textOf(await (await openSession()).shell(`grep -rs hush "${other}"`))).not.toContain('hush');
  });

  test.runIf(process.platform === 'linux')(
    "in a workspace within a hidden folder, sees no login in git's config",
    async () => {
      const { spool, openSession } = await setUpTools();
      writeFiles(spool.home, { 'app/a': '' });
      const root = initRepository(join(spool.home, 'app'));
      git(root, 'remote', 'add', 'origin', 'https://me:hush@git.example/a.git');
      expect(await (await openSession(undefined, root)).shell('git remote -v')).toMatch(/^(?!.*hush)origin/s);
    },
  );

  test('in a repository of dotfiles, sees only the settings that git tracks', async () => {
    const home = initRepository(scratchFolder(), { '.zshrc': 'open' });
    writeFiles(home, { '.bashrc': 'hush' });
    const { openSession } = await setUpTools({ env: { HOME: home } });
    const seen = textOf(await (await openSession(undefined, home)).shell('cat .zshrc .bashrc'));
    expect(seen).toMatch(/^(?!.*hush)open/s);
  });

  test('reads what sandbox.allow_read names, less its secrets, and a project needs trust to name it', async () => {
    const { spool, openSession, content } = await setUpTools();
    writeFiles(spool.root, {
      'shared/lib.js': 'open',
      'shared/app/.env': 'hush',
      '.npmrc': 'hush',
      '.aws/key': 'hush',
    });
    for (const folder of ['../shared', '~']) {
      const session = await openSession({ sandbox: { allow_read: [folder, '~/.aws'] } });
      const seen = textOf(await session.shell(`echo x >> own; grep -Rs -e hush -e open -e ${spool.daemon.token} ~`));
      expect(seen).toContain('shared/lib.js:open');
      expect(seen).not.toMatch(/hush|daemon\.json/);
      expect(await session.shell('touch ../shared/new')).toEqual(failure(/Exit code 1/));
    }
    if (process.platform === 'linux') {
      const session = await openSession({ sandbox: { allow_read: ['../shared'] } });
      const run = await session.send([['shell', { command: 'touch started; sleep 30' }]]);
      await eventually(() => expect(existsSync(join(spool.workspace, 'started'))).toBe(true));
      writeFiles(spool.root, { 'shared/.env': 'hush' });
      expect(await session.resultsOf(run)).toEqual([failure(/Stopped, because .*shared\/.env/)]);
    }
    expect([content('own'), existsSync(join(spool.root, 'shared/new'))]).toEqual(['x\nx\n', false]);

    writeFiles(spool.workspace, { 'spool.toml': 'sandbox.allow_read = ["../shared"]' });
    await expect(openSession()).rejects.toThrow(/needs your trust for sandbox.allow_read/);
    await spool.cli(['trust']);
    const trusted = await openSession();
    expect(await trusted.shell('cat ../shared/lib.js')).toMatch(/^open/);
    await spool.cli(['trust', '--revoke']);
    expect(await trusted.shell('cat ../shared/lib.js')).toEqual(failure(/No such file|not permitted/));
  });
});
