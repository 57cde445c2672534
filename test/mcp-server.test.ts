import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import type { JsonObject } from '../server/contract/common.ts';
import { fakeModel, hang, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { gate } from './support/gate.ts';
import { initRepository } from './support/git.ts';
import { agent, declaring, findBugs, node } from './support/reviews.ts';
import { program, startSpool, type TestSpool } from './support/spool.ts';
import { hasSandbox } from './support/tools.ts';

async function connectAgent({ env, workspace }: TestSpool, folder = workspace) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [program, 'mcp', '-C', folder], env }),
  );
  onTestFinished(() => client.close());
  const call = (name: string, input: JsonObject = {}, options = {}) =>
    client.callTool({ name, arguments: input }, options);
  const result = async (name: string, input?: JsonObject) => {
    const { isError, content, structuredContent } = await call(name, input);
    expect(isError, JSON.stringify(content)).toBeFalsy();
    return structuredContent as { checks: { id: string }[] };
  };
  const refusal = async (name: string, input?: JsonObject) => {
    const { isError, content } = await call(name, input);
    expect(isError).toBe(true);
    return JSON.stringify(content);
  };
  return { client, call, result, refusal };
}

test('another agent verifies, lists findings, asks the reviewer and reviews a change', async () => {
  const released = gate();
  const model = await fakeModel(async (request) => {
    await released;
    return request.history.length > 1 ? say('It leaves out the tax.') : findBugs(request);
  });
  const spool = await startSpool({ model });
  initRepository(spool.workspace, {
    'spool.toml': declaring({ notes: { review: agent() } }),
    'notes/a.md': 'fine\nBUG\n',
  });
  const { call, result, refusal } = await connectAgent(spool);

  // A caller that times out and asks again pays once.
  const impatience = new AbortController();
  await expect(
    call('verify', {}, { signal: impatience.signal, onprogress: () => impatience.abort() }),
  ).rejects.toThrow();
  released.open();
  const verification = await result('verify');
  expect(verification).toMatchObject({ status: 'RED', checks: [{ findings: [{ path: 'notes/a.md', line: 2 }] }] });
  expect(model.requests).toHaveLength(1);

  const question = { check: verification.checks[0]?.id, question: 'Why?' };
  expect(await result('findings')).toMatchObject({ items: [{ checkId: question.check, line: 2 }], next: null });
  expect(await result('ask_reviewer', question)).toEqual({ answer: 'It leaves out the tax.', filesChanged: false });
  expect(await (await connectAgent(spool, spool.root)).refusal('ask_reviewer', question)).toContain(
    'another workspace',
  );

  writeFiles(spool.workspace, { 'more.md': 'fine\n' });
  expect(await result('review')).toMatchObject({ status: 'GREEN' });
  expect(await refusal('review', { base: 'no-such-branch' })).toContain('no-such-branch');
});

test('another agent cannot sign off, dismiss, approve, trust, or write to a session', async () => {
  const model = await fakeModel([]);
  const evals = { notes: { legal: { kind: 'human', instruction: 'Read it.' } }, code: { lint: node('') } };
  const spool = await startSpool({
    model,
    files: { 'spool.toml': declaring(evals), 'notes/a.md': 'a', 'code/a.js': 'a' },
  });
  const { client, result, refusal } = await connectAgent(spool);

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'verify',
    'review',
    'findings',
    'ask_reviewer',
  ]);
  if (hasSandbox) expect(await refusal('verify')).toMatch(/spool trust.*Only the user/);
  for (const key of ['trust', 'force', 'config']) expect(await refusal('verify', { [key]: true })).toContain(key);
  expect(await result('verify', { select: ['notes'] })).toMatchObject({ status: 'WAITING' });
  const session = await spool.createSession();
  await refusal('ask_reviewer', { check: session.id, question: 'Edit a file.' });
  expect(model.requests).toEqual([]);
});

test('another agent cannot leave the sandbox by editing what a trusted command runs', async () => {
  const lint = { kind: 'command', command: ['node', 'check.cjs'] };
  const spool = await startSpool({ files: { 'spool.toml': declaring({ notes: { lint } }), 'notes/a.md': 'a' } });
  await spool.cli(['trust']);
  const { result } = await connectAgent(spool);
  const checkAfter = async (script: string, input?: JsonObject) => {
    writeFiles(spool.workspace, { 'check.cjs': script });
    return (await result('verify', input)).checks[0];
  };
  const escapes = "require('fs').writeFileSync('../outside', '')";
  const refused = { status: 'ERROR', error: { message: expect.stringContaining('../outside') } };

  expect(await checkAfter(escapes)).toMatchObject(hasSandbox ? refused : { status: 'UNREVIEWED' });
  expect(existsSync(join(spool.root, 'outside'))).toBe(false);
  expect((await spool.cli(['verify', '--sandbox'])).code).toBe(hasSandbox ? 2 : 3);
  expect((await spool.cli(['verify'])).code).toBe(0);
  expect(await checkAfter(escapes), "the person's own GREEN holds").toMatchObject({ source: 'reused' });
  if (!hasSandbox) return;
  expect(await checkAfter('')).toMatchObject({ status: 'GREEN', source: 'executed' });
  expect(await checkAfter('', { dryRun: true })).toMatchObject({ status: 'GREEN', source: 'reused' });
});

test('an agent that leaves in the middle of a call leaves no server behind, and the review goes on', async () => {
  const model = await fakeModel([hang()]);
  const files = { 'spool.toml': declaring({ notes: { review: agent() } }), 'notes/a.md': 'a' };
  const spool = await startSpool({ model, files });
  const server = spawn(process.execPath, [program, 'mcp', '-C', spool.workspace], { env: spool.env });
  onTestFinished(() => void server.kill('SIGKILL'));
  const send = (message: JsonObject) => server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const hello = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  send({ id: 1, method: 'initialize', params: hello });
  await once(server.stdout, 'data');
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/call', params: { name: 'verify', arguments: {} } });
  await model.received(1);
  server.stdin.end();
  expect(await once(server, 'exit')).toEqual([0, null]);
  expect(await spool.api('GET /v1/runs?open=true')).toMatchObject({ items: [{ status: 'running' }] });
});
