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

test.skipIf(!hasLlama).each([
  ['responses', undefined],
  ['messages', 200_000],
  ['chat', 16_384],
] as const)(
  'a session on %s goes on past the context size, with the window set to %s',
  async (wire, context_window) => {
    const spool = await startSpool({ model: await llamaServer({ contextSize: 16_384 }), wire });
    const session = await spool.createSession({ context_window, instructions: 'Be brief.', max_output_tokens: 64 });
    const ask = async (text: string) => (await spool.ask(session, text)).status;

    for (let message = 0; message < 12; message++) expect(await ask(`${message} ${'word '.repeat(300)}`)).toBe('done');
    expect(await ask('1234567 '.repeat(5000))).toBe('failed');
    expect(await ask('small')).toBe('done');
    expect(await spool.eventsOfType(session, 'transition')).toContainEqual(
      expect.objectContaining({ kind: 'compaction' }),
    );
  },
);
