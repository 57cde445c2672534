// The web page, in the Chromium that CHROMIUM names. Each time is taken within the page, up to the frame that shows the result.
import { chromium } from 'playwright-core';
import { outputOf } from '../lib/processes.mjs';
import { median, range } from '../lib/time.mjs';
import { question } from '../provider/question.mjs';
import { warmSession } from './sessions.mjs';

/** Runs in the page. Sends the draft if asked to, and gives the time until the transcript's last run has that answer. */
function timeAnswer({ answer, sends }) {
  const start = sends ? performance.now() : 0;
  if (sends) document.querySelector('form.composer').requestSubmit();
  return new Promise((resolve) => {
    const look = () => {
      const [reply, end] = [...document.querySelectorAll('.entry')].filter((entry) => entry.textContent).slice(-2);
      if (reply?.textContent.startsWith(answer) && end?.querySelector('.run-end')) resolve(performance.now() - start);
      else requestAnimationFrame(look);
    };
    look();
  });
}

async function medianOf(rounds, measure) {
  const times = [];
  for (const round of range(rounds)) times.push(await measure(round));
  return median(times);
}

export async function page(spool) {
  if (!process.env.CHROMIUM) return { 'The page': 'not run: CHROMIUM is not set' };
  const id = await warmSession(spool, 'page');
  for (const n of range(499)) await spool.send(id, question('page', n));
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ['--no-proxy-server'] });
  try {
    const tab = await browser.newPage();
    await tab.goto((await outputOf(spool.cli(['open', id, '--print']))).trim());
    await tab.getByText('Connected').waitFor();
    const open = async () => {
      await tab.reload({ waitUntil: 'commit' });
      return tab.evaluate(timeAnswer, { answer: '@@a:498@@' });
    };
    const turn = (name, answer) => async (round) => {
      await tab.getByLabel('Message', { exact: true }).fill(question('page', name + round, answer));
      return tab.evaluate(timeAnswer, { answer: `@@a:${name + round}@@`, sends: true });
    };
    return {
      'Opening a session of 500 turns in the page, ms': await medianOf(5, open),
      'A turn through the page, ms': await medianOf(21, turn('short')),
      '20,000 deltas through the page, ms': await medianOf(5, turn('long', { deltas: 20_000, size: 5 })),
    };
  } finally {
    await browser.close();
  }
}
