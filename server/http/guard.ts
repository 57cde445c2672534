import { timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { SpoolError } from '../contract/errors.ts';
import type { PageAccess } from './page-access.ts';

const LOOPBACK_NAMES = ['127.0.0.1', 'localhost', '[::1]'];

/** Keeps web pages out: a rebound DNS name shows in Host, and any other page in Origin. */
export function checkSite({ host = '', origin }: IncomingHttpHeaders, ownHost: string): void {
  // Any port, since a container or a tunnel may map it.
  if (![...LOOPBACK_NAMES, ownHost].includes(host.replace(/:\d+$/, '').toLowerCase())) {
    throw new SpoolError(
      'forbidden',
      'The Host header does not name this daemon.',
      'Call it by the url in daemon.json.',
    );
  }
  if (origin !== undefined && origin !== `http://${host}`) {
    throw new SpoolError(
      'forbidden',
      'Pages from other origins may not call this daemon.',
      'Call it without an Origin header.',
    );
  }
}

export const bearerOf = ({ authorization = '' }: IncomingHttpHeaders): string =>
  /^bearer (.*)/i.exec(authorization)?.[1] ?? '';

export function checkToken(headers: IncomingHttpHeaders, token: string, pages: PageAccess): void {
  const bearer = bearerOf(headers);
  const given = Buffer.from(bearer);
  const is = (wanted?: string) =>
    wanted && given.length === Buffer.byteLength(wanted) && timingSafeEqual(given, Buffer.from(wanted));
  if (is(token) || is(pages.expected(bearer))) return;
  throw new SpoolError(
    'unauthorized',
    'The token is missing or wrong.',
    'Send `Authorization: Bearer TOKEN`, with the token from daemon.json in the state folder.',
  );
}
