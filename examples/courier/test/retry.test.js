import assert from 'node:assert/strict';
import { mock, test } from 'node:test';
import { MAX_ATTEMPTS, retry } from '../src/retry.js';

const fail = () => Promise.reject(new Error('down'));

test('returns the first success', async () => {
  const outcomes = [fail, fail, () => 'delivered'];
  assert.equal(await retry(() => outcomes.shift()(), { wait() {} }), 'delivered');
});

test('doubles the wait each time', async () => {
  const waits = [];
  await assert.rejects(retry(fail, { wait: (ms) => waits.push(ms) }));
  assert.deepEqual(waits, [200, 400, 800]);
});

test('gives up after the last attempt', async () => {
  const operation = mock.fn(fail);
  await assert.rejects(retry(operation, { wait() {} }), /down/);
  assert.equal(operation.mock.callCount(), MAX_ATTEMPTS);
});

test('does not repeat a permanent failure', async () => {
  const operation = mock.fn(fail);
  await assert.rejects(retry(operation, { shouldRetry: () => false }), /down/);
  assert.equal(operation.mock.callCount(), 1);
});
