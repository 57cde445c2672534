// An MCP server on stdio with the tools that its arguments name. Files in its folder make it misbehave.
import { existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [label, ...names] = process.argv.slice(2);
if (existsSync(`${label}.dead`)) {
  console.error(`Refused the key ${process.env.KEY}`);
  process.exit(1);
}
const changed = existsSync(`${label}.tools`) && readFileSync(`${label}.tools`, 'utf8').split(' ');
const inputSchema = { type: 'object', anyOf: [{ properties: { text: { type: 'string' } } }] };

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: label, version: '1' },
  }),
  'tools/list': () => ({ tools: (changed || names).map((name) => ({ name, inputSchema })) }),
  'tools/call': ({ name }) => {
    if (name === 'crash') process.exit(1);
    if (name === 'hang') return undefined;
    const isError = !(changed || names).includes(name);
    return { isError, content: [{ type: 'text', text: isError ? 'No such tool' : `${label} ran ${name}` }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[method]?.(params);
  if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
}
