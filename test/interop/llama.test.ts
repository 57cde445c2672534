import { describe, expect, test } from 'vitest';
import type { Endpoint } from '../../server/providers/endpoint.ts';
import { requestReply } from '../../server/providers/request.ts';
import { callTool, fakeModel, say, wireNames } from '../support/fake-model.ts';
import { hasLlama, llamaServer } from '../support/llama.ts';
import { startSpool } from '../support/spool.ts';

describe.skipIf(!hasLlama)('a real llama-server', () => {
  test.each(wireNames)('answers on %s, and reads the second send from its cache', async (wire) => {
    const spool = await startSpool({ model: await llamaServer(), wire });
    const session = await spool.createSession();

    const [first, second] = [await spool.ask(session, 'Hello'), await spool.ask(session, 'And again')];

    expect([first, second]).toMatchObject([
      { answer: 'OK', usage: { cacheReadTokens: 0, costUsd: null } },
      { answer: 'OK' },
    ]);
    expect(first.usage.inputTokens).toBeGreaterThan(1000);
    expect(second.usage.cacheReadTokens).toBeGreaterThanOrEqual(first.usage.inputTokens);
    expect(second.usage.inputTokens).toBeGreaterThan(second.usage.cacheReadTokens);
  });

  test.each(wireNames)('states its window when a request on %s overflows it', async (wire) => {
    const { url: baseUrl } = await llamaServer({ contextSize: 512 });
    const endpoint = { provider: 'llama', wire, baseUrl, headers: {}, idleTimeoutMs: 30_000 } as Endpoint;
    const history = { [wire === 'responses' ? 'input' : 'messages']: [{ role: 'user', content: 'long '.repeat(200) }] };
    const body = Buffer.from(JSON.stringify({ model: 'model', stream: true, ...history }));

    const reply = requestReply(endpoint, body, { signal: new AbortController().signal, onDelta() {} });

    await expect(reply).rejects.toMatchObject({ code: 'context_overflow', contextWindow: 512 });
  });

  test.each(wireNames)("takes over, on %s, a session with another model's calls", async (wire) => {
    const other = await fakeModel([callTool('list', {}, { text: 'Looking.', reasoning: 'So.' }), say('Empty.')]);
    const config = { providers: { other: { wire: 'responses', base_url: other.url } } };
    const spool = await startSpool({ model: await llamaServer(), wire, config });
    const session = await spool.createSession({ model: 'other/m' });
    await spool.ask(session, 'What is here?');

    const run = await spool.ask(session, 'Sure?', { config: { model: 'fake/model', effort: 'low' } });

    expect(run).toMatchObject({ answer: 'OK' });
  });

  test('has its model listed with the window that it runs with', async () => {
    const spool = await startSpool({ model: await llamaServer({ contextSize: 2048 }), wire: 'chat' });

    const { stdout } = await spool.cli(['models', '--json']);

    expect(JSON.parse(stdout)).toEqual({ items: [{ model: 'fake/model', contextWindow: 2048 }], problems: [] });
  });
});
