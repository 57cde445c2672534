// The process that holds the sandbox runtime. The runtime blocks, keeps global state, scans the current folder and
// takes over signals, so it stays out of the daemon. This process ends with the daemon's end of the channel.
import { accessSync, constants, existsSync, mkdirSync, readFileSync, rmSync, utimesSync } from 'node:fs';
import { userInfo } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import { SandboxManager } from '@anthropic-ai/sandbox-runtime';
import type { Environment } from '../../contract/common.ts';
import { messageOf } from '../../contract/errors.ts';
import { sha256 } from '../../store/hash.ts';
import { packageRoot } from '../../store/package.ts';
import { PROJECT_FILES, realPathSoFar } from '../paths.ts';
import { withStandIns, withView } from './bwrap.ts';
import { environmentFor, PRELUDE } from './env.ts';
import { Placeholders } from './placeholders.ts';
import { type Policy, replaceableOf, rulesFor } from './rules.ts';
import { scrubSettings } from './scrub.ts';
import { setAsideWhatAppeared } from './set-aside.ts';
import { makeStandIns } from './stand-ins.ts';
import type { Site } from './surroundings.ts';

export interface WrapRequest {
  /** Unguessable: it is what binds a connection to the command's hosts. */
  id: string;
  script: string;
  env: Environment;
  policy: Policy;
  temp: string;
  /** Holds one folder of package caches for each repository. */
  caches: string;
}

export type HostOperations = typeof operations;
export type HostRequest = { number: number; operation: keyof HostOperations; input: never };
export type HostReply = { number: number; result?: unknown; error?: string };

const [home = '', daemonHome = userInfo().homedir] = process.argv.slice(2);
const REFUSAL = /^deny network-outbound (\S+) \(host is not on the allow list\)$/;
/** The runtime would let every sandbox write to these. */
const RUNTIME_TEMP = ['/tmp/claude', '/private/tmp/claude'];

const placeholders = new Placeholders(home);
const standInFolder = join(home, 'sandbox/stand-ins');
const isLinux = process.platform === 'linux';
const commands = new Map<string, { refused: Set<string>; cleanUp(): Promise<string[]> }>();
const literal = (paths: string[]) => paths.map((path) => ({ path, literal: true as const }));

const operations = {
  async start(): Promise<void> {
    rmSync(standInFolder, { recursive: true, force: true });
    const { rgPath } = await import('@vscode/ripgrep');
    const { port } = new URL(JSON.parse(readFileSync(join(home, 'daemon.json'), 'utf8')).url);
    await SandboxManager.initialize({
      // The daemon has many names, so its port is refused on all hosts.
      network: { allowedDomains: [], deniedDomains: [`*:${port}`] },
      filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
      ripgrep: { command: rgPath },
      ...(isLinux && { bwrapPath: locate('bwrap'), socatPath: locate('socat') }),
    });
    const [warning] = SandboxManager.checkDependencies().warnings.filter((text) => text.includes('seccomp'));
    if (warning) throw new Error(warning);
    SandboxManager.getSandboxViolationStore().subscribe((violations) => {
      const { command = '', line = '' } = violations.at(-1) ?? {};
      const [, address] = REFUSAL.exec(line) ?? [];
      if (address) commands.get(command)?.refused.add(address);
    });
  },

  async wrap({ id, script, env, policy, temp, caches }: WrapRequest) {
    if (policy.root === home) throw new Error("the workspace is Spool's state folder");
    const rules = await rulesFor(policy, env, siteOf());
    const { view, hidden } = rules;
    const cache = join(caches, sha256(rules.repository ?? policy.root).slice(0, 16));
    for (const folder of [temp, cache]) {
      mkdirSync(folder, { recursive: true });
      utimesSync(folder, new Date(), new Date());
    }
    const isPlaceheld = (path: string) =>
      PROJECT_FILES.includes(basename(path)) || placeholders.has(path) || !existsSync(path);
    const held = isLinux ? rules.frozen.filter(isPlaceheld) : [];
    // This file would send git elsewhere for its config and hooks. Git fails on a placeholder for it.
    const redirect = rules.repository && policy.mayWrite && join(rules.repository, 'commondir');
    const mayAppear = redirect && !existsSync(redirect) ? [redirect] : [];
    const runtimeTemp = RUNTIME_TEMP.filter((path) => existsSync(path));
    const filesystem = {
      allowWrite: literal([...rules.writable, temp, cache]),
      denyWrite: literal([...rules.frozen, ...runtimeTemp]),
      allowRead: literal([...view.own, ...view.shown, ...(isLinux ? [] : view.links.map(({ path }) => path))]),
      denyRead: literal([...view.covered, ...hidden]),
    };
    const tidy = () => {
      SandboxManager.unregisterCommandNetworkLists(id);
      placeholders.release(held);
      rmSync(join(standInFolder, id), { recursive: true, force: true });
    };
    placeholders.hold(held);
    try {
      const tracked = isLinux && rules.repository ? rules.tracked : [];
      const standIns = await makeStandIns(policy.root, tracked, join(standInFolder, id));
      const scrubbed = isLinux ? scrubSettings(rules.settings, join(standInFolder, id)) : [];
      SandboxManager.registerCommandNetworkLists(id, { allowedDomains: policy.hosts });
      const { argv } = await SandboxManager.wrapWithSandboxArgv(
        PRELUDE,
        '/bin/bash',
        { filesystem },
        undefined,
        undefined,
        {
          commandId: id,
          commandText: id,
        },
      );
      const cleanUp = async () => {
        SandboxManager.cleanupAfterCommand();
        tidy();
        for (const path of mayAppear) rmSync(path, { force: true, recursive: true });
        return policy.mayWrite ? setAsideWhatAppeared(policy, rules) : [];
      };
      const emptied = runtimeTemp.map((path) => ({ path, source: process.cwd() }));
      const command = withStandIns(argv, [...standIns, ...scrubbed, ...emptied]);
      commands.set(id, { refused: new Set(), cleanUp });
      return {
        command: withView(command, view, realPathSoFar(rules.userHome)),
        env: environmentFor(script, env, policy, rules, { temp, cache, standIns }) as Environment,
        mounted: isLinux ? replaceableOf(rules, scrubbed) : [],
        lookout: { denyRead: policy.denyRead, places: rules.watched },
        bwrap: SandboxManager.getConfig()?.bwrapPath,
      };
    } catch (error) {
      tidy();
      throw error;
    }
  },

  /** Each `host:port` that the command was refused since the last call. */
  async takeRefused(id: string): Promise<string[]> {
    const refused = [...(commands.get(id)?.refused ?? [])];
    commands.get(id)?.refused.clear();
    return refused;
  },

  /** Gives what the model should know of the cleaning up. */
  async release(id: string): Promise<string[]> {
    const command = commands.get(id);
    commands.delete(id);
    return command?.cleanUp() ?? [];
  },
};

function siteOf(): Site {
  const sockets = [SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()];
  const helpers = join(require.resolve('@anthropic-ai/sandbox-runtime'), '../../vendor');
  // A git hook may call Spool, which then says why it cannot run.
  const spool = ['dist', 'package.json'].map((name) => join(packageRoot, name));
  return {
    stateFolder: home,
    daemonHome,
    programs: [process.execPath, SandboxManager.getConfig()?.socatPath].filter((path) => path !== undefined),
    files: [...sockets.filter((path) => path !== undefined), helpers, ...spool],
  };
}

function locate(program: string): string {
  for (const folder of process.env.PATH?.split(delimiter) ?? []) {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return join(folder, program);
    } catch {
      // Try the next.
    }
  }
  throw new Error(`${program} is not installed`);
}

process.on('message', async ({ number, operation, input }: HostRequest) => {
  const reply = await operations[operation](input).then(
    (result): HostReply => ({ number, result }),
    (error): HostReply => ({ number, error: messageOf(error) }),
  );
  if (process.connected) process.send?.(reply);
});

async function stop(): Promise<void> {
  await Promise.allSettled([...commands.keys()].map(operations.release));
  await SandboxManager.reset().finally(() => process.exit(0));
}
process.once('disconnect', stop).once('SIGTERM', stop);
