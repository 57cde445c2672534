import { hasCode } from '../sdk/error.ts';
import type { ApiClient, Approval, ConnectionChange, DaemonEvent, Run } from '../sdk/portable.ts';

export type Topic = DaemonEvent['type'];

/** What is unfinished in the daemon, kept current from its stream. The page and the editor both draw from it. */
export class Live {
  connection: ConnectionChange['state'] | 'connecting' = 'connecting';
  private runsById = new Map<string, Run>();
  private approvalsById = new Map<string, Approval>();
  private readonly listeners = new Set<(event: DaemonEvent | ConnectionChange) => void>();

  constructor(private readonly client: ApiClient) {}

  /** Oldest first, as are the approvals. */
  get runs(): Run[] {
    return [...this.runsById.values()];
  }

  get approvals(): Approval[] {
    return [...this.approvalsById.values()];
  }

  /** Runs that wait for a person to do something other than approve, such as to give a key. */
  get stuckRuns(): Run[] {
    return this.runs.filter(({ needsPerson, waitingFor }) => needsPerson && waitingFor && !waitingFor.approvalId);
  }

  /** Returns the way to stop. */
  subscribe(listener: (event: DaemonEvent | ConnectionChange) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  async watch(signal: AbortSignal): Promise<void> {
    for await (const event of this.client.daemonEvents({ signal })) {
      if (event.type === 'connection') {
        if (event.state === 'open') await this.listAgain(signal);
        this.connection = event.state;
      } else if (event.type === 'run') {
        keep(this.runsById, event.run, event.run.endedAt === null);
      } else if (event.type === 'approval') {
        keep(this.approvalsById, event.approval, event.approval.status === 'pending');
      }
      for (const listener of this.listeners) listener(event);
    }
  }

  private async listAgain(signal: AbortSignal): Promise<void> {
    try {
      const runs = await this.client.all('GET /v1/runs', { query: { open: 'true' }, signal });
      const approvals = await this.client.all('GET /v1/approvals', { signal });
      this.runsById = new Map(runs.map((run) => [run.id, run]));
      this.approvalsById = new Map(approvals.map((approval) => [approval.id, approval]));
    } catch (error) {
      // The stream is about to notice too, and opens again.
      if (!hasCode(error, 'daemon_unreachable')) throw error;
    }
  }
}

function keep<Item extends { id: string }>(items: Map<string, Item>, item: Item, isOpen: boolean): void {
  if (isOpen) items.set(item.id, item);
  else items.delete(item.id);
}
