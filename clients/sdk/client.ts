import { setTimeout as delay } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import type { Page } from '../../server/contract/common.ts';
import type { DaemonFile } from '../../server/contract/daemon.ts';
import type { Delta, SessionEvent, ToolOutput } from '../../server/contract/events.ts';
import type { ResponseOf, RouteName, Sent } from '../../server/contract/routes.ts';
import type { Run } from '../../server/contract/runs.ts';
import { Daemon, type DaemonOptions } from './daemon.ts';
import { UnreachableError } from './error.ts';
import { exchange, open, type RawRequest, type RequestOf, readBody } from './http.ts';

const ATTEMPTS = 5;
const RECONNECT_MS = 200;
/** After this long the daemon must show again that the port is its own, before it gets the token. */
const TRUST_MS = 1_000;

type Options<Name extends RouteName> = RequestOf<Name> & {
  /** Doing it twice is harmless, so it may be sent again if its answer is lost. Every GET is. */
  repeatable?: boolean;
};
type Arguments<Name extends RouteName> =
  Record<never, never> extends RequestOf<Name> ? [options?: Options<Name>] : [options: Options<Name>];

type ListRoute = { [Name in RouteName]: ResponseOf<Name> extends Page<unknown> ? Name : never }[RouteName];
type ItemOf<Name extends ListRoute> = ResponseOf<Name> extends Page<infer Item> ? Item : never;

/** `lost`: the daemon crashed, and is started again. `stopped`: someone stopped it, so its return is awaited. */
export interface ConnectionChange {
  type: 'connection';
  state: 'open' | 'lost' | 'stopped';
}
export type StreamEvent = SessionEvent | Delta | ToolOutput | ConnectionChange;

/** The daemon's API. Calls and streams carry on across a crash or a restart of the daemon. */
export class Client {
  private trustedUntil = performance.now() + TRUST_MS;

  constructor(
    readonly daemon: Daemon,
    private address: DaemonFile,
  ) {}

  /** The caller's environment, for the bodies that take one. */
  get env(): Record<string, string> {
    return this.daemon.env;
  }

  get daemonVersion(): string {
    return this.address.version;
  }

  call<Name extends RouteName>(route: Name, ...[options]: Arguments<Name>): Promise<ResponseOf<Name>> {
    return this.request(route, (options ?? {}) as RawRequest);
  }

  /** Every item of a list, a page at a time. */
  async *list<Name extends ListRoute>(route: Name, ...[options]: Arguments<Name>): AsyncGenerator<ItemOf<Name>> {
    const request = (options ?? {}) as RawRequest;
    let query = { limit: 1000, ...request.query } as object;
    for (;;) {
      const { items, next } = (await this.request(route, { ...request, query })) as Page<ItemOf<Name>>;
      yield* items;
      if (next === null) return;
      query = { ...query, cursor: next };
    }
  }

  /** Sends a message exactly once, even if the daemon crashes before it answers. */
  send(sessionId: string, message: Sent<'POST /v1/sessions/:id/runs', 'body'>): Promise<Run> {
    return this.call('POST /v1/sessions/:id/runs', {
      params: { id: sessionId },
      body: { env: this.env, ...message },
      headers: { 'idempotency-key': crypto.randomUUID() },
      repeatable: true,
    });
  }

  /** A session's log from `after` on, then what happens live, with no gap or repeat. It has no end of its own. */
  async *events(id: string, { after = 0, signal }: { after?: number; signal?: AbortSignal } = {}) {
    const change = (state: ConnectionChange['state']): StreamEvent => ({ type: 'connection', state });
    let state: ConnectionChange['state'] = 'open';
    let failures = 0;
    for (; ; await this.reconnect(state !== 'stopped', signal)) {
      try {
        const address = await this.trustedAddress();
        const request = { params: { id }, query: { after }, headers: { accept: 'text/event-stream' }, signal };
        const response = await open(address, 'GET /v1/sessions/:id/events', request);
        const arrived: (SessionEvent | Delta | ToolOutput)[] = [];
        const parser = createParser({ onEvent: ({ data }) => arrived.push(JSON.parse(data)) });
        try {
          state = 'open';
          failures = 0;
          yield change(state);
          for await (const text of readBody(address, response, signal)) {
            parser.feed(text);
            for (const event of arrived.splice(0)) {
              if ('seq' in event) after = event.seq;
              yield event;
            }
          }
        } finally {
          response.destroy();
        }
        // Only a deliberate stop ends a stream cleanly.
        state = 'stopped';
        yield change(state);
      } catch (error) {
        if (!(error instanceof UnreachableError) || ++failures >= ATTEMPTS) throw error;
        if (state !== 'open') continue;
        state = 'lost';
        yield change(state);
      }
    }
  }

  private async request<Name extends RouteName>(route: Name, request: RawRequest & { repeatable?: boolean }) {
    const repeatable = request.repeatable ?? route.startsWith('GET ');
    for (let attempt = 1; ; attempt++) {
      try {
        return await exchange(await this.trustedAddress(), route, request);
      } catch (error) {
        const mayRetry = error instanceof UnreachableError && (repeatable || !error.delivered);
        if (!mayRetry || attempt === ATTEMPTS) throw error;
        this.trustedUntil = 0;
        await delay(RECONNECT_MS * (attempt - 1), undefined, { signal: request.signal });
      }
    }
  }

  private async trustedAddress(): Promise<DaemonFile> {
    if (performance.now() > this.trustedUntil) this.trust(await this.daemon.start());
    return this.address;
  }

  private async reconnect(mayStart: boolean, signal?: AbortSignal): Promise<void> {
    for (;;) {
      await delay(RECONNECT_MS, undefined, { signal });
      const found = await (mayStart && !this.daemon.remoteUrl ? this.daemon.start() : this.daemon.find());
      if (found) return this.trust(found);
    }
  }

  private trust(address: DaemonFile): void {
    this.address = address;
    this.trustedUntil = performance.now() + TRUST_MS;
  }
}

/** Finds the daemon, starting it if need be. */
export async function connect(options?: DaemonOptions): Promise<Client> {
  const daemon = new Daemon(options);
  return new Client(daemon, await daemon.startCurrent());
}
