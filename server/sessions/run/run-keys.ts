import type { UserConfigFile } from '../../config/user-config.ts';
import type { Environment } from '../../contract/common.ts';
import { type Access, type Credentials, originOf, type Route } from '../../providers/credentials.ts';
import { findProvider, type Provider, providerNames } from '../../providers/registry.ts';
import type { Queue } from '../../queue/queue.ts';
import type { RunTable } from '../../queue/run-table.ts';
import { isMessageRun, type MessageRun } from '../message-run.ts';

/** The keys that callers lend to their runs. They are held here, in memory, and nowhere else. */
export class RunKeys {
  private readonly lent = new Map<string, Access>();
  /** Runs whose lent key is gone, as after a restart. */
  private readonly wanting = new Map<string, Route>();

  constructor(
    private readonly credentials: Credentials,
    private readonly config: UserConfigFile,
    private readonly runs: RunTable,
    private readonly queue: Queue,
  ) {
    for (const run of runs.open().filter(isMessageRun)) {
      if (run.state.route.keyed) this.wanting.set(run.id, run.state.route);
    }
  }

  lend(runId: string, access: Access): void {
    if (access.source === 'caller') this.lent.set(runId, access);
  }

  /** Undefined when the run needs a key that nobody has; it is then woken by the first one offered. */
  accessFor({ id, state: { route } }: MessageRun, provider: Provider): Access | undefined {
    const own = this.credentials.find(provider, {}, route.baseUrl);
    const lent = this.lent.get(id);
    if (lent && originOf(lent.baseUrl) === originOf(own.baseUrl)) return { ...lent, baseUrl: own.baseUrl };
    if (own.key || !route.keyed) return own;
    this.wanting.set(id, route);
    return undefined;
  }

  /** Lets runs that lack their key have the caller's, if it is for the same origin. */
  offer(env: Environment = {}): void {
    const config = this.wanting.size > 0 ? this.config.latestValid() : undefined;
    if (!config) return;
    for (const [runId, route] of this.wanting) {
      if (!providerNames(config).includes(route.provider)) continue;
      const access = this.credentials.find(findProvider(config, route.provider), env, route.baseUrl);
      if (!access.key) continue;
      this.lend(runId, access);
      this.wanting.delete(runId);
      if (this.runs.find(runId)?.wait?.reason === 'key') this.queue.wake(runId);
    }
  }

  forget(runId: string): void {
    this.lent.delete(runId);
    this.wanting.delete(runId);
  }
}
