import type { Processes } from '../processes/processes.ts';
import { withinNetwork } from './bwrap.ts';
import type { Enclosure } from './link.ts';

const OPEN_MS = 10_000;

/** Runs in the sandbox, whose relays to the proxy then serve every command in the network. */
export const KEEPER_SCRIPT = 'echo ready; exec sleep infinity';

interface Network {
  /** What runs a program in it. */
  entry: string[];
  close(): Promise<unknown>;
}

/**
 * On Linux a sandbox has a network to itself. From the start of a background command a session's commands
 * share one, until the last of them ends, so that they can reach its server.
 */
export class Networks {
  private readonly shared = new Map<string, { network: Promise<Network | undefined>; users: number }>();

  constructor(private readonly processes: Processes) {}

  /** Moves a command into its session's network. With `keeper`, one is opened if there is none. */
  async join(sessionId: string, enclosure: Enclosure, keeper?: () => Promise<Enclosure>): Promise<Enclosure> {
    const share = this.shared.get(sessionId) ?? (keeper && { network: this.open(sessionId, keeper), users: 0 });
    if (!share) return enclosure;
    this.shared.set(sessionId, share);
    share.users++;
    const network = await share.network;
    return {
      ...enclosure,
      ...(network && { command: withinNetwork(enclosure.command, network.entry), sharesNetwork: true }),
      release: async () => {
        if (--share.users === 0) {
          this.forget(sessionId, share.network);
          await network?.close();
        }
        return enclosure.release();
      },
    };
  }

  /** Gives none where a network cannot be made or entered. */
  private open(sessionId: string, keeper: () => Promise<Enclosure>): Promise<Network | undefined> {
    const network: Promise<Network | undefined> = keeper()
      .then((enclosure) => this.keep(enclosure, () => this.forget(sessionId, network)))
      .catch(() => undefined);
    return network;
  }

  private async keep(
    { command, env, bwrap = 'bwrap', release }: Enclosure,
    onEnd: () => void,
  ): Promise<Network | undefined> {
    const inNewNetwork = [bwrap, '--unshare-user', '--unshare-net', '--die-with-parent', '--dev-bind', '/', '/'];
    const tellingPid = ['/bin/sh', '-c', 'echo $$; exec "$@"', 'sh'];
    let output = '';
    let onReady = () => {};
    const ready = new Promise<void>((resolve) => {
      onReady = resolve;
    });
    const running = await this.processes
      .start({
        command: withinNetwork(command, [...inNewNetwork, ...tellingPid]),
        env,
        cwd: '/',
        onOutput(text) {
          output += text;
          if (output.endsWith('ready\n')) onReady();
        },
      })
      .catch((error) => release().then(() => Promise.reject(error)));
    const ended = running.ended.then(onEnd).then(release);
    const close = () => running.stop().then(() => ended);
    const patience = setTimeout(close, OPEN_MS);
    await Promise.race([ready, ended]);
    const entry = ['nsenter', `--target=${Number.parseInt(output, 10)}`, '--user', '--net', '--preserve-credentials'];
    const trial = await this.processes.run({ command: [...entry, 'true'], env, cwd: '/' }).catch(() => undefined);
    clearTimeout(patience);
    return trial?.code === 0 ? { entry, close } : close().then(() => undefined);
  }

  private forget(sessionId: string, network: Promise<Network | undefined>): void {
    if (this.shared.get(sessionId)?.network === network) this.shared.delete(sessionId);
  }
}
