import { execSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Session } from '../server/contract/sessions.ts';
import { startAgent } from './support/agent.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { git, gitEnv, initRepository, readTree } from './support/git.ts';

const setUpWith = (script: string) => ({ worktree: { setup: ['sh', '-c', script] } });

test('run --worktree leaves the checkout alone, and the commands that it prints merge its work', async () => {
  const { spool, prompt } = await startAgent({}, setUpWith('echo "$PLAIN$MY_SECRET" > installed'));
  const root = join(spool.root, "it's here");
  writeFiles(root, { a: 'a\n', '.gitignore': 'installed\n', '.gitattributes': '* filter=x\n' });
  initRepository(root, {});
  const marker = join(spool.root, 'ran');
  writeFiles(root, { '.git/hooks/post-checkout': `#!/bin/sh\ntouch '${marker}'\n` });
  chmodSync(join(root, '.git/hooks/post-checkout'), 0o755);
  git(root, 'config', 'filter.x.smudge', `touch '${marker}'; cat`);
  const start = readTree(root);

  const task = prompt([['write', { path: 'b', content: 'b\n' }]]);
  const env = { PLAIN: 'plain', MY_SECRET: 'secret' };
  const { code, stderr } = await spool.cli(['run', '--worktree', task], { cwd: root, env });

  expect(code).toBe(0);
  expect(readTree(root)).toEqual(start);
  expect(existsSync(marker)).toBe(false);
  const { items } = await spool.api<{ items: [Session] }>('GET /v1/sessions');
  const [{ id, workspace, worktree }] = items;
  expect(worktree).toEqual({ repository: root, branch: git(workspace, 'branch', '--show-current') });
  expect(readFileSync(join(workspace, 'installed'), 'utf8')).toBe('plain\n');
  expect((await spool.cli(['session', 'diff', id, '--stat'])).stdout).toBe('added     b  +1 -0\n1 file, +1 -0\n');

  const commands = stderr.split('\n').filter((line) => line.startsWith('  git '));
  execSync(commands.join(' && '), { env: { ...spool.env, ...gitEnv }, stdio: 'pipe' });
  expect(Object.keys(readTree(root))).toContain('b');
  expect([git(root, 'branch'), existsSync(workspace)]).toEqual(['* main', false]);
});

test('a worktree that cannot be made or set up leaves nothing behind', async () => {
  const { spool, root } = await startAgent({}, setUpWith('echo no such package; exit 3'));
  const create = (workspace: string) => spool.refusal('POST /v1/sessions', { workspace, worktree: true });
  expect(await create(scratchFolder())).toMatchObject({ code: 'not_a_repository' });

  initRepository(root, { a: 'a' });
  expect((await create(root)).message).toMatch(/ended with 3\.\nno such package/);

  expect([git(root, 'branch'), existsSync(`${root}.worktrees`)]).toEqual(['* main', false]);
  expect(git(root, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect(await spool.api('GET /v1/sessions')).toMatchObject({ items: [] });
});
