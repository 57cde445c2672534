import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { callTool, callTools, fakeModel, hang, say } from '../support/fake-model.ts';
import { agent, declaring, startVerifying } from '../support/reviews.ts';
import { eventually, startSpool } from '../support/spool.ts';
import { linkOf, newPage, openPage, picture } from './browser.ts';

test('a link lets one browser in, and leaves no secret in the address or in a cookie', async () => {
  const spool = await startSpool();
  const link = await linkOf(spool);
  const [first, second] = [await newPage(), await newPage()];
  await first.goto(link);
  await first.getByText('Nothing needs you').waitFor();
  expect(first.url()).toBe(`${spool.daemon.url}/#/`);
  expect(await first.context().cookies()).toEqual([]);
  expect(await first.evaluate('JSON.stringify(localStorage)')).not.toContain(spool.daemon.token);

  await second.goto(link);
  await second.getByText('This link was already used').waitFor();
  await picture(second, 'door');
  await second.goto(await linkOf(spool));
  await second.getByText('Nothing needs you').waitFor();

  await first.reload();
  const asPage = { authorization: `Bearer ${await first.evaluate("localStorage.getItem('spool.token')")}` };
  await first.getByRole('button', { name: 'Log out' }).click();
  await first.getByText('not logged in').waitFor();
  expect((await spool.fetch('GET /v1/runs', undefined, asPage)).status).toBe(401);
  await first.reload();
  await first.getByText('not logged in').waitFor();
});

test('after a crash in mid-stream the reply shows once, and what was typed meanwhile is sent once', async () => {
  const model = await fakeModel([hang('The first half'), say('The whole answer.'), say('Second answer.')]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  const page = await openPage(spool, session.id);
  const log = page.getByRole('log');
  const box = page.getByLabel('Message', { exact: true });
  await log.getByText('Nothing said yet').waitFor();
  await picture(page, 'empty-session');
  await box.fill('Question one');
  await box.press('Enter');
  await log.getByText('The first half').waitFor();

  await spool.kill();
  await page.getByText('Lost the daemon').waitFor();
  await box.fill('Question two');
  await box.press('Enter');
  await page.getByText('No answer from the daemon').waitFor();
  await picture(page, 'offline');
  await spool.start();
  await log.getByText('The whole answer.').waitFor();
  await box.press('Enter');
  await log.getByText('Second answer.').waitFor();
  await page.getByText('Lost the daemon').waitFor({ state: 'hidden' });

  const said = await log.locator('.message p, .markdown').allInnerTexts();
  expect(said).toEqual(['Question one', 'The whole answer.', 'Question two', 'Second answer.']);
});

test('a draft that is sent again after a lost answer and a reload makes one run', async () => {
  const spool = await startSpool({ model: await fakeModel(() => say('Heard.')) });
  const page = await openPage(spool);
  const box = page.getByLabel('Message', { exact: true });
  await page.keyboard.press('n');
  await page.getByLabel('Workspace').fill(spool.workspace);
  for (const [index, text] of ['To a new session', 'To the same one'].entries()) {
    await page.route('**/sessions/*/runs', (route) => route.fetch().then(() => route.abort()));
    await box.fill(text);
    await box.press('Enter');
    await page.getByText('No answer from the daemon').waitFor();
    await page.unrouteAll();
    await page.reload();
    await box.press('Enter');
    await page.getByRole('log').getByText(text).waitFor();
    await eventually(async () => expect(await box.inputValue()).toBe(''));
    expect((await spool.api('GET /v1/runs')).items).toHaveLength(index + 1);
  }
});

test('a program that takes the port of a dead daemon is never sent the token', async () => {
  const spool = await startSpool();
  const page = await openPage(spool);
  await spool.kill();
  const given: unknown[] = [];
  const impostor = createServer(({ headers }, response) => {
    given.push(headers.authorization);
    response.setHeader('content-type', 'application/json').end('{"status":"ok","proof":"00"}');
  });
  onTestFinished(() => impostor.close().closeAllConnections());
  await eventually(() => once(impostor.listen(Number(new URL(spool.daemon.url).port), '127.0.0.1'), 'listening'));
  await page.getByText('not logged in').waitFor();
  expect(new Set(given)).toEqual(new Set([undefined]));
});

test('HTML and script from a person, a model or a file stay text', async () => {
  const html = `<img src=x onerror="alert(1)"><script>alert(2)</script><svg onload=alert(3)><style>*{display:none}</style>`;
  const markdown = [
    html,
    '[a](javascript:alert(4)) [b](data:text/html,x) [c](/#/new) <javascript:alert(5)> [fine](https://example.invalid/)',
    '![pixel](https://example.invalid/p.png) <iframe src="/"></iframe> <form><input autofocus onfocus=alert(6)></form>',
    `\`\`\`"><img src=x onerror=alert(7)>\n${html}\n\`\`\``,
    `\`\`\`html\n${html}\n\`\`\``,
    `| a | b |\n|:-:|--:|\n| ${html} | 2 |`,
  ].join('\n\n');
  const model = await fakeModel([
    callTools(
      [
        { name: 'read', arguments: { path: '<b>.html' } },
        { name: 'write', arguments: { path: 'n.html', content: html } },
      ],
      { reasoning: markdown, text: markdown },
    ),
    callTool('shell', { command: `echo '${html}' \u202egpj`, outside_sandbox: true }),
  ]);
  const spool = await startSpool({ model, files: { '<b>.html': html } });
  const session = await spool.createSession();
  await spool.ask(session, html);
  const page = await openPage(spool, session.id);
  const log = page.getByRole('log');
  await log.getByRole('form', { name: 'Approval' }).getByText('\\u{202e}gpj').waitFor();
  for (const fold of await log.locator('summary').all()) await fold.click();
  await log.locator('.patch').getByText(html).waitFor();
  await log.locator('.call pre').getByText(html).waitFor();

  expect(
    await log
      .locator('img, script, style, iframe, svg:not(.icon), [onerror], [onload], [style], .markdown input')
      .count(),
  ).toBe(0);
  const links = await log.locator('a[href]').evaluateAll((all) => all.map((link) => link.getAttribute('href')));
  expect(new Set(links)).toEqual(new Set(['https://example.invalid/', 'https://example.invalid/p.png']));
  expect(await log.locator('.message p').innerText()).toBe(html);
  expect(await log.locator('td[align=center]').last().innerText()).toBe(html);
  await picture(page, 'hostile');
  for (const place of ['', 'queue', 'sessions?q=onerror']) {
    await page.evaluate(`location.hash = '#/${place}'`);
    await page.getByRole('main').getByText('<img src=x').first().waitFor();
  }
});

test('a session of 10,000 events keeps a small document, from its end to its start and back', async () => {
  const calls = Array.from({ length: 48 }, () => ({ name: 'recall', arguments: {} }));
  const model = await fakeModel(({ afterTools, lastUserText }) =>
    afterTools ? say(`Answer to *${lastUserText}*\n\n\`\`\`js\nconst answer = 42;\n\`\`\``) : callTools(calls),
  );
  const spool = await startSpool({ model, config: { context: { reset: 'off', compact_at: false } } });
  const session = await spool.createSession();
  for (let turn = 1; turn <= 100; turn++) await spool.ask(session, `turn${turn}`);
  const events = await spool.events(session);
  expect(events.length).toBeGreaterThan(10_000);

  const page = await openPage(spool);
  const log = page.getByRole('log');
  const seen = (text: string) =>
    eventually(async () =>
      expect((await log.getByText(text, { exact: true }).first().boundingBox())?.y).toSatisfy((y) => y > 0 && y < 800),
    );
  await page.evaluate(`location.hash = '#/sessions/${session.id}'`);
  await seen('Answer to turn100');

  const fold = log.locator('summary').last();
  const before = await fold.boundingBox();
  await fold.click();
  await log.locator('.folded pre').waitFor();
  expect((await fold.boundingBox())?.y, 'what is unfolded stays under the pointer').toBe(before?.y);

  const measures = await log.evaluate(async (box) => {
    const frame = () => new Promise(requestAnimationFrame);
    const [jumps, sizes] = [[] as number[], [] as number[]];
    while (box.scrollTop > 0) {
      const first = [...box.querySelectorAll('.entry')].find((entry) => entry.getBoundingClientRect().top > 100);
      const step = Math.min(500, box.scrollTop);
      const expected = Number(first?.getBoundingClientRect().top) + step;
      box.scrollTop -= step;
      await frame();
      await frame();
      jumps.push(Math.abs(Number(first?.getBoundingClientRect().top) - expected));
      sizes.push(box.querySelectorAll('*').length);
    }
    return { jump: Math.max(...jumps), size: Math.max(...sizes) };
  });
  await seen('turn1');
  expect(measures.jump, 'what is read stays put as the window slides').toBeLessThan(2);
  expect(measures.size).toBeLessThan(2000);

  await spool.ask(session, 'turn101');
  await seen('turn1');
  await page.getByRole('button', { name: 'Latest' }).click();
  await seen('Answer to turn101');

  await page.keyboard.press('/');
  await page.getByRole('searchbox').fill('answer turn37');
  await page.locator('a.row', { hasText: 'turn37' }).click();
  await seen('Answer to turn37');
});

test('cancelling a queued message leaves the run before it whole, and an answer in JSON keeps its digits', async () => {
  const exact = '{"id":12345678901234567891}';
  const model = await fakeModel([callTool('shell', { command: 'echo made', outside_sandbox: true }), say(exact)]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  await spool.ask(session, 'Make it');
  await spool.send(session, 'Never mind');
  const page = await openPage(spool, session.id);
  const log = page.getByRole('log');
  await log.getByTitle('Cancel this message').click();
  await log.getByText('Never mind').waitFor({ state: 'hidden' });
  await log.getByRole('button', { name: 'Allow once' }).click();
  await log.getByText(/2 steps in/).waitFor();
  expect(await log.locator('.call summary').innerText()).toMatch(/\d lines?$/);
  expect(await log.locator('.run-end').count()).toBe(1);
  expect((await log.locator('.markdown').innerText()).trim()).toBe(exact);
});

test('a reviewer at work can be stopped, and is not offered to be steered or interrupted', async () => {
  const model = await fakeModel([hang('Reading')]);
  const files = { 'spool.toml': declaring({ notes: { review: agent() } }), 'notes/a.md': 'a' };
  const spool = await startSpool({ model, files });
  const { checks } = await startVerifying(spool);
  await model.received(1);
  const page = await openPage(spool, `${checks[0]?.id}`);
  await page.getByRole('button', { name: 'Stop' }).waitFor();
  expect(await page.getByLabel('When to send').count()).toBe(0);
});
