// A model that answers at once, on all three wires: node server.mjs [FILE FOR THE LAST REQUEST]. Prints its port.
//   POST /script   changes fields of `script`
//   GET /log       gives the record of each request, and forgets them
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { http } from '../lib/messages.mjs';
import { now } from '../lib/time.mjs';
import { inspect } from './inspect.mjs';
import { lastQuestion } from './question.mjs';
import { wireAt } from './wires.mjs';

const script = {
  /** The call that a question asks for. `{n}` counts up, so that no loop detector fires. */
  tool: undefined,
  /** The answer to a request with no question, such as a review. */
  text: 'Done.',
  /** Whether it calls `list` before that answer, which makes Spool write a reviewer's files out. */
  listsFirst: false,
  thinkingMs: 0,
  /** The origin of a real server that gets each Responses request too, and whose count of tokens is reported. */
  meter: undefined,
};
const [lastRequestFile] = process.argv.slice(2);
const callsMade = new Map();
const log = [];
let serial = 0;

/** An answer is `first`, and then `filler` so many times. */
function answerTo(asked, body) {
  const mustList = !asked && script.listsFirst && !body.includes('"type":"function_call_output"');
  if (mustList) return { call: { name: 'list', arguments: '{}' }, first: '{}' };
  if (!asked) return { first: script.text };
  const made = callsMade.get(asked.marker) ?? 0;
  if (made < asked.calls) {
    callsMade.set(asked.marker, made + 1);
    const first = JSON.stringify(script.tool.arguments).replaceAll('{n}', made);
    return { call: { name: script.tool.name, arguments: first }, first };
  }
  const first = `@@a:${asked.id}@@`.padEnd(asked.size);
  return { first, filler: ''.padEnd(asked.size, 'word '), times: asked.deltas - 1 };
}

async function usageOf(path, body) {
  if (!script.meter) return { input: 10, cached: 0 };
  const { usage } = await http(script.meter + path, { ...JSON.parse(body), stream: false });
  return { input: usage.input_tokens, cached: usage.input_tokens_details.cached_tokens };
}

async function respond(path, body, response) {
  const at = now();
  const asked = lastQuestion(body);
  const { conversation = '', id = '', calls, gapMs } = asked ?? {};
  const { call, first, filler = '', times = 0 } = answerTo(asked, body);
  const record = { conversation, id, at, bytes: body.length };
  if (conversation.startsWith('check')) Object.assign(record, inspect(conversation, body));
  if (calls && !call) record.toolResults = body.toString().split('file-content-').length - 1;
  if (lastRequestFile) writeFileSync(lastRequestFile, body);
  log.push(record);
  if (script.thinkingMs) await sleep(script.thinkingMs);

  const usage = await usageOf(path, body);
  const text = first + filler.repeat(times);
  const { opening, delta, closing } = wireAt[path]({ serial: ++serial, call, text, usage });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  let unsent = opening + delta(first) + (gapMs ? '' : delta(filler).repeat(times));
  for (let sent = 0; gapMs && sent < times; sent++) {
    if (response.destroyed) return;
    response.write(unsent);
    unsent = delta(filler);
    await sleep(gapMs);
  }
  response.end(unsent + closing);
  record.costMs = now() - at;
}

const server = createServer((request, response) => {
  const chunks = [];
  request.on('data', (chunk) => chunks.push(chunk));
  request.on('end', () => {
    const body = Buffer.concat(chunks);
    const [path] = request.url.split('?');
    if (path in wireAt) return respond(path, body, response);
    if (path === '/script') Object.assign(script, JSON.parse(body));
    else if (path === '/log') response.write(JSON.stringify(log.splice(0)));
    else response.statusCode = 404;
    response.end();
  });
});
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
process.stdin.on('end', () => process.exit()).resume(); // It ends with its parent.
