import { type ChildProcess, fork } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import type { Environment } from '../../contract/common.ts';
import { packageRoot } from '../../store/package.ts';
import type { Berth } from '../processes/processes.ts';
import type { HostOperations, HostReply } from './host.ts';
import type { Lookout } from './new-secrets.ts';
import type { WriteLog } from './write-log.ts';

type Result<Name extends keyof HostOperations> = Awaited<ReturnType<HostOperations[Name]>>;

/** One command, ready to be started in the sandbox. */
export interface Enclosure {
  command: string[];
  env: Environment;
  /** Where bubblewrap is, on Linux. */
  bwrap?: string;
  /** The paths whose protection ends if someone replaces them. */
  mounted: string[];
  lookout: Lookout;
  writes?: WriteLog;
  /** Those of all commands in its workspace that run or have just ended. */
  allWrites?(): WriteLog[];
  /** Whether the session's other commands reach its ports. */
  sharesNetwork?: boolean;
  /** Each `host:port` that it was refused since the last call. */
  takeRefused(): Promise<string[]>;
  /** To be called once, when it has ended or will not be started. Gives notes for the model. */
  release(): Promise<string[]>;
}

const PASSED_ON = /^((https?|no)_proxy|tmpdir|node_extra_ca_certs|java_tool_options)$/i;

/** A project's own programs are within a command's reach, so none of them may build the sandbox. */
const isOutOfReach = (folder: string): boolean =>
  isAbsolute(folder) &&
  existsSync(folder) &&
  !folder.includes('/node_modules/') &&
  !existsSync(join(folder, '../pyvenv.cfg'));

/** The daemon's end of the channel to host.ts. */
export class HostLink {
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (reply: HostReply) => void>();
  private count = 0;

  /** `emptyFolder` is the host's home and current folder, where the runtime finds nothing to add to the rules. */
  constructor(
    home: string,
    emptyFolder: string,
    private readonly berth: Berth,
  ) {
    mkdirSync(emptyFolder, { recursive: true });
    const env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_ON.test(name))),
      PATH: process.env.PATH?.split(delimiter).filter(isOutOfReach).join(delimiter),
      HOME: emptyFolder,
      ...berth.env,
    };
    const options = { cwd: emptyFolder, env, execArgv: [], detached: true, stdio: 'ignore' as const };
    this.child = fork(join(packageRoot, 'dist/sandbox.js'), [home, homedir()], options);
    if (this.child.pid) void berth.moor(this.child.pid);
    this.child.on('message', (reply: HostReply) => this.waiting.get(reply.number)?.(reply));
    this.child.on('error', () => this.close()).on('disconnect', () => this.close());
  }

  get isOpen(): boolean {
    return this.child.connected;
  }

  async call<Name extends keyof HostOperations>(
    operation: Name,
    ...[input]: Parameters<HostOperations[Name]>
  ): Promise<Result<Name>> {
    const number = ++this.count;
    const { result, error } = await new Promise<HostReply>((resolve) => {
      this.waiting.set(number, resolve);
      this.child.send({ number, operation, input });
    });
    this.waiting.delete(number);
    if (error !== undefined) throw new Error(error);
    return result as Result<Name>;
  }

  close(): Promise<void> {
    if (this.child.connected) this.child.disconnect();
    for (const [number, resolve] of this.waiting) resolve({ number, error: "the sandbox's helper process ended" });
    return this.berth.clear();
  }
}
