import { LLMock } from '@copilotkit/aimock';
import { expect, onTestFinished, test } from 'vitest';
import { wireNames } from '../support/fake-model.ts';
import { startSpool } from '../support/spool.ts';

test.each(wireNames)('aimock holds a conversation on %s: reasoning, parallel calls and errors', async (wire) => {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, chunkSize: 3 });
  const toolCalls = ['a', 'b'].map((path) => ({ id: `call_${path}`, name: 'read', arguments: { path } }));
  mock.onMessage('Thanks', { content: 'Welcome.' });
  mock.onToolResult('call_b', { content: 'Naïve Greek letters.', reasoning: 'They are letters.' });
  mock.onMessage('Read both', { toolCalls, reasoning: 'Two files, then.' });
  const url = `${await mock.start()}/v1`;
  onTestFinished(() => mock.stop());
  const spool = await startSpool({ model: { url }, wire, files: { a: 'alpha', b: 'beta' } });
  const session = await spool.createSession({ effort: 'low' });

  mock.nextRequestError(401, { message: 'Who are you?' });
  expect((await spool.ask(session, 'Hello')).error?.code).toBe('bad_key');
  expect((await spool.ask(session, 'Read both')).answer).toBe('Naïve Greek letters.');
  expect((await spool.ask(session, 'Thanks')).answer).toBe('Welcome.');

  expect(await spool.eventsOfType(session, 'reply')).toMatchObject([
    { reasoning: 'Two files, then.', calls: [{ id: 'call_a' }, { id: 'call_b' }] },
    { reasoning: 'They are letters.' },
    { reasoning: '' },
  ]);
  expect(JSON.stringify(mock.getLastRequest()?.body)).toMatch(/alpha.*beta.*Greek letters/);
});
