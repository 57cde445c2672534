import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import type { Environment } from '../../contract/common.ts';
import type { Store } from '../../store/store.ts';
import { Capture } from './capture.ts';
import { listProcesses } from './process-list.ts';
import { endTree, MARK_VARIABLE, type Tree } from './process-tree.ts';
import { spawnDetached } from './spawn.ts';

const KEPT_CHARACTERS = 16_000;
/** How long output is awaited from a process that escaped its tree. */
const DRAIN_MS = 500;

export interface Launch {
  /** The program, found on `env.PATH`, then its arguments. */
  command: string[];
  cwd: string;
  /** All of it: nothing is inherited from the daemon. */
  env: Environment;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** How many characters of output to keep from the start, and as many from the end. */
  keep?: number;
  onOutput?(text: string): void;
}

export interface Outcome {
  /** Null if a signal ended it. */
  code: number | null;
  signal: NodeJS.Signals | null;
  timedOut: boolean;
  /** Standard output and standard error together. */
  output: string;
}

export interface Running {
  pid: number | undefined;
  /** Resolves once the program and all that it started have ended. */
  ended: Promise<Outcome>;
  stop(): Promise<Outcome>;
  /** With no time to tidy up. */
  kill(): void;
}

/** A recorded place for one program and its descendants. */
export interface Berth {
  /** To be added to the program's environment. */
  env: Environment;
  moor(pid: number): Promise<void>;
  /** Ends whatever is left of them. */
  clear(): Promise<void>;
}

/** Runs programs so that none outlives its call, its daemon's stop, or the restart after a crash. */
export class Processes {
  private readonly berths = new Set<Berth>();

  constructor(private readonly store: Store) {}

  /** Runs a program to its end. Throws if it cannot start, and once the tree has ended if `signal` aborts. */
  async run(launch: Launch): Promise<Outcome> {
    const outcome = await (await this.start(launch)).ended;
    launch.signal?.throwIfAborted();
    return outcome;
  }

  async start({ command, cwd, env, timeoutMs, signal, keep = KEPT_CHARACTERS, onOutput }: Launch): Promise<Running> {
    signal?.throwIfAborted();
    const berth = await this.reserve();
    const { child, output } = await spawnDetached(command, cwd, { ...env, ...berth.env }).catch(async (error) => {
      await berth.clear();
      throw error;
    });
    const exited = once(child, 'exit');
    const moored = berth.moor(child.pid ?? 0);
    const capture = new Capture(keep);
    for (const stream of output) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        capture.add(text);
        onOutput?.(text);
      });
    }
    const drained = Promise.allSettled(output.map((stream) => finished(stream, { writable: false })));

    let timedOut = false;
    const end = () => moored.then(berth.clear);
    const timeOut = () => {
      timedOut = true;
      end();
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs);
    signal?.addEventListener('abort', end);
    if (signal?.aborted) end();

    const ended = exited.then(async (): Promise<Outcome> => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      await end();
      const patience = setTimeout(() => output.map((stream) => stream.destroy()), DRAIN_MS);
      await drained;
      clearTimeout(patience);
      return { code: child.exitCode, signal: child.signalCode, timedOut, output: capture.toString() };
    });
    return { pid: child.pid, ended, stop: () => end().then(() => ended), kill: () => void child.kill('SIGKILL') };
  }

  /** For a program that another library starts. The record is on disk before this resolves. */
  async reserve(): Promise<Berth> {
    const tree: Tree = { mark: randomUUID(), pid: null, started: null };
    this.store.run('INSERT INTO processes (mark) VALUES (?)', tree.mark);
    await this.store.committed();
    let cleared: Promise<void> | undefined;
    const berth: Berth = {
      env: { [MARK_VARIABLE]: tree.mark },
      moor: async (pid) => {
        tree.pid = pid;
        tree.started = (await listProcesses(pid))[0]?.started ?? null;
        this.note('UPDATE processes SET pid = :pid, started = :started WHERE mark = :mark', tree);
      },
      clear: () => {
        cleared ??= this.end(tree, { fresh: true }).finally(() => this.berths.delete(berth));
        return cleared;
      },
    };
    this.berths.add(berth);
    return berth;
  }

  /** Ends what the last daemon left. To be called before any program is started. */
  async recover(): Promise<void> {
    await Promise.all(this.store.all<Tree>('SELECT * FROM processes').map((tree) => this.end(tree)));
  }

  /** Ends every program. To be awaited before the store closes. */
  async close(): Promise<void> {
    await Promise.all([...this.berths].map((berth) => berth.clear()));
  }

  private async end(tree: Tree, options?: { fresh: boolean }): Promise<void> {
    await endTree(tree, options);
    this.note('DELETE FROM processes WHERE mark = :mark', tree);
  }

  private note(sql: string, tree: Tree): void {
    try {
      this.store.run(sql, tree);
    } catch {
      // A full disk must not keep a program from being ended. The mark alone finds it, and a stale row finds nothing.
    }
  }
}
