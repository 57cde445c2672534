import { randomInt } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeFiles } from './support/files.ts';
import { listen } from './support/listen.ts';
import { eventually } from './support/spool.ts';
import { failure, hasSandbox, processesWith, setUpTools, textOf } from './support/tools.ts';

/** A command line that no other process has. */
const uniqueSleep = () => `sleep 600.${randomInt(1e9)}`;
const idIn = (result: unknown) => /id="(\w+)"/.exec(JSON.stringify(result).replaceAll('\\', ''))?.[1];

/** Children that leave the group, drop the environment or ignore SIGTERM. */
const stubborn = (sleep: string) =>
  `(perl -MPOSIX -e 'setsid; exec @ARGV' ${sleep} &); env -i ${sleep} & (trap '' TERM; echo > started; ${sleep}) &`;

describe.each(hasSandbox ? ['full-access', 'workspace-write'] : ['full-access'])('with %s', (permissions) => {
  test('a command returns when its shell does, and a timeout or a cancel ends its whole tree', async () => {
    const { spool, openSession, path } = await setUpTools({ config: { permissions } });
    const session = await openSession();
    const sleep = uniqueSleep();
    expect(await session.shell(`${sleep} & perl -MPOSIX -e 'setsid; exec @ARGV' ${sleep} & echo hi`)).toBe(
      'hi\n[Exit code 0.]',
    );
    expect(await session.shell(`(trap '' TERM; ${sleep}) & ${sleep}`, { timeout: 0.3 })).toEqual(
      failure(/Timed out after 0.3 seconds/),
    );
    expect(processesWith(sleep)).toEqual([]);

    const run = await session.send([['shell', { command: `${stubborn(sleep)} wait` }]]);
    await eventually(() => expect(existsSync(path('started'))).toBe(true));
    await spool.api(`POST /v1/runs/${run.id}/cancel`, {});
    expect(await spool.wait(run)).toMatchObject({ status: 'cancelled' });
    await eventually(() => expect(processesWith(sleep)).toEqual([]));
  });

  test('after kill -9 the line is there once, no child is left, and the effects are called unknown', async () => {
    const { spool, model, openSession, path, content } = await setUpTools({ config: { permissions } });
    const session = await openSession();
    const sleep = uniqueSleep();
    const run = await session.send([['shell', { command: `echo line >> log; ${stubborn(sleep)} wait` }]]);
    await eventually(() => expect(existsSync(path('started'))).toBe(true));
    await spool.killAndRestart();
    await session.resultsOf(run);
    expect(content('log')).toBe('line\n');
    expect(model.requests.at(-1)?.toolResults).toEqual([expect.stringMatching(/unknown/)]);
    expect(processesWith(sleep)).toEqual([]);
    expect(processesWith(spool.home)).toEqual([]);
    expect(existsSync(path('spool.toml'))).toBe(false);
  });

  test("a command has the caller's environment less secrets, and no input, terminal or editor", async () => {
    const { spool, openSession } = await setUpTools({
      config: { permissions, shell: { pass_env: ['DEPLOY_TOKEN'] } },
      env: { GIT_AUTHOR_NAME: 'a', GIT_COMMITTER_NAME: 'a', EMAIL: 'a@example.com' },
    });
    writeFiles(spool.root, { 'venv/tool': '#!/bin/sh\necho "from $VIRTUAL_ENV"' });
    chmodSync(join(spool.root, 'venv/tool'), 0o755);
    const session = await openSession();
    const run = await session.send(
      [
        'tool; echo "$SPOOL_RUN"',
        'echo "[$OPENAI_API_KEY$GITHUB_TOKEN$SPOOL_TOKEN]" $(printf %s "$DEPLOY_TOKEN" | tr h H)',
        'cat; tty; echo 1; echo 2 > /dev/stderr; echo 3; exit 7',
        'git init -q; git commit --allow-empty',
        `printf '\\033[31mred\\033[0m \\377 é'`,
      ].map((command) => ['shell', { command }]),
      {
        ...{ PATH: `${spool.root}/venv:${process.env.PATH}`, VIRTUAL_ENV: 'my "venv"', EDITOR: 'vi' },
        ...{ OPENAI_API_KEY: 'hush-1', GITHUB_TOKEN: 'hush-2', SPOOL_TOKEN: 'hush-3', DEPLOY_TOKEN: 'hush-4' },
      },
    );
    expect(await session.resultsOf(run)).toEqual([
      `from my "venv"\n${run.id}\n[Exit code 0.]`,
      '[] HusH-4\n[Exit code 0.]',
      { failed: 'not a tty\n1\n2\n3\n[Exit code 7.]' },
      failure(/empty commit message/),
      'red \ufffd é\n[Exit code 0.]',
    ]);
    for (const file of ['spool.db', 'spool.db-wal'])
      expect(readFileSync(join(spool.home, file)).includes('hush-')).toBe(false);
  });

  test('a background command outlives its run, and is read and stopped', async () => {
    const { spool, openSession } = await setUpTools({ config: { permissions } });
    const [session, other] = [await openSession(), await openSession()];
    const sleep = uniqueSleep();
    const command = `echo ready; until [ -e go ]; do sleep 0.02; done; echo later; ${sleep}`;
    const [started] = await Promise.all([
      session.shell(command, { background: true }),
      other.shell(sleep, { background: true }),
    ]);
    expect(started).toMatch(/^ready\n\[Still running/);
    const id = idIn(started);
    expect(await other.call('output', { id, stop: true })).toEqual(failure(/Nothing has the id/));
    writeFiles(spool.workspace, { go: '' });
    await eventually(async () => expect(await session.call('output', { id })).toMatch(/^later\n\[Still running/));
    expect(await session.call('output', { id, stop: true })).toMatch(/^\[Ended by SIG/);
    await spool.fetch(`DELETE /v1/sessions/${other.id}`);
    await eventually(() => expect(processesWith(sleep)).toEqual([]));
  });
});

test('output streams to listeners, and the model gets both ends and pages through the rest', async () => {
  const { spool, openSession } = await setUpTools({ config: { permissions: 'full-access' } });
  const session = await openSession();
  const { heard } = await listen(spool, `/v1/sessions/${session.id}/events`);
  const run = await session.send([['shell', { command: 'echo 0; until [ -e go ]; do sleep 0.02; done; seq 15000' }]]);
  await eventually(() =>
    expect(heard.map(({ data }) => data)).toContainEqual(expect.objectContaining({ type: 'tool_output', text: '0\n' })),
  );
  writeFiles(spool.workspace, { go: '' });
  const shown = textOf((await session.resultsOf(run))[0]);
  expect(shown).toMatch(/^0\n1\n.*left out.*\n15000\n\[Exit code 0.\]$/s);

  await spool.killAndRestart();
  let whole = '';
  for (let page = shown; ; ) {
    const [, text = page, offset] = /^(.*?)\n\[[^\]]*offset=(\d+)/s.exec(page) ?? [];
    whole += text;
    if (!offset) break;
    page = textOf(await session.call('output', { id: idIn(shown), offset: Number(offset) }));
  }
  expect(whole).toBe(Array.from({ length: 15_001 }, (_, number) => `${number}\n`).join(''));
});

test('`yes` fills neither a small heap nor the disk, and others are answered meanwhile', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=96' };
  const { spool, openSession, path } = await setUpTools({ config: { permissions: 'full-access' }, env });
  const [session, other] = [await openSession(), await openSession()];
  const run = await session.send([['shell', { command: 'touch started; yes 😀' }]]);
  await eventually(() => expect(existsSync(path('started'))).toBe(true));
  expect(await other.call('list', {})).toBe('started');
  expect(await spool.run(run)).toMatchObject({ status: 'running' });

  const flood = textOf((await session.resultsOf(run))[0]);
  expect(flood).toMatch(/^😀\n.*left out.*😀.*printed over 256 MiB/s);
  expect(flood.length).toBeLessThan(17_000);
  expect(statSync(join(spool.home, 'spool.db')).size + statSync(join(spool.home, 'spool.db-wal')).size).toBeLessThan(
    10e6,
  );
});
