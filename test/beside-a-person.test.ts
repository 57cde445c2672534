// A person goes on working in the workspace while a command runs there.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import { numbered, startAgent } from './support/agent.ts';
import { writeFiles } from './support/files.ts';
import { git, initRepository, readTree } from './support/git.ts';
import { eventually } from './support/spool.ts';
import { failure, hasSandbox, setUpTools, textOf } from './support/tools.ts';

const sandboxed = { permissions: 'workspace-write' };
const pause = (name: string) => `touch at-${name}.flag; until [ -e ${name}.flag ]; do sleep 0.02; done`;

/** Does `work` while a command stands at `pause(name)`. */
async function atPause(root: string, name: string, work: () => unknown): Promise<void> {
  await eventually(() => expect(existsSync(join(root, `at-${name}.flag`))).toBe(true));
  await work();
  writeFiles(root, { [`${name}.flag`]: '' });
}

function saveAsEditorsDo(path: string, text: string): void {
  writeFileSync(`${path}~`, text);
  renameSync(`${path}~`, path);
}

describe.runIf(hasSandbox && process.platform === 'linux')('while a command runs', () => {
  test("what a person saves, makes or removes stays theirs, and every way of writing is the command's", async () => {
    const names = ['saved', 'replaced', 'removed', 'edited', 'target', 'gone', 'mode', 'old/a', 'real/b'];
    const files = { '.gitignore': '*.flag\n', ...Object.fromEntries(names.map((name) => [name, 'first\n'])) };
    const { spool, root, start, diff, undo } = await startAgent(files, sandboxed);
    symlinkSync('target', join(root, 'link'));
    symlinkSync('real', join(root, 'linked'));
    const before = readTree(root);
    const session = await spool.createSession();
    const work = `sed -i s/first/agent/ edited; echo agent | tee link linked/b 'new é'; rm gone; mv old new
      mkdir -p real; perl -e 'open F, "mode"; chmod 0755, *F'; ${pause('go')}`;
    const run = await start(session, [['shell', { command: work }]]);
    await atPause(root, 'go', () => {
      writeFiles(root, { saved: 'person\n', 'real/made': 'person\n' });
      saveAsEditorsDo(join(root, 'replaced'), 'person\n');
      rmSync(join(root, 'removed'));
    });
    await spool.wait(run);

    const { files: changed, notices } = await diff(session);
    expect(changed.map(({ path }) => path).join()).toBe('edited,gone,mode,new é,new/a,old/a,real/b,target');
    expect(notices.join()).toContain('count as yours: real/made, removed, replaced, saved.');
    // On a busy machine it asks about the mode.
    await undo(session, { force: true });
    const { removed: _, ...kept } = before;
    const [mine, flag] = [expect.stringContaining('person'), expect.any(String)];
    expect(readTree(root)).toEqual({
      ...kept,
      ...{ saved: mine, replaced: mine, 'real/made': mine, 'go.flag': flag, 'at-go.flag': flag },
    });
  });

  test('a person and a long command edit one file, and undo takes back only the command', async () => {
    const { spool, root, start, undo } = await startAgent({ '.gitignore': '*.flag\n', a: numbered(20) }, sandboxed);
    const session = await spool.createSession();
    const objects = join(spool.home, 'snapshots/objects');
    // A look at the workspace shows as a new file's blob in the store.
    const looks = async (count: number) => {
      for (let look = 0; look < count; look++) {
        writeFiles(root, { clock: String(Math.random()) });
        const blob = git(root, 'hash-object', 'clock');
        await eventually(() => expect(existsSync(join(objects, blob.slice(0, 2), blob.slice(2)))).toBe(true));
      }
    };
    const command = `exec 3> log; echo early >&3; echo agent >> a; ${pause('go')}; echo late >&3`;
    const run = await start(session, [['shell', { command }]]);
    await atPause(root, 'go', async () => {
      await looks(2);
      writeFiles(root, { a: `person\n${numbered(20)}agent\n` });
    });
    await spool.wait(run);

    expect((await undo(session)).files).toEqual([
      { path: 'a', action: 'merged' },
      { path: 'log', action: 'removed' },
    ]);
    expect(readTree(root).a).toContain(`person\n${numbered(20)}`);
    expect(readTree(root).a).not.toContain('agent');
  });

  test("writes whose reports were dropped are still the command's, once a person says so", async () => {
    const { spool, root, start, undo } = await startAgent({ '.gitignore': '*.flag\n' }, sandboxed);
    const session = await spool.createSession();
    const command = `sleep 1; ${pause('go')}; for n in $(seq 600); do : > "f$n"; done; touch done.flag`;
    const run = await start(session, [['shell', { command }]]);
    await atPause(root, 'go', () => process.kill(spool.daemon.pid, 'SIGSTOP'));
    await eventually(() => expect(existsSync(join(root, 'done.flag'))).toBe(true));
    process.kill(spool.daemon.pid, 'SIGCONT');
    await spool.wait(run);

    await expect(undo(session)).rejects.toThrow(/undo_unsure.*The change to f\d+/);
    expect((await undo(session, { force: true })).files).toHaveLength(600);
  });

  test('after a crash has ended it, what a person saves before the restart stays theirs', async () => {
    const { spool, root, start, undo } = await startAgent({ '.gitignore': '*.flag\n', mine: 'first' }, sandboxed);
    const session = await spool.createSession();
    const run = await start(session, [['shell', { command: `touch made; ${pause('never')}` }]]);
    await eventually(() => expect(existsSync(join(root, 'at-never.flag'))).toBe(true));
    await spool.kill();
    // In place of a wait of some seconds.
    const sql = `UPDATE changes SET opening = json_replace(opening, '$.goneBy', ${Date.now()})`;
    new Database(join(spool.home, 'spool.db')).exec(sql).close();
    const crashed = Date.now();
    await eventually(() => {
      writeFiles(root, { mine: 'person' });
      expect(statSync(join(root, 'mine')).ctimeMs).toBeGreaterThan(crashed + 1);
    });
    await spool.start();
    await spool.wait(run);

    await expect(undo(session)).rejects.toThrow('The change to made may be yours');
    expect((await undo(session, { force: true })).files).toEqual([{ path: 'made', action: 'removed' }]);
  });

  test('making or replacing a hidden or protected file in the workspace stops it, unless it does so itself', async () => {
    const { spool, openSession, path } = await setUpTools();
    initRepository(spool.workspace, { 'spool.toml': '' });
    writeFiles(spool.workspace, { '.env': 'old', 'app/tls.key': 'old', 'lib/a': '' });
    const session = await openSession();
    const replacements: Record<string, () => void> = {
      '.env': () => saveAsEditorsDo(path('.env'), 'hush'),
      'lib/.env.local': () => writeFileSync(path('lib/.env.local'), 'hush'),
      '.aws': () => mkdirSync(path('.aws')),
      '.git/config': () => git(spool.workspace, 'config', 'user.name', 'B'),
      'spool.toml': () => rmSync(path('spool.toml')),
      'app/tls.key': () => {
        renameSync(path('app'), path('app.old'));
        mkdirSync(path('app'));
      },
    };
    for (const [index, [name, replace]] of Object.entries(replacements).entries()) {
      const run = await session.send([['shell', { command: pause(`${index}`) }]]);
      await eventually(() => expect(existsSync(path(`at-${index}.flag`))).toBe(true));
      replace();
      expect(await session.resultsOf(run)).toEqual([failure(new RegExp(`Stopped, because ${name} was replaced`))]);
    }

    // The last write to a file that it has held open is dated well after the opening.
    const late = `perl -e 'open F, ">", "late.key"; select undef, undef, undef, 0.5; utime time, time + 60, *F'`;
    const makes = `${pause('own')}; ${late}; ln -s app link; mkdir .ssh; touch a.pem link/b.pem c && mv c c.key; sleep 0.3`;
    const started = textOf(await session.shell(`${makes}; ${pause('later')}; cat .env`, { background: true }));
    writeFiles(spool.workspace, { 'own.flag': '' });
    await eventually(() => expect(existsSync(path('at-later.flag'))).toBe(true));
    const id = /id="(\w+)"/.exec(started)?.[1];
    await session.shell('touch .env.dev; sleep 0.3');
    expect(await session.call('output', { id })).toContain('Still running');
    writeFileSync(path('.env'), 'saved in place, and so still hidden');
    // A person fills in a file that the model made, and takes a while over it.
    writeFileSync(path('.env.dev'), 'hush');
    utimesSync(path('.env.dev'), new Date(), new Date(Date.now() + 60_000));
    const ending = await session.call('output', { id, wait: 30 });
    expect(ending).toEqual(failure(/^\[Stopped, because .env.dev/));
  });

  test('removing another worktree of the repository does not stop it', async () => {
    const { spool, openSession } = await setUpTools();
    const root = initRepository(spool.workspace, { a: '' });
    git(root, 'worktree', 'add', '../other');
    const session = await openSession();
    const run = await session.send([['shell', { command: pause('go') }]]);
    await atPause(root, 'go', async () => {
      git(root, 'worktree', 'remove', '../other');
      // The daemon has heard of the removal by the time it answers.
      await spool.run(run);
    });

    expect(await session.resultsOf(run)).toEqual(['[Exit code 0.]']);
  });

  test('a secret in the home folder stays hidden when it is replaced or made, and the command goes on', async () => {
    const { spool, openSession } = await setUpTools();
    const secrets = ['.zsh_history', '.cargo/credentials.toml', 'dotfiles/zshrc'];
    writeFiles(spool.root, { ...Object.fromEntries(secrets.map((name) => [name, 'hush'])), '.nvmrc': 'open' });
    symlinkSync('dotfiles/zshrc', join(spool.root, '.zshrc'));
    const names = readdirSync(spool.root);
    const session = await openSession();
    const command = `${pause('go')}; cd; cat ${secrets.join(' ')} .zshrc .npmrc .nvmrc 2>/dev/null; touch new`;
    const run = await session.send([['shell', { command }]]);
    await atPause(spool.workspace, 'go', () => {
      for (const name of [...secrets, '.npmrc']) saveAsEditorsDo(join(spool.root, name), 'hush');
    });

    expect(await session.resultsOf(run)).toEqual([failure(/^opentouch: .*Read-only.*\n\[Exit code 1/)]);
    expect(readdirSync(spool.root).sort()).toEqual([...names, '.npmrc'].sort());
  });
});

test('where nothing reports who wrote a file, undo asks before it reverts what changed during a long command', async () => {
  const files = { '.gitignore': '*.flag\n', mine: 'first', edited: 'first' };
  const { spool, root, start, act } = await startAgent(files);
  const session = await spool.createSession();
  const undo = (...flags: string[]) => spool.cli(['session', 'undo', session.id, ...flags]);
  await act(session, [['edit', { path: 'edited', old: 'first', new: 'agent' }]]);
  const run = await start(session, [['shell', { command: `touch made; sleep 1; ${pause('go')}` }]]);
  await atPause(root, 'go', () => writeFiles(root, { mine: 'person' }));
  await spool.wait(run);
  const before = readTree(root);

  expect(await undo()).toMatchObject({ code: 3, stderr: expect.stringMatching(/made, mine may be yours.*--force/s) });
  expect((await undo('--dry-run')).stderr).toContain('may be yours: made, mine.');
  expect(readTree(root)).toEqual(before);
  expect((await undo('--skip', 'mine', '--force')).stdout).toMatch(/^restored +edited\nremoved +made\nUndid/);
  expect(readTree(root).mine).toContain('person');
  expect((await undo('--redo')).code).toBe(0);

  // On a busy machine a first try may not be brief.
  await eventually(async () => {
    const brief = await spool.createSession();
    await act(brief, [['shell', { command: 'echo more >> made' }]]);
    expect((await spool.cli(['session', 'undo', brief.id])).stdout).toMatch(/^restored +made/);
  });
});
