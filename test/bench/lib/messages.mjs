import { request } from 'node:http';

/** Bytes of events that clients have been sent. */
export const received = { bytes: 0 };

/** Gives each line as a Buffer, so that a driver can skip deltas without decoding them. */
export function lines(stream, onLine) {
  let held = [];
  stream.on('error', () => {});
  stream.on('data', (chunk) => {
    received.bytes += chunk.length;
    let from = 0;
    for (let to = chunk.indexOf(10); to >= 0; to = chunk.indexOf(10, from)) {
      onLine(held.length ? Buffer.concat([...held, chunk.subarray(from, to)]) : chunk.subarray(from, to));
      [from, held] = [to + 1, []];
    }
    if (from < chunk.length) held.push(chunk.subarray(from));
  });
}

/** Promises by key. `fail` rejects all that are still open. */
export function waiters() {
  const unsettled = new Map();
  function settle(key, error, value) {
    if (error) unsettled.get(key)?.reject(new Error(JSON.stringify(error)));
    else unsettled.get(key)?.resolve(value);
    unsettled.delete(key);
  }
  return {
    settle,
    wait(key) {
      const promise = new Promise((resolve, reject) => unsettled.set(key, { resolve, reject }));
      promise.catch(() => {});
      return promise;
    },
    fail(error) {
      for (const key of [...unsettled.keys()]) settle(key, error);
    },
  };
}

/** A GET, or a POST when there is a body. Resolves with the response's stream. */
export const open = (url, body, headers, method = body ? 'POST' : 'GET') =>
  new Promise((resolve, reject) => {
    const type = body && { 'content-type': 'application/json' };
    request(url, { method, headers: { ...type, ...headers } }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });

export async function http(url, body, headers) {
  const response = await open(url, body, headers);
  const text = Buffer.concat(await response.toArray()).toString();
  if (response.statusCode >= 300) throw new Error(`${response.statusCode} ${text.slice(0, 300)}`);
  return text && JSON.parse(text);
}
