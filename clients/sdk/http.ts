import { Agent, request as httpRequest, type IncomingMessage } from 'node:http';
import type { RouteName } from '../../server/contract/routes.ts';
import { callOnce, type RawRequest } from './exchange.ts';
import type { Endpoint } from './transport.ts';

/** With `limitMs`, a call that takes longer is cut. */
type Address = Pick<Endpoint, 'url' | 'token'> & { limitMs?: number };

/** The calls of one command share a connection. The timeout closes spare ones only. */
const agent = new Agent({ keepAlive: true, timeout: 1000 });

/** Unlike fetch, node:http has no time limit of its own, no proxy and a fast start. */
export const nodeEndpoint = ({ url, token, limitMs }: Address): Endpoint => ({
  url,
  token,
  async send({ path, body, ...request }) {
    const base = new URL(url);
    const isSecure = base.protocol === 'https:';
    const options = { ...request, path: base.pathname.replace(/\/$/, '') + path, agent: !isSecure && agent };
    const send = isSecure ? (await import('node:https')).request : httpRequest;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = send(base, options, resolve).on('error', reject).end(body);
      if (!limitMs) return;
      const timer = setTimeout(() => outgoing.destroy(), limitMs);
      outgoing.on('close', () => clearTimeout(timer));
    });
    return {
      status: response.statusCode ?? 0,
      contentType: response.headers['content-type'] ?? '',
      text: response.setEncoding('utf8'),
      close: () => response.destroy(),
    };
  },
});

/** One attempt at one call, at a known address. */
export const exchange = <Name extends RouteName>(address: Address, route: Name, request?: RawRequest) =>
  callOnce(nodeEndpoint(address), route, request);
