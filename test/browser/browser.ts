import { join } from 'node:path';
import { type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import type { TestSpool } from '../support/spool.ts';

/** A page in a browser of its own, which can reach no address but the loopback one. */
export async function newPage(options?: BrowserContextOptions): Promise<Page> {
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium',
    args: ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
  });
  onTestFinished(() => browser.close());
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  return context.newPage();
}

export const linkOf = async (spool: TestSpool, ...args: string[]): Promise<string> =>
  (await spool.cli(['open', ...args])).stdout.trim();

/** Logs in as a person does. The test fails on a script error, a dialog, a CSP violation or an outside request. */
export async function openPage(spool: TestSpool, ...args: string[]): Promise<Page> {
  const page = await newPage();
  const faults: string[] = [];
  page.on('pageerror', (error) => faults.push(`${error.stack}`));
  page.on('dialog', (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => request.url().startsWith(`${spool.daemon.url}/`) || faults.push(request.url()));
  onTestFinished(() => expect(faults).toEqual([]));
  await page.goto(await linkOf(spool, ...args));
  await page.getByText('Connected').waitFor();
  return page;
}

/** With SCREENSHOTS set to a folder, keeps a picture of the page there, in light and in dark. */
export async function picture(page: Page, name: string, schemes = ['dark', 'light'] as ('dark' | 'light')[]) {
  const folder = process.env.SCREENSHOTS;
  for (const colorScheme of folder ? schemes : []) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(`${folder}`, `${name}-${colorScheme}.png`), animations: 'disabled' });
  }
}
