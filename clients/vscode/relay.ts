import type { Webview } from 'vscode';
import { messageOf } from '../sdk/error.ts';
import type { FromView, ToView } from './messages.ts';
import type { EditorTransport } from './transport.ts';

const SEND = /^POST \/v1\/sessions\/[\w-]+\/runs$/;
/** All that a conversation needs. It shows text from models, so it gets no more. */
const ALLOWED = [
  SEND,
  /^GET \/v1\/(health|events|runs|approvals|blobs\/\w+|sessions\/[\w-]+(\/events)?)(\?.*)?$/,
  /^POST \/v1\/(approvals\/[\w-]+|runs\/[\w-]+\/cancel)$/,
];

/** Carries one view's requests to the daemon, and adds the token and the editor's environment. */
export class Relay {
  private readonly open = new Map<number, AbortController>();

  constructor(
    private readonly transport: EditorTransport,
    private readonly webview: Webview,
  ) {}

  async carry({ id, method, path, headers, body }: Extract<FromView, { type: 'request' }>): Promise<void> {
    const ending = new AbortController();
    this.open.set(id, ending);
    const post = (message: ToView) => ending.signal.aborted || this.webview.postMessage(message);
    try {
      const call = `${method} ${path}`;
      if (!ALLOWED.some((pattern) => pattern.test(call))) throw new Error(`a conversation may not call ${call}`);
      // Reading must not start a daemon that a person has stopped.
      if (method === 'GET' && !(await this.transport.isBack(false))) throw new Error('it is not running');
      const { token, send } = await this.transport.endpoint();
      const json = SEND.test(call) ? JSON.stringify({ ...JSON.parse(`${body}`), env: this.transport.env }) : body;
      const { status, contentType, text } = await send({
        method,
        path,
        headers: { ...headers, authorization: `Bearer ${token}` },
        body: json === undefined ? undefined : new TextEncoder().encode(json),
        signal: ending.signal,
      });
      await post({ id, type: 'head', status, contentType });
      for await (const piece of text) await post({ id, type: 'text', text: piece });
      await post({ id, type: 'end' });
    } catch (error) {
      await post({ id, type: 'failure', message: messageOf(error) });
    } finally {
      if (this.open.get(id) === ending) this.open.delete(id);
    }
  }

  abort(id: number): void {
    this.open.get(id)?.abort();
  }

  dispose(): void {
    for (const ending of this.open.values()) ending.abort();
  }
}
