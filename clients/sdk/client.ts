import type { DaemonFile } from '../../server/contract/daemon.ts';
import { ApiClient } from './api-client.ts';
import { Daemon, type DaemonOptions, isRunning } from './daemon.ts';
import { nodeEndpoint } from './http.ts';
import type { Endpoint, Transport } from './transport.ts';

/** After this long the daemon must show again that the port is its own, before it gets the token. */
const TRUST_SECONDS = 1;

/** Follows the daemon to wherever it listens, and starts it again after a crash. */
class NodeTransport implements Transport {
  private trustedUntil = process.uptime() + TRUST_SECONDS;

  constructor(
    private readonly daemon: Daemon,
    public address: DaemonFile,
  ) {}

  get env(): Record<string, string> {
    return this.daemon.env;
  }

  async endpoint(retrying: boolean): Promise<Endpoint> {
    const hasDied = !this.daemon.remoteUrl && !isRunning(this.address.pid);
    if (retrying || hasDied || process.uptime() > this.trustedUntil) this.trust(await this.daemon.start());
    return nodeEndpoint(this.address);
  }

  async isBack(mayStart: boolean): Promise<boolean> {
    const found = await (mayStart && !this.daemon.remoteUrl ? this.daemon.start() : this.daemon.find());
    if (found) this.trust(found);
    return found !== undefined;
  }

  private trust(address: DaemonFile): void {
    this.address = address;
    this.trustedUntil = process.uptime() + TRUST_SECONDS;
  }
}

/** The daemon's API, from Node. */
export class Client extends ApiClient {
  private readonly node: NodeTransport;

  constructor(
    readonly daemon: Daemon,
    address: DaemonFile,
  ) {
    const node = new NodeTransport(daemon, address);
    super(node);
    this.node = node;
  }

  get daemonVersion(): string {
    return this.node.address.version;
  }
}

/** Finds the daemon, starting it if need be. */
export async function connect(options?: DaemonOptions): Promise<Client> {
  const daemon = new Daemon(options);
  return new Client(daemon, await daemon.startCurrent());
}
