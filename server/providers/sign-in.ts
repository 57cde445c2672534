import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf } from '../contract/errors.ts';
import { CHATGPT } from './endpoint.ts';
import { authorize, signInError } from './issuer.ts';
import type { KeyFile } from './key-file.ts';
import { PrivateJson } from './private-json.ts';

const PATIENCE_MINUTES = 10;
const CALLBACK_PATH = '/auth/callback';

/** This installation as OpenAI knows it, which outlives a sign-out. Client ids are by issuer. */
const Registration = z.object({ hostId: z.string(), clientIds: z.record(z.string(), z.string()) });
type Registration = z.infer<typeof Registration>;

export interface SignInRequest {
  issuer: string;
  /** Where the tokens will be sent. */
  baseUrl: string;
  /** A client id belongs to one account, so another account has to register anew. */
  newAccount: boolean;
}

function showPage(page: ServerResponse, status: number, text: string): void {
  const headers = { 'content-type': 'text/plain; charset=utf-8', 'x-content-type-options': 'nosniff' };
  page.writeHead(status, { ...headers, 'cache-control': 'no-store', connection: 'close' }).end(`${text}\n`);
}

/** Any web page can call a loopback port, so what lacks the state neither ends the wait nor counts. */
function callbackOf(listener: Server, redirectUri: string, state: string) {
  return new Promise<{ callback: URL; page: ServerResponse }>((resolve) => {
    let isTaken = false;
    listener.on('request', ({ url = '' }, page) => {
      const callback = url.startsWith(`${CALLBACK_PATH}?`) && new URL(url, redirectUri);
      if (isTaken || !callback || callback.searchParams.get('state') !== state) {
        return showPage(page, 400, 'This is not the sign-in that Spool waits for.');
      }
      isTaken = true;
      resolve({ callback, page });
    });
  });
}

/** Signing in with ChatGPT through a browser. One attempt is open at a time. */
export class SignIn {
  private readonly registration: PrivateJson<Registration>;
  private attempt: { done: Promise<void>; giveUp(why: string): void } | undefined;

  constructor(private readonly keys: KeyFile) {
    this.registration = new PrivateJson(join(keys.home, 'chatgpt.json'), Registration);
  }

  /** Returns the address for the browser. */
  async begin({ issuer, baseUrl, newAccount }: SignInRequest): Promise<string> {
    const { hostId, clientIds } = this.registration.read() ?? { hostId: `urn:uuid:${randomUUID()}`, clientIds: {} };
    this.registration.write({ hostId, clientIds });
    const knownId = newAccount ? undefined : clientIds[issuer];
    const listener = createServer().listen(0, '127.0.0.1');
    await once(listener, 'listening');
    const redirectUri = `http://127.0.0.1:${(listener.address() as AddressInfo).port}${CALLBACK_PATH}`;
    const { url, state, redeem } = await authorize({ issuer, hostId, clientId: knownId, redirectUri });

    const complete = async (callback: URL) => {
      const refusal = callback.searchParams.get('error');
      const clientId = knownId ?? callback.searchParams.get('client_id');
      if (refusal || !clientId) {
        const hint = 'Run `spool auth login chatgpt` again, with --new-account for another account than the last.';
        throw signInError(refusal?.slice(0, 200) ?? 'no client id was issued', hint);
      }
      this.registration.write({ hostId, clientIds: { ...clientIds, [issuer]: clientId } });
      this.keys.set(CHATGPT, { baseUrl, ...(await redeem(callback, clientId)) });
    };
    this.attempt?.giveUp('another one was started');
    this.open(listener, callbackOf(listener, redirectUri, state), complete);
    return url;
  }

  /** Resolves once the latest attempt's tokens are stored. */
  async finished(): Promise<void> {
    if (!this.attempt) throw signInError('none is under way');
    await this.attempt.done;
  }

  private open(listener: Server, arrival: ReturnType<typeof callbackOf>, complete: (callback: URL) => Promise<void>) {
    let giveUp = (_why: string) => {};
    const givenUp = new Promise<never>((_, reject) => {
      giveUp = (why) => reject(signInError(why));
    });
    const timer = setTimeout(giveUp, PATIENCE_MINUTES * 60_000, `it was not finished in ${PATIENCE_MINUTES} minutes`);
    const done = Promise.race([arrival, givenUp]).then(async ({ callback, page }) => {
      try {
        await complete(callback);
        showPage(page, 200, 'Spool is signed in. You can close this tab.');
      } catch (error) {
        showPage(page, 400, messageOf(error));
        throw error;
      }
    });
    const close = () => {
      clearTimeout(timer);
      listener.close();
    };
    done.then(close, close);
    this.attempt = { done, giveUp };
  }
}
