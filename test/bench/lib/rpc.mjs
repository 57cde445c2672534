import { lines, waiters } from './messages.mjs';

/** JSON-RPC on a program's stdin and stdout, as ACP and MCP have it. */
export function rpc(child) {
  const pending = waiters();
  let serial = 0;
  child.exited.then(() => pending.fail('the program exited'));
  lines(child.stdout, (line) => {
    const { id, method, result, error } = JSON.parse(line);
    if (!method) pending.settle(id, error, result);
  });
  const write = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  return {
    notify: (method) => write({ method }),
    call(method, params) {
      write({ id: ++serial, method, params });
      return pending.wait(serial);
    },
  };
}
