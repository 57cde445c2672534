import { Capture } from '../workspace/processes/capture.ts';
import type { Outcome, Processes } from '../workspace/processes/processes.ts';
import { startGuarded } from '../workspace/sandbox/guard.ts';
import type { Enclosure } from '../workspace/sandbox/link.ts';
import { type Sandbox, SandboxUnavailable } from '../workspace/sandbox/sandbox.ts';
import { KEPT_CHARACTERS } from './outputs.ts';
import { needOfCommand, patternsOfHost, readOnlySession } from './policy.ts';
import { type ToolContext, ToolError } from './tool.ts';

const MAX_OUTPUT_CHARACTERS = 256 * 1024 * 1024;

/** Nobody is there to close an editor or a pager, or to type a password. */
const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_SEQUENCE_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
};

export interface Machine {
  processes: Processes;
  sandbox: Sandbox;
}

export interface Order {
  script: string;
  outsideSandbox: boolean;
  background: boolean;
  timeoutMs: number;
  onOutput?(text: string): void;
}

/** A model's command, from its start on. */
export interface Command {
  isConfined: boolean;
  sharesNetwork: boolean;
  /** Set once it has ended. */
  ending?: { text: string; failed: boolean };
  ended: Promise<void>;
  stop(): Promise<void>;
  /** What it has printed, and each `host:port` that it was refused, since the last call. */
  takeNews(): Promise<{ output: string; refused: string[] }>;
}

/** Starts a command as the session's permissions have it: in the sandbox, with a person's leave, or freely. */
export async function startCommand(machine: Machine, order: Order, context: ToolContext): Promise<Command> {
  const { script, timeoutMs, onOutput } = order;
  const { workspace, signal } = context;
  const env = { ...context.environment(), ...UNATTENDED, PWD: workspace.root };
  const enclosure = await confine(machine.sandbox, order, env, context);
  const flood = new AbortController();
  let unread = new Capture(KEPT_CHARACTERS);
  let printed = 0;
  let refusedAtEnd: string[] = [];

  const start = () =>
    machine.processes.start({
      command: enclosure?.command ?? ['/bin/bash', '-c', script, 'bash'],
      env: enclosure?.env ?? env,
      cwd: workspace.root,
      timeoutMs,
      signal: AbortSignal.any([signal, flood.signal]),
      keep: 1,
      onOutput(text) {
        printed += text.length;
        if (printed > MAX_OUTPUT_CHARACTERS) flood.abort();
        unread.add(text);
        onOutput?.(text);
      },
    });
  const running = await context
    .begin(enclosure?.writes)
    .then(() => startGuarded(enclosure, start))
    .catch(async (error) => {
      await enclosure?.release();
      throw error;
    });
  const command: Command = {
    isConfined: !!enclosure,
    sharesNetwork: !!enclosure?.sharesNetwork,
    ended: running.ended.then(async (outcome) => {
      refusedAtEnd = (await enclosure?.takeRefused()) ?? [];
      const notes = (await enclosure?.release()) ?? [];
      let text = describe(outcome, timeoutMs);
      if (flood.signal.aborted) text = 'Stopped, because it printed over 256 MiB.';
      const exposed = running.exposed();
      if (exposed && outcome.signal) {
        text = `Stopped, because ${workspace.fromRoot(exposed)} was replaced or made from outside, and the sandbox could not protect it. Run it again.`;
      }
      command.ending = { text: [text, ...notes].join(' '), failed: outcome.code !== 0 || outcome.timedOut };
    }),
    stop: () => running.stop().then(() => command.ended),
    async takeNews() {
      const refused = command.ending ? refusedAtEnd.splice(0) : ((await enclosure?.takeRefused()) ?? []);
      const output = unread.toString();
      unread = new Capture(KEPT_CHARACTERS);
      return { output, refused };
    },
  };
  return command;
}

/** Returns nothing if the command may run as it is. */
async function confine(
  sandbox: Sandbox,
  { script, outsideSandbox, background }: Order,
  env: Record<string, string>,
  { pin, workspace, sessionId, permit, allowedRules }: ToolContext,
): Promise<Enclosure | undefined> {
  const { permissions, deny_read, sandbox: settings } = pin.config;
  if (permissions === 'full-access') return undefined;
  const mayWrite = permissions === 'workspace-write';
  if (outsideSandbox) {
    if (!mayWrite) throw readOnlySession();
    return void permit(needOfCommand(script));
  }
  try {
    return await sandbox.enclose(sessionId, script, env, {
      root: workspace.root,
      mayWrite,
      denyRead: deny_read,
      hosts: [...settings.allow_hosts, ...allowedRules('host').flatMap(patternsOfHost)],
      readable: settings.allow_read,
      background,
    });
  } catch (error) {
    if (!(error instanceof SandboxUnavailable)) throw error;
    if (!mayWrite) throw new ToolError(`A read-only session runs no command without a sandbox: ${error.message}.`);
    return void permit(needOfCommand(script, error.message));
  }
}

function describe({ code, signal, timedOut }: Outcome, timeoutMs: number): string {
  if (timedOut) return `Timed out after ${timeoutMs / 1000} seconds. Give a longer timeout, or set background.`;
  return signal ? `Ended by ${signal}.` : `Exit code ${code}.`;
}
