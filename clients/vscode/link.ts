import { commands, EventEmitter, type LogOutputChannel } from 'vscode';
import { explanationOf } from '../sdk/error.ts';
import { lendKeys } from '../sdk/follow.ts';
import { ApiClient, type ConnectionChange, type DaemonEvent } from '../sdk/index.ts';
import { coalesced } from '../web/coalesced.ts';
import { Live, type Topic } from '../web/live.ts';
import { EditorTransport } from './transport.ts';

/** The extension's one connection to the daemon. */
export class Link {
  readonly transport = new EditorTransport();
  readonly client = new ApiClient(this.transport);
  readonly live = new Live(this.client);
  /** Why it has given up, until `connect` is called again. */
  failure: string | undefined;
  private readonly changed = new EventEmitter<DaemonEvent | ConnectionChange>();
  readonly onChange = this.changed.event;
  private watching: AbortController | undefined;
  /** The runs that this daemon has been offered the editor's keys for. */
  private readonly lentTo = new Set<string>();

  constructor(readonly log: LogOutputChannel) {
    this.live.subscribe((event) => this.changed.fire(event));
    this.onChange((event) => {
      if (event.type === 'connection') {
        this.lentTo.clear();
        commands.executeCommand('setContext', 'spool.connected', event.state === 'open');
      }
      if (this.isOpen) this.lendKeys();
    });
  }

  get isOpen(): boolean {
    return this.live.connection === 'open' && !this.failure;
  }

  /** Watches the daemon from now on, across its restarts. */
  connect(): void {
    if (this.watching) return;
    this.watching = new AbortController();
    this.failure = undefined;
    const { signal } = this.watching;
    this.live.watch(signal).catch((error) => {
      if (signal.aborted) return;
      this.watching = undefined;
      this.failure = explanationOf(error);
      this.log.error(this.failure);
      this.changed.fire({ type: 'connection', state: 'lost' });
    });
  }

  /** Calls `load` when the connection opens and when one of `topics` changes. Returns the way to call for it. */
  keepLoaded(topics: Topic[], load: () => Promise<void>): () => void {
    // Never while the daemon is away: a call would start one that a person has stopped.
    const reload = coalesced(async () => this.isOpen && load().catch((error) => this.log.warn(explanationOf(error))));
    this.onChange(({ type }) => (type === 'connection' || topics.includes(type)) && reload());
    return reload;
  }

  dispose(): void {
    this.watching?.abort();
    this.changed.dispose();
  }

  private lendKeys(): void {
    const wanting = this.live.stuckRuns.filter(
      ({ id, waitingFor }) => waitingFor?.reason === 'key' && !this.lentTo.has(id),
    );
    if (wanting.length === 0) return;
    for (const { id } of wanting) this.lentTo.add(id);
    lendKeys(this.client).catch((error) => this.log.warn(explanationOf(error)));
  }
}
