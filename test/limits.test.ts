import { expect, test } from 'vitest';
import { limits } from '../server/contract/limits.ts';
import { fakeModel, hang } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { listen } from './support/listen.ts';
import { startSpool } from './support/spool.ts';

test('past a limit comes a clear refusal, from a daemon with a small heap', async () => {
  const spool = await startSpool({
    model: await fakeModel([hang()]),
    env: { NODE_OPTIONS: '--max-old-space-size=128' },
  });
  const session = await spool.createSession();
  const send = (input: unknown) => spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input });
  const create = () => spool.refusal('POST /v1/sessions', { workspace: spool.workspace });
  const post = async (path: string, body: string) => {
    const { url, token } = spool.daemon;
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'idempotency-key': 'k' };
    return (await fetch(url + path, { method: 'POST', headers, body })).text();
  };

  expect((await send('x'.repeat(limits.promptBytes + 1))).status).toBe(413);
  expect((await send([{ type: 'image', data: Buffer.alloc(limits.imageBytes + 1).toString('base64') }])).status).toBe(
    413,
  );

  const deep = `"config": {"output_schema": ${'{"not":'.repeat(100_000)}{}${'}'.repeat(100_000)}}`;
  expect(await post('/v1/sessions', `{"workspace": "${spool.workspace}", ${deep}}`)).toContain('at most 100 levels');
  expect(await post(`/v1/sessions/${session.id}/runs`, `{"input": "hi", ${deep}}`)).toContain('at most 100 levels');

  for (const [text, cause] of [
    [`# ${'x'.repeat(limits.configFileBytes)}`, 'bytes'],
    [`deny_read = ${'['.repeat(100_000)}`, 'line 1'],
    [`output_schema${'.not'.repeat(20_000)} = {}`, 'levels'],
    [`deny_read = ["${'*a'.repeat(501)}"]`, '1000'],
  ] as const) {
    writeFiles(spool.workspace, { 'spool.toml': text });
    expect(await create()).toMatchObject({ code: 'invalid_config', message: expect.stringContaining(cause) });
  }
  writeFiles(spool.workspace, { 'spool.toml': '' });

  const inBatches = async (count: number, start: () => Promise<unknown>) => {
    for (let done = 0; done < count; done += 50) await Promise.all(Array.from({ length: 50 }, start));
  };
  await inBatches(limits.openRunsPerSession, () => spool.send(session, 'hi'));
  expect((await send('one more')).code).toBe('queue_full');
  await inBatches(limits.listeners, () => listen(spool, '/v1/events'));
  expect((await spool.refusal('GET /v1/events')).status).toBe(429);
});
