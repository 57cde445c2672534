import { hasCode } from '../sdk/error.ts';
import { callOnce } from '../sdk/exchange.ts';
import { ApiClient, fetchTransport, SpoolError, type Transport } from '../sdk/portable.ts';

const TOKEN_KEY = 'spool.token';

const anonymous = fetchTransport({ url: location.origin });

const notLoggedIn = () =>
  new SpoolError('unauthorized', 'This browser is not logged in to the daemon.', 'Run `spool open` for a link.');

async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** Before each request the server must prove that it knows the token already: the daemon may have lost its port. */
function waryTransport(token: string): Transport {
  const transport = fetchTransport({ url: location.origin, token });
  return {
    ...transport,
    async endpoint(retrying) {
      const body = { id: token.split('.')[0], challenge: crypto.randomUUID() };
      const { proof } = await callOnce(await anonymous.endpoint(retrying), 'POST /v1/web/proof', { body });
      if (proof !== (await sha256(`${body.challenge}.${token}`))) throw notLoggedIn();
      return transport.endpoint(retrying);
    },
  };
}

/** With the code of a link, or else as this browser did before. */
export async function logIn(code: string | null): Promise<ApiClient> {
  if (!isSecureContext) {
    const hint = 'Reach it as 127.0.0.1 or localhost, through an SSH tunnel if it runs elsewhere.';
    throw new SpoolError('forbidden', 'The page works only on a loopback address.', hint);
  }
  try {
    const login = code && (await new ApiClient(anonymous).call('POST /v1/web/login', { body: { code } }));
    if (login) localStorage.setItem(TOKEN_KEY, login.token);
  } catch (error) {
    if (!localStorage.getItem(TOKEN_KEY)) throw error;
  }
  const token = localStorage.getItem(TOKEN_KEY);
  if (!token) throw notLoggedIn();
  return new ApiClient(waryTransport(token));
}

export function forgetToken(): SpoolError {
  localStorage.removeItem(TOKEN_KEY);
  return notLoggedIn();
}

/** Gives what to show. The browser forgets its token even if the daemon cannot be told. */
export async function logOut(client: ApiClient): Promise<SpoolError> {
  const loggedOut = forgetToken();
  sessionStorage.clear();
  try {
    await client.call('POST /v1/web/logout', { repeatable: true });
  } catch (error) {
    if (hasCode(error, 'unauthorized')) return loggedOut;
    return new SpoolError(
      'unauthorized',
      'This browser has forgotten its token, but the daemon did not revoke it.',
      'To void every token, stop the daemon and delete daemon.json.',
    );
  }
  return loggedOut;
}
