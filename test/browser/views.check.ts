import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { verify } from '../support/reviews.ts';
import { openPage, picture } from './browser.ts';
import { startCourier, TASK } from './courier.ts';

test('every view shows its work, empty and full, and a person can act in each', async () => {
  const spool = await startCourier();
  const page = await openPage(spool);
  const main = page.getByRole('main');
  const see = (text: string | RegExp) => main.getByText(text).first().waitFor();
  const press = (name: string | RegExp) => main.getByRole('button', { name }).first().click();

  const empties = ['Nothing needs you', 'The queue is empty', 'No sessions yet', 'Nothing verified yet', 'No usage in'];
  for (const [index, text] of empties.entries()) {
    await page.keyboard.press(`${index + 1}`);
    await see(text);
    await picture(page, `empty-${index + 1}`);
  }

  for (const question of [
    'What does deliver do on a 429?',
    'Write the release notes for 2.4',
    'Where is the timeout set?',
  ]) {
    await spool.ask(await spool.createSession(), question);
  }
  await page.keyboard.press('n');
  await expect.poll(() => page.evaluate('document.activeElement.tagName')).toBe('TEXTAREA');
  await picture(page, 'new');
  await page.keyboard.type(TASK);
  await page.keyboard.press('Enter');
  await see(/4 steps in/);
  const { id } = await spool.api<{ id: string }>(`GET /v1/sessions/last?workspace=${spool.workspace}`);
  await main.locator('summary', { hasText: 'edit' }).click();
  await expect.poll(() => main.locator('.patch .added').innerText()).toContain('Math.random() * ceiling');
  expect(await main.locator('.hljs-keyword').innerText()).toBe('await');

  const audit = await spool.createSession();
  await spool.send(audit, 'Audit the dependencies for known flaws');
  await spool.send(audit, 'Then list what must be upgraded');
  await spool.ask(await spool.createSession(), 'Publish the package');
  await verify(spool);
  const verification = await verify(spool);
  await expect.poll(() => page.title()).toBe('(2) Spool');
  await picture(page, 'conversation');

  await spool.api(`POST /v1/sessions/${id}/compact?wait=true`, {});
  await main.getByLabel('Message').fill('Publish it');
  await press('Send');
  await see('Compaction');
  await main.getByRole('form', { name: 'Approval' }).waitFor();
  await picture(page, 'approval');
  await main.getByLabel('Reason to deny').fill('Not on a Friday');
  await press('Deny');
  await see('That is settled.');
  expect(JSON.stringify(await spool.events({ id }))).toContain('Not on a Friday');

  await main.getByRole('link', { name: 'Changes' }).click();
  await see('src/backoff.js');
  await picture(page, 'changes');
  await main.getByRole('link', { name: 'Usage' }).click();
  await main.getByRole('slider', { name: 'Tokens per step' }).press('ArrowLeft');
  await see('Step 6');
  await picture(page, 'session-usage');

  await page.keyboard.press('2');
  await see('1 running · 1 waiting · 1 queued');
  await see('Ended lately');
  await picture(page, 'queue');
  await press('Cancel');
  await see('0 running · 1 waiting · 0 queued');

  await page.keyboard.press('3');
  // The queue shows that title too.
  await main.getByRole('searchbox').waitFor();
  await see('Where is the timeout set?');
  await picture(page, 'sessions');
  await page.keyboard.press('/');
  await page.keyboard.type('jitter ceiling');
  await main.locator('mark').first().waitFor();
  await picture(page, 'search');
  await expect.poll(() => main.locator('a.row').count()).toBe(1);
  for (const key of ['Escape', 'j', 'Enter']) await page.keyboard.press(key);
  await expect.poll(() => main.locator('.sought').innerText()).toContain('Every client waited');

  await page.keyboard.press('4');
  await see(/saved \$/);
  await picture(page, 'verifications');
  for (const key of ['j', 'Enter']) await page.keyboard.press(key);
  await expect.poll(() => main.locator('.node h3').allInnerTexts()).toEqual(['spec', 'src', 'docs', 'release']);
  await see('src/backoff.js:2');
  expect(page.url()).toContain(verification.id);
  await picture(page, 'verification');

  await page.keyboard.press('1');
  await see('release/signoff');
  await see('Publish the package');
  await picture(page, 'inbox');
  await press('Allow once');
  await press('Sign off GREEN');
  await see('Nothing needs you');

  await page.goBack();
  await press('Dismiss');
  await main.getByLabel('Reason to dismiss').fill('Attempts start at 0');
  await page.keyboard.press('Enter');
  await see('Dismissed: Attempts start at 0');
  expect(readFileSync(join(spool.workspace, 'spool.dismissed.toml'), 'utf8')).toContain('Attempts start at 0');
  await main.getByRole('link', { name: 'Ask the reviewer' }).click();
  await main.getByPlaceholder('Ask the reviewer').fill('Why is that a problem?');
  await page.keyboard.press('Enter');
  await see('minus one');
  await picture(page, 'reviewer');

  await page.keyboard.press('Escape');
  await page.keyboard.press('5');
  await see('tokens not spent');
  await picture(page, 'usage');
  await page.keyboard.press('?');
  await page.getByRole('dialog').waitFor();
  await picture(page, 'keys');
  await page.keyboard.press('Escape');

  await page.setViewportSize({ width: 390, height: 760 });
  await page.evaluate(`location.hash = '#/sessions/${id}'`);
  await see('That is settled.');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
  await picture(page, 'narrow');
});
