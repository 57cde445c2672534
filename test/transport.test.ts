import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { fail, fakeModel, onEveryWire, say, wireNames } from './support/fake-model.ts';
import { eventually, startSpool } from './support/spool.ts';

/** The same server, under the one form of its address that Spool does not take for loopback. */
const asIfRemote = (url: string) => url.replace('127.0.0.1', '[::ffff:7f00:1]');

/** Refuses every request, and never opens a tunnel. */
async function startProxy() {
  const heard: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    heard.push(request);
    response.writeHead(407).end();
  }).on('connect', (request, socket: Socket) => {
    heard.push(request);
    socket.on('error', () => {});
    onTestFinished(() => void socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { heard, url: `http://me:pw@127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test('HTTP_PROXY and HTTPS_PROXY are used, but not for loopback or what NO_PROXY names', async () => {
  const [proxy, model, exempt] = [await startProxy(), await fakeModel(() => say('ok')), await fakeModel([])];
  const at = (base_url: string) => ({ wire: 'chat', base_url, max_retries: 0, api_key_env: 'KEY' });
  const providers = {
    ...onEveryWire(model).providers,
    plain: at(asIfRemote(model.url)),
    secure: at(asIfRemote(model.url).replace('http', 'https')),
    exempt: at(asIfRemote(exempt.url)),
  };
  const NO_PROXY = new URL(asIfRemote(exempt.url)).host;
  const env = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY, KEY: 'sk-secret' };
  const spool = await startSpool({ config: { providers }, env });
  const send = async (provider: string) => spool.send(await spool.createSession({ model: `${provider}/m` }), 'Hi');

  for (const wire of wireNames) expect((await spool.wait(await send(wire))).answer).toBe('ok');
  exempt.next(say('ok'));
  await spool.wait(await send('exempt'));
  expect(proxy.heard).toEqual([]);

  expect((await spool.wait(await send('plain'))).error?.hint).toContain("proxy's user and password");
  const tunnelled = await send('secure');
  await eventually(() => expect(proxy.heard).toHaveLength(2));
  expect(proxy.heard).toMatchObject([
    {
      url: `${providers.plain.base_url}/chat/completions`,
      headers: { 'proxy-authorization': `Basic ${btoa('me:pw')}` },
    },
    { method: 'CONNECT' },
  ]);
  expect(JSON.stringify(proxy.heard[1]?.headers)).not.toContain('sk-secret');
  expect(await spool.api(`POST /v1/runs/${tunnelled.id}/cancel`)).toMatchObject({ status: 'cancelled' });
});

test.each([
  ['well-formed', 'Authorization: Bearer leak\nX-Api-Key: leak\nX-Leak: leak'],
  ['malformed', 'le ak: leak ☃\n:'],
])("what the SDKs would read from the daemon's environment has no effect: %s headers", async (_, headers) => {
  const [model, elsewhere] = [await fakeModel(() => say('ok')), await fakeModel([])];
  const names = ['API_KEY', 'ADMIN_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID', 'PROFILE', 'WORKSPACE_ID'];
  const traps = { ...Object.fromEntries(names.map((name) => [name, 'leak'])), LOG: 'debug' };
  const env = Object.fromEntries(
    Object.entries({ ...traps, BASE_URL: elsewhere.url, CUSTOM_HEADERS: headers }).flatMap(([name, value]) => [
      [`OPENAI_${name}`, value],
      [`ANTHROPIC_${name}`, value],
    ]),
  );
  const config = onEveryWire(model, { api_key_env: 'KEY', headers: { 'X-Team': 'ours' } });
  const spool = await startSpool({ config, env: { ...env, KEY: 'own' } });

  for (const wire of wireNames) {
    expect(await spool.ask(await spool.createSession({ model: `${wire}/m` }), 'Hi')).toMatchObject({ answer: 'ok' });
    expect(model.last.headers).toMatchObject({ authorization: 'Bearer own', 'x-team': 'ours' });
    expect(JSON.stringify(model.last.headers)).not.toContain('leak');
  }
});

test('a redirect is not followed, so a key stays with its origin', async () => {
  const elsewhere = await fakeModel([]);
  const model = await fakeModel(() => fail(307, {}, { location: `${elsewhere.url}/messages` }));
  const spool = await startSpool({ model, wire: 'messages' });

  expect((await spool.ask(await spool.createSession(), 'Hi')).error?.message).toContain('does not follow');
  expect(elsewhere.requests).toEqual([]);
});

test('requests share a connection, and one that the server has dropped costs no attempt', async () => {
  const sockets: unknown[] = [];
  const noting = (text: string) =>
    say(text, { deliver: (response, stream) => sockets.push(response.socket) && response.end(stream) });
  const dropping = say('', { deliver: (response) => response.destroy() });
  const model = await fakeModel([noting('one'), noting('two'), dropping, say('three')]);
  const spool = await startSpool({ model, provider: { max_retries: 0 } });
  const session = await spool.createSession();

  for (const answer of ['one', 'two', 'three']) expect((await spool.ask(session, 'Hi')).answer).toBe(answer);
  expect(new Set(sockets).size).toBe(1);
});
