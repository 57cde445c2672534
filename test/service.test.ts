import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { launchdUnit } from '../clients/sdk/service-unit.ts';
import { fakeModel, hang } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { isAlive, type SetUp, TestSpool } from './support/spool.ts';

/** A stand-in that logs its arguments and, for `start`, runs the unit's command with the unit's environment alone. */
const SYSTEMCTL = `#!${process.execPath}
const fs = require('node:fs');
const { HOME } = process.env;
const [, , , verb, unit] = process.argv;
if (fs.existsSync(HOME + '/no-manager')) console.error('Failed to connect to bus'), process.exit(1);
fs.appendFileSync(HOME + '/calls', verb + '\\n');
const isActive = () => {
  try { return !fs.readFileSync('/proc/' + fs.readFileSync(HOME + '/managed') + '/stat', 'utf8').includes(') Z '); }
  catch { return false; }
};
if (verb === 'start' && !isActive()) {
  const text = fs.readFileSync(HOME + '/.config/systemd/user/' + unit, 'utf8').replaceAll('%%', '%');
  const words = (key) => text.match(RegExp('^' + key + '=.*', 'gm')).join().match(/"(\\\\.|[^"])*"/g).map(JSON.parse);
  const [program, ...args] = words('ExecStart');
  const env = Object.fromEntries(words('Environment').map((pair) => pair.split(/=(.*)/)));
  const child = require('node:child_process').spawn(program, args, { env, detached: true, stdio: 'ignore' });
  fs.writeFileSync(HOME + '/managed', String(child.pid));
  child.unref();
}`;

function withManager(setUp?: SetUp) {
  const spool = new TestSpool(setUp);
  writeFiles(spool.root, { 'bin/systemctl': SYSTEMCTL });
  chmodSync(join(spool.root, 'bin/systemctl'), 0o755);
  spool.env.PATH = `${join(spool.root, 'bin')}:${spool.env.PATH}`;
  const read = (name: string) => readFileSync(join(spool.root, name), 'utf8');
  return { spool, managedPid: () => Number(read('managed')), calls: () => read('calls').trim().split('\n') };
}

describe.runIf(process.platform === 'linux')('as a systemd unit', () => {
  test('the service takes over from a daemon that was started on demand, and is what later commands start', async () => {
    const { spool, managedPid, calls } = withManager({ env: { OPENAI_API_KEY: 'sk-secret' } });
    const onDemand = (await spool.start()).daemon.pid;

    const { file, ...installed } = JSON.parse((await spool.cli(['daemon', 'install', '--json'])).stdout);

    expect(installed).toMatchObject({ enabled: true, pid: managedPid() });
    expect(isAlive(onDemand)).toBe(false);
    expect(calls().slice(0, 3)).toEqual(['daemon-reload', 'enable', 'start']);
    expect(readFileSync(file, 'utf8')).toContain('Restart=on-failure');
    expect(readFileSync(file, 'utf8')).not.toContain('sk-secret');
    expect(statSync(file).mode & 0o777).toBe(0o600);
    // Or the manager would start it again and again.
    expect((await spool.cli(['daemon', 'run', '--service'])).code).toBe(0);

    await spool.cli(['daemon', 'stop']);
    expect((await spool.cli(['queue'])).code).toBe(0);
    expect(spool.daemon.pid).toBe(managedPid());
    expect(spool.daemon.pid).not.toBe(installed.pid);

    const { removed, remaining } = JSON.parse((await spool.cli(['daemon', 'uninstall', '--json'])).stdout);
    expect([removed, existsSync(file), isAlive(managedPid())]).toEqual([file, false, false]);
    expect(calls().slice(-2)).toEqual(['disable', 'daemon-reload']);
    expect(remaining).toContain(join(spool.home, 'spool.db'));
  });

  test('installing leaves a busy daemon alone, and with no manager commands still start one', async () => {
    const model = await fakeModel(() => hang());
    const { spool } = withManager({ model });
    const { pid } = (await spool.start()).daemon;
    await spool.send(await spool.createSession(), 'Hello');

    expect((await spool.cli(['daemon', 'install'])).stdout).toContain('takes over at its next start');
    expect(isAlive(pid)).toBe(true);

    await spool.kill();
    writeFileSync(join(spool.root, 'no-manager'), '');
    const { code, stderr } = await spool.cli(['daemon', 'install']);
    expect([code, stderr]).toEqual([3, expect.stringContaining('Failed to connect to bus')]);
    expect((await spool.cli(['queue'])).code).toBe(0);
  });

  test.skipIf(spawnSync('systemd-analyze', ['--version']).error)(
    'systemd accepts the unit, whatever its paths',
    async () => {
      const { spool } = withManager();
      writeFileSync(join(spool.root, 'no-manager'), '');
      const env = { SPOOL_HOME: join(spool.root, 'my "état" 100%z $HOME \\') };
      const { file } = JSON.parse((await spool.cli(['daemon', 'install', '--json'], { env })).stdout);

      const { status, stderr } = spawnSync('systemd-analyze', ['verify', file], { encoding: 'utf8' });

      expect(status).toBe(0);
      expect(stderr).not.toContain('spool');
    },
  );
});

test('a launchd unit restarts only on failure, and its paths stay text', () => {
  const unit = launchdUnit({ name: 'spool', command: ['/R&D/<node>'], env: { SPOOL_HOME: '/a&b' } });
  expect(unit).toContain('<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>');
  expect(unit).toContain('<string>/R&#38;D/&#60;node&#62;</string>');
  expect(unit).toContain('<key>SPOOL_HOME</key><string>/a&#38;b</string>');
});
