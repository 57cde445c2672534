import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { writeFiles } from './support/files.ts';
import { eventually } from './support/spool.ts';
import { failure, processesWith, setUpTools, textOf } from './support/tools.ts';

const everything = join(import.meta.dirname, '../node_modules/@modelcontextprotocol/server-everything/dist/index.js');
const scripted = (...args: string[]) => [
  process.execPath,
  join(import.meta.dirname, 'support/mcp-server.mjs'),
  ...args,
];

async function everythingOverHttp(): Promise<string> {
  const free = createServer().listen(0, '127.0.0.1');
  await once(free, 'listening');
  const { port } = free.address() as AddressInfo;
  await once(free.close(), 'close');
  const child = spawn(process.execPath, [everything, 'streamableHttp'], {
    env: { PORT: String(port) },
    stdio: 'ignore',
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  await eventually(() => fetch(`http://127.0.0.1:${port}/`));
  return `http://127.0.0.1:${port}/mcp`;
}

test('the reference server works over stdio and HTTP, and a call asks unless the config allows it', async () => {
  const marker = `marker-${process.pid}`;
  const { spool, openSession } = await setUpTools({
    env: { OPENAI_API_KEY: 'hush' },
    config: {
      mcp_servers: {
        local: { command: [process.execPath, everything, 'stdio', marker], env: { GIVEN: 'by config' }, allow: ['*'] },
        remote: { url: await everythingOverHttp(), allow: ['echo'] },
      },
    },
  });
  const session = await openSession();
  const [echo, remoteEcho, image, badInput, env] = await session.results([
    ['mcp__local__echo', { message: 'é 😀' }],
    ['mcp__remote__echo', { message: 'far' }],
    ['mcp__local__get-tiny-image', {}],
    ['mcp__local__get-sum', { a: 'one' }],
    ['mcp__local__get-env', {}],
  ]);
  expect([echo, remoteEcho, badInput]).toEqual(['Echo: é 😀', 'Echo: far', failure(/expected number/)]);
  expect(image).toContain('[image/png image');
  expect(env).toContain('by config');
  expect(env).not.toContain('hush');

  const { approval, result } = await session.callAndAnswer(['mcp__remote__get-sum', { a: 1, b: 2 }], 'always');
  expect(approval).toMatchObject({ kind: 'mcp', subject: 'remote/get-sum {"a":1,"b":2}' });
  expect(result).toMatch(/is 3/);
  expect(await session.call('mcp__remote__get-sum', { a: 2, b: 2 })).toMatch(/is 4/);

  expect(processesWith(marker)).toHaveLength(1);
  await spool.kill('SIGTERM');
  expect(processesWith(marker)).toEqual([]);
});

test('a slow, dead or changed server breaks neither the session nor its prefix', async () => {
  const long = 'x'.repeat(80);
  const servers = {
    b: {
      command: scripted('b', 'hang', 'crash', 'fine'),
      allow: ['*'],
      timeout: '300ms',
      env: { KEY: 'very-hush-key' },
    },
    a: { command: scripted('a', 'v.1', 'v/1', `${long}1`, `${long}2`, 'old'), allow: ['*'] },
    missing: { command: ['no-such-program'] },
  };
  const { spool, model, openSession } = await setUpTools({ config: { mcp_servers: servers } });
  const session = await openSession();
  expect(
    await session.results([
      ['mcp__b__hang', {}],
      ['mcp__b__crash', {}],
      ['mcp__b__fine', {}],
    ]),
  ).toEqual([failure(/may have had its effect.*timed out/), failure(/may have had its effect/), 'b ran fine']);
  const offered = model.requests[0]?.tools.filter((name) => name.startsWith('mcp__')) ?? [];
  expect(offered).toEqual(offered.toSorted());
  expect(offered).toHaveLength(8);
  expect(await session.call(offered[1] ?? '', {})).toMatch(/^a ran v.1$/);
  expect(await spool.eventsOfType(session, 'warning')).toMatchObject([
    { message: expect.stringMatching(/"missing".*ENOENT/) },
  ]);

  writeFiles(spool.workspace, { 'a.tools': 'new', 'b.dead': '' });
  spool.configure({ mcp_servers: { a: servers.a, missing: servers.missing, b: servers.b } });
  await spool.killAndRestart();
  const [changed, dead] = await session.results([
    ['mcp__a__old', {}],
    ['mcp__b__fine', {}],
  ]);
  expect([changed, dead]).toEqual([{ failed: 'No such tool' }, failure(/was not made.*Refused the key/)]);
  expect(textOf(dead)).not.toContain('hush');
  expect(model.requests.at(-1)?.body.tools).toEqual(model.requests[0]?.body.tools);
});
