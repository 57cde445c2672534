import { describe, expect, test } from 'vitest';
import { wireNames } from '../support/fake-model.ts';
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

  test('has its model listed with the window that it runs with', async () => {
    const spool = await startSpool({ model: await llamaServer({ contextSize: 2048 }), wire: 'chat' });

    const { stdout } = await spool.cli(['models', '--json']);

    expect(JSON.parse(stdout)).toEqual({ items: [{ model: 'fake/model', contextWindow: 2048 }], problems: [] });
  });
});
