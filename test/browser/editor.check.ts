import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from '../support/files.ts';
import { eventually, program, type TestSpool } from '../support/spool.ts';
import { newPage, picture } from './browser.ts';
import { startCourier, TASK } from './courier.ts';

const run = promisify(execFile);
const prefix = process.env.CODE_SERVER_PREFIX ?? '/usr';

/** Builds the extension, installs it in a new code-server, and opens the workspace there. */
async function openEditor(spool: TestSpool): Promise<Page> {
  const [data, vsix, launcher] = ['editor', 'spool.vsix', 'bin/spool'].map((name) => join(spool.root, name));
  const settings = {
    'spool.path': launcher,
    'workbench.startupEditor': 'none',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'window.autoDetectColorScheme': true,
    'chat.disableAIFeatures': true,
    'extensions.autoCheckUpdates': false,
    'typescript.disableAutomaticTypeAcquisition': true,
    'js/ts.validate.enabled': false,
    'remote.autoForwardPorts': false,
  };
  writeFiles(spool.root, {
    'editor/User/settings.json': JSON.stringify(settings),
    'editor/Machine/settings.json': JSON.stringify(settings),
    'bin/spool': `#!/bin/sh\nexec '${process.execPath}' '${program}' "$@"\n`,
  });
  await run('chmod', ['+x', launcher]);
  await run(process.execPath, ['scripts/build-vscode.mjs', vsix]);

  const codeServer = join(prefix, 'bin/code-server');
  const env = { ...spool.env, PATH: `${prefix}/bin:${spool.env.PATH}`, EXTENSIONS_GALLERY: '{}' };
  const folders = ['--user-data-dir', data, '--extensions-dir', join(data, 'extensions')];
  await run(codeServer, [...folders, '--install-extension', vsix], { env });
  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-workspace-trust'];
  const server = spawn(codeServer, [...folders, ...quiet, '--auth', 'none', '--bind-addr', '127.0.0.1:0'], {
    env,
    detached: true,
  });
  onTestFinished(async () => {
    process.kill(-Number(server.pid), 'SIGKILL');
    await once(server, 'exit');
  });
  let output = '';
  for (const stream of [server.stdout, server.stderr]) {
    stream.on('data', (text) => {
      output += text;
    });
  }
  const url = await eventually(() => /listening on (http\S+)/.exec(output)?.[1] ?? expect.fail(output));
  const page = await newPage({
    viewport: { width: 1440, height: 860 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  page.setDefaultTimeout(60_000);
  onTestFinished(({ task }) =>
    task.result?.state === 'fail' ? picture(page, 'editor-failure', ['light']) : undefined,
  );
  await page.goto(`${url}?folder=${spool.workspace}`);
  return page;
}

test('in a real editor a RED finding shows on its line, a follow-up is answered, and a crash loses nothing', async () => {
  const spool = await startCourier();
  await spool.kill();
  const page = await openEditor(spool);
  const { keyboard } = page;
  const status = page.locator('.statusbar-item[id="spool.spool.spool"]');
  const input = page.locator('.quick-input-widget');
  const conversation = page
    .locator('iframe.webview.ready:visible')
    .contentFrame()
    .locator('#active-frame')
    .contentFrame();

  async function pick(text: string, row: string): Promise<void> {
    await keyboard.press('F1');
    await input.locator('input[type=text]').fill(text);
    await input.locator('.monaco-list-row', { hasText: row }).first().click();
  }
  const command = (name: string) => pick(`>${name}`, name);
  async function answer(title: string, text: string): Promise<void> {
    await input.getByText(title).first().waitFor();
    await input.locator('input[type=text]').fill(text);
    await keyboard.press('Enter');
  }
  async function quickFix(file: string, line: number, action: string): Promise<void> {
    await command('View: Focus First Editor Group');
    await pick(`src/${file}:${line}`, file);
    await page
      .locator(`.monaco-editor[data-uri$="${file}"] :is(.squiggly-error, .squiggly-info)`)
      .first()
      .waitFor({ state: 'attached' });
    // The editor drops the request if another provider of actions starts meanwhile.
    await eventually(async () => {
      await keyboard.press('Control+.');
      await page.locator('.action-widget').getByText(action).waitFor({ timeout: 5000 });
    });
    await picture(page, 'editor-finding');
    while (!(await page.locator('.action-widget .focused').innerText()).includes(action))
      await keyboard.press('ArrowDown');
    await keyboard.press('Enter');
  }

  await expect.poll(async () => (await status.innerText()).trim(), { timeout: 120_000 }).toBe('Spool');
  await status.click();
  await page.getByText('No sessions in this workspace yet.').waitFor();
  await picture(page, 'editor-empty');

  await command('Spool: Verify');
  await page.getByRole('dialog').getByText('4 tests passed').waitFor();
  await page.getByRole('button', { name: 'Trust', exact: true }).click();
  await page.getByRole('button', { name: 'Show Findings' }).click();
  const problem = page.locator('.markers-panel .monaco-list-row', { hasText: 'A negative attempt' });
  expect(await problem.innerText()).toContain('Ln 2,');
  await problem.locator('.codicon-error').waitFor();
  await expect.poll(() => status.innerText()).toContain('2 findings');

  await quickFix('backoff.js', 2, 'Ask the reviewer');
  await answer('Ask the reviewer', 'Why is that a problem?');
  await conversation.getByText('minus one').waitFor();
  await picture(page, 'editor-follow-up');

  const { pid } = spool.daemon;
  await spool.kill();
  await expect.poll(() => spool.daemon.pid).not.toBe(pid);
  await conversation.getByLabel('Message').fill('Why is it counting down?');
  await conversation.getByRole('button', { name: 'Send' }).click();
  await expect.poll(() => conversation.getByText('minus one').count()).toBe(2);

  await quickFix('deliver.js', 4, 'Dismiss');
  await answer('Why is this acceptable?', 'It is used once');
  await expect.poll(() => status.innerText()).toContain('1 finding');
  expect(readFileSync(join(spool.workspace, 'spool.dismissed.toml'), 'utf8')).toContain('It is used once');

  await command('View: Close All Editors');
  await pick('src/backoff.js:3', 'backoff.js');
  await page.locator('.monaco-editor.focused[data-uri$="backoff.js"]').waitFor();
  await keyboard.press('Shift+End');
  await command('Ask Spool About the Selection');
  await answer('Ask about the selection', TASK);
  await conversation.getByText(/src\/backoff.js:3-3\s+<selection>\s+return ceiling;/).waitFor();
  await conversation.getByText('Every client waited').waitFor();

  await conversation.getByLabel('Message').fill('Publish it');
  await conversation.getByRole('button', { name: 'Send' }).click();
  await expect.poll(() => status.innerText()).toContain('1 waiting for you');
  await page.getByRole('treeitem', { name: 'Needs you' }).waitFor();
  await picture(page, 'editor-approval');
  await conversation.getByRole('button', { name: 'Allow once' }).click();
  await conversation.getByText('That is settled.').waitFor();

  await conversation.getByRole('button', { name: 'Changes' }).first().click();
  await page.locator('.monaco-diff-editor .line-insert').first().waitFor({ state: 'attached' });
  await page.locator('.monaco-diff-editor .modified').getByText('random').waitFor();
  await picture(page, 'editor-diff');

  await command('View: Close All Editors');
  await quickFix('backoff.js', 2, 'Have the agent fix it');
  await conversation.getByText('A negative attempt').first().waitFor();
  await Promise.all([page.waitForEvent('load'), command('Developer: Reload Window')]);
  await conversation.getByRole('button', { name: 'Changes' }).click();
  for (const file of ['limits.js', 'clamp.js']) await page.locator('.multiDiffEditor').getByText(file).waitFor();
  await picture(page, 'editor-changes');

  await run('git', ['init'], { cwd: spool.workspace, env: spool.env });
  await command('Spool: Review Changes');
  await page.locator('.notifications-toasts').getByText('Spool: GREEN').waitFor();

  await command('Spool: Open the Web Page');
  await page.getByRole('button', { name: 'Copy Link' }).click();
  const copied = () => page.evaluate<string>('navigator.clipboard.readText()');
  await expect.poll(copied).toContain(spool.daemon.url);
  const tab = await newPage();
  await tab.goto(await copied());
  await tab.getByText('Connected').waitFor();

  const delegating = await spool.createSession();
  await spool.ask(delegating, 'Say hello');
  await page.getByRole('treeitem', { name: 'Say hello' }).first().waitFor();
  await spool.ask(delegating, 'Delegate the release');
  await page.locator('.notifications-toasts').getByText('Run this command').waitFor();
});
