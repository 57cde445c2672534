import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { explanationOf } from '../sdk/error.ts';
import type { ApiClient, Problem } from '../sdk/index.ts';
import { Bridge } from './bridge.ts';

const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true },
  // Not `close`: the protocol has it cancel the run.
  sessionCapabilities: { list: {} },
};

const REQUEST_CANCELLED = -32800;
const RPC_CODES: Record<string, number> = {
  session_not_found: -32002,
  invalid_request: -32602,
  invalid_config: -32602,
};

/** The SDK would call anything else "Internal error", and that is all that many editors show. */
function toRequestError(error: unknown): acp.RequestError {
  if (error instanceof acp.RequestError) return error;
  const { code = 'internal', hint } = Object(error) as Partial<Problem>;
  return new acp.RequestError(RPC_CODES[code] ?? -32603, explanationOf(error), { code, hint });
}

/** The SDK aborts a request's signal for `$/cancel_request`, and also when the editor leaves, which cancels nothing. */
function withdrawalOf(signal: AbortSignal): AbortSignal {
  const withdrawal = new AbortController();
  const pass = () => signal.reason?.code === REQUEST_CANCELLED && withdrawal.abort(signal.reason);
  signal.addEventListener('abort', pass);
  pass();
  return withdrawal.signal;
}

/** Serves one editor on stdin and stdout, until it leaves. */
export async function serveAcp(connect: () => Promise<ApiClient>, version: string): Promise<void> {
  let bridge: Promise<Bridge> | undefined;
  const handle =
    <Params, Result>(handler: (bridge: Bridge, params: Params, signal: AbortSignal) => Promise<Result>) =>
    async ({ params, signal }: { params: Params; signal: AbortSignal }): Promise<Result> => {
      // On first use, so that the editor can show why a daemon does not start, and try again.
      bridge ??= connect().then(
        (client) => new Bridge(client, connection.client),
        (error) => {
          bridge = undefined;
          throw error;
        },
      );
      try {
        return await handler(await bridge, params, signal);
      } catch (error) {
        throw toRequestError(error);
      }
    };

  const stdin = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const connection: acp.AgentConnection = acp
    .agent({ name: 'spool' })
    .onRequest('initialize', () => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: 'spool', title: 'Spool', version },
      agentCapabilities: CAPABILITIES,
      authMethods: [],
    }))
    .onRequest(
      'session/new',
      handle((bridge, params) => bridge.create(params)),
    )
    .onRequest(
      'session/load',
      handle((bridge, params, signal) => bridge.load(params, withdrawalOf(signal))),
    )
    .onRequest(
      'session/list',
      handle((bridge, params) => bridge.list(params)),
    )
    .onRequest(
      'session/prompt',
      handle((bridge, { sessionId, prompt }, signal) => bridge.session(sessionId).prompt(prompt, withdrawalOf(signal))),
    )
    .onRequest(
      'session/set_mode',
      handle(async (bridge, { sessionId, modeId }) => {
        await bridge.set(sessionId, 'mode', modeId);
        return {};
      }),
    )
    .onRequest(
      'session/set_config_option',
      handle(async (bridge, { sessionId, configId, value }) => {
        const { configOptions } = await bridge.set(sessionId, configId, value);
        return { configOptions };
      }),
    )
    .onNotification(
      'session/cancel',
      handle(async (bridge, { sessionId }) => {
        await bridge.session(sessionId).conversation.cancel();
      }),
    )
    .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), stdin));
  await connection.closed;
}
