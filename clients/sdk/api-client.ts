import { createParser } from 'eventsource-parser';
import type { Page } from '../../server/contract/common.ts';
import type { DaemonEvent, Delta, SessionEvent, ToolOutput } from '../../server/contract/events.ts';
import type { ResponseOf, RouteName, Sent } from '../../server/contract/routes.ts';
import type { Run } from '../../server/contract/runs.ts';
import { UnreachableError } from './error.ts';
import { callOnce, open, type RawRequest, type RequestOf, readBody } from './exchange.ts';
import type { Transport } from './transport.ts';

const ATTEMPTS = 5;
const RECONNECT_MS = 200;
const SLOWEST_RECONNECT_MS = 1_000;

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

interface StreamOptions {
  /** Ends the stream, which then throws the signal's reason. */
  signal?: AbortSignal;
}

/** The daemon's API, on any platform. Calls and streams carry on across a crash or a restart of the daemon. */
export class ApiClient {
  constructor(private readonly transport: Transport) {}

  /** The caller's environment, for the bodies that take one. */
  get env(): Record<string, string> {
    return this.transport.env;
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

  /** The same, all at once. */
  async all<Name extends ListRoute>(route: Name, ...options: Arguments<Name>): Promise<ItemOf<Name>[]> {
    const items: ItemOf<Name>[] = [];
    for await (const item of this.list(route, ...options)) items.push(item);
    return items;
  }

  /** Sends a message exactly once, even if the daemon crashes before it answers. Give a `key` to outlast your own crash. */
  send(
    sessionId: string,
    message: Sent<'POST /v1/sessions/:id/runs', 'body'>,
    key: string = crypto.randomUUID(),
  ): Promise<Run> {
    return this.call('POST /v1/sessions/:id/runs', {
      params: { id: sessionId },
      body: { env: this.env, ...message },
      headers: { 'idempotency-key': key },
      repeatable: true,
    });
  }

  /** A session's log from `after` on, then what happens live, with no gap or repeat. It has no end of its own. */
  async *events(
    id: string,
    { after = 0, signal }: StreamOptions & { after?: number } = {},
  ): AsyncGenerator<StreamEvent> {
    const request = () => ({ params: { id }, query: { after }, signal });
    for await (const event of this.stream<StreamEvent>('GET /v1/sessions/:id/events', request)) {
      if ('seq' in event) after = event.seq;
      yield event;
    }
  }

  /** Changes to all runs, approvals and verifications. They are not stored: list again each time the connection opens. */
  daemonEvents({ signal }: StreamOptions = {}): AsyncGenerator<DaemonEvent | ConnectionChange> {
    return this.stream<DaemonEvent>('GET /v1/events', () => ({ signal }));
  }

  private async *stream<Event>(route: RouteName, request: () => RawRequest): AsyncGenerator<Event | ConnectionChange> {
    const { signal } = request();
    const change = (state: ConnectionChange['state']): ConnectionChange => ({ type: 'connection', state });
    let state: ConnectionChange['state'] = 'open';
    let failures = 0;
    for (; ; await this.reconnect(state !== 'stopped', signal)) {
      try {
        const endpoint = await this.transport.endpoint(false);
        const response = await open(endpoint, route, { ...request(), headers: { accept: 'text/event-stream' } });
        const arrived: Event[] = [];
        const parser = createParser({ onEvent: ({ data }) => arrived.push(JSON.parse(data)) });
        try {
          state = 'open';
          failures = 0;
          yield change(state);
          for await (const text of readBody(endpoint, response, signal)) {
            parser.feed(text);
            yield* arrived.splice(0);
          }
        } finally {
          response.close();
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
        return await callOnce(await this.transport.endpoint(attempt > 1), route, request);
      } catch (error) {
        const mayRetry = error instanceof UnreachableError && (repeatable || !error.delivered);
        if (!mayRetry || attempt === ATTEMPTS) throw error;
        await delay(RECONNECT_MS * (attempt - 1), request.signal);
      }
    }
  }

  private async reconnect(mayStart: boolean, signal?: AbortSignal): Promise<void> {
    for (let pause = RECONNECT_MS; ; pause = Math.min(pause * 1.2, SLOWEST_RECONNECT_MS)) {
      await delay(pause, signal);
      if (await this.transport.isBack(mayStart)) return;
    }
  }
}

async function delay(ms: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener('abort', end);
  });
  signal?.throwIfAborted();
}
