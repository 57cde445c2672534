import { request as httpRequest, type IncomingMessage } from 'node:http';
import type { RouteName } from '../../server/contract/routes.ts';
import { callOnce, type RawRequest } from './exchange.ts';
import type { Endpoint } from './transport.ts';

type Address = Pick<Endpoint, 'url' | 'token'>;

/** Unlike fetch, node:http has no time limit, no proxy and a fast start. */
export const nodeEndpoint = ({ url, token }: Address): Endpoint => ({
  url,
  token,
  async send({ path, body, ...request }) {
    const base = new URL(url);
    const options = { ...request, path: base.pathname.replace(/\/$/, '') + path, agent: false };
    const send = base.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      send(base, options, resolve).on('error', reject).end(body);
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
