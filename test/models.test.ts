import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { startSpool } from './support/spool.ts';

const PAGES: Record<string, unknown> = {
  '/ollama/v1/models': { data: [{ id: 'loaded:8b' }, { id: 'resting:8b' }] },
  '/ollama/api/ps': { models: [{ name: 'loaded:8b', context_length: 4096 }] },
  '/vllm/v1/models': {
    data: [
      { id: 'org/served', max_model_len: 32_768 },
      { id: 'org/capped', max_model_len: 32_768 },
    ],
  },
  '/claude/v1/models?limit=1000': { data: [{ id: 'claude', max_input_tokens: 1_000_000 }] },
  '/site/models': '<html>',
};

test('`models` lists what each server offers, with the window that it tells, and names those that fail', async () => {
  const server = createServer(({ url = '' }, response) => response.end(JSON.stringify(PAGES[url] ?? {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const at = (path: string, wire = 'chat') => ({
    wire,
    base_url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${path}`,
  });
  const providers = {
    ollama: at('ollama/v1'),
    vllm: at('vllm/v1/'),
    gateway: at('claude', 'messages'),
    site: at('site'),
  };
  const spool = await startSpool({ config: { providers, models: { 'vllm/org/capped': { context_window: 9000 } } } });

  expect(JSON.parse((await spool.cli(['models', '--json'])).stdout)).toEqual({
    items: [
      { model: 'ollama/loaded:8b', contextWindow: 4096 },
      { model: 'ollama/resting:8b', contextWindow: null },
      { model: 'vllm/org/served', contextWindow: 32_768 },
      { model: 'vllm/org/capped', contextWindow: 9000 },
      { model: 'gateway/claude', contextWindow: 1_000_000 },
    ],
    problems: [expect.objectContaining({ provider: 'site', hint: expect.stringContaining('base_url') })],
  });
  expect(await spool.cli(['models', 'site'])).toMatchObject({ code: 2, stdout: '' });
  expect((await spool.cli(['models', 'olama'])).stderr).toContain('Did you mean');
});
