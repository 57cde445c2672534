import { setTimeout as delay } from 'node:timers/promises';
import { randomId } from '../store/hash.ts';
import { Capture } from '../workspace/processes/capture.ts';
import { type Command, type Machine, type Order, startCommand } from './command.ts';
import type { Outputs } from './outputs.ts';
import { needOfHost } from './policy.ts';
import { type ToolContext, ToolError, type ToolResult } from './tool.ts';

const JOBS_PER_SESSION = 8;
/** Of all sessions: commands that ended with nobody asking. */
const KEPT_UNREAD = 32;
const FIRST_OUTPUT_MS = 1000;
/** Listeners get live output this often, and this much from each end of it. */
const LIVE_MS = 50;
const LIVE_CHARACTERS = 4000;

const HINTS: [sign: RegExp, hint: string][] = [
  [
    /can only add regular files|unsupported file type/,
    "That file is hidden from commands, and has not changed. Give git your files by name, or add ':!PATH'.",
  ],
  [
    /read-only file system|EROFS|EBUSY|resource busy|not permitted|permission denied|EACCES|network is unreachable|deny_read|toml: is a directory/i,
    'The sandbox may have refused this. Use $TMPDIR for scratch files; if the task needs more, set outside_sandbox.',
  ],
  [
    /((^|[\s'"])(\.\.|~)?|bin)\/\S*: no such file|bad interpreter|required file not found/im,
    'The sandbox hides most files outside the workspace. The user can add a folder to sandbox.allow_read.',
  ],
];

/** Runs the commands of all sessions, and holds those that go on in the background. */
export class Commands {
  private readonly jobs = new Map<string, { sessionId: string; command: Command }>();

  constructor(
    private readonly machine: Machine,
    private readonly outputs: Outputs,
  ) {}

  async run(order: Order, context: ToolContext): Promise<ToolResult> {
    const live = liveOutput(context.onOutput);
    const command = await startCommand(this.machine, { ...order, onOutput: live.add }, context);
    await command.ended;
    live.flush();
    context.signal.throwIfAborted();
    return this.report(command, context);
  }

  async runInBackground(order: Order, context: ToolContext): Promise<ToolResult> {
    const { sessionId } = context;
    const running = this.jobsOf(sessionId).filter(([, { command }]) => !command.ending);
    if (running.length >= JOBS_PER_SESSION) {
      throw new ToolError(
        `Too many commands are running. Stop one with output: ${running.map(([id]) => id).join(', ')}.`,
      );
    }
    const id = randomId().slice(0, 8);
    const command = await startCommand(this.machine, order, context);
    this.jobs.set(id, { sessionId, command });
    const unread = [...this.jobs].filter(([, job]) => job.command.ending);
    for (const [old] of unread.slice(0, -KEPT_UNREAD)) this.jobs.delete(old);
    const result = await this.read(id, { waitMs: FIRST_OUTPUT_MS }, context);
    if (command.ending || !command.isConfined) return result;
    const ports = command.sharesNetwork
      ? 'Your later commands can reach its ports. The user can only if you set outside_sandbox.'
      : 'Other commands cannot reach its ports. To test a server, start it with & and query it in one command.';
    return { ...result, text: `${result.text}\n[${ports}]` };
  }

  /** What is new from a background command, or else a page of stored output. */
  async read(id: string, { waitMs = 0, stop = false, offset = 0 }, context: ToolContext): Promise<ToolResult> {
    const job = this.jobs.get(id);
    if (job?.sessionId !== context.sessionId) return { text: this.outputs.page(id, offset, context), failed: false };
    const { command } = job;
    if (stop) await command.stop();
    const waited = new AbortController();
    const signal = AbortSignal.any([context.signal, waited.signal]);
    await Promise.race([command.ended, delay(waitMs, null, { signal })]).finally(() => waited.abort());
    if (command.ending) this.jobs.delete(id);
    const result = await this.report(command, context, id);
    return { ...result, failed: result.failed && !stop };
  }

  async forget(sessionId: string): Promise<void> {
    const jobs = this.jobsOf(sessionId);
    for (const [id] of jobs) this.jobs.delete(id);
    await Promise.all(jobs.map(([, { command }]) => command.stop()));
  }

  private jobsOf(sessionId: string) {
    return [...this.jobs].filter(([, job]) => job.sessionId === sessionId);
  }

  private async report(command: Command, context: ToolContext, id?: string): Promise<ToolResult> {
    const { ending } = command;
    const { text: state = `Still running. Call output with id="${id}" to read or stop it.`, failed = false } =
      ending ?? {};
    const { output, refused } = await command.takeNews();
    const shown = this.outputs.show(output, context).trimEnd();
    const needs = refused.map(needOfHost);
    const hint = needs.length
      ? `The sandbox refused to connect to ${[...new Set(needs.map(({ subject }) => subject))].slice(0, 10).join(', ')}.`
      : command.isConfined && failed && HINTS.find(([sign]) => sign.test(shown))?.[1];
    const text = [shown, `[${state}]`, hint && `[${hint}]`].filter(Boolean).join('\n');
    return { text, failed, running: ending ? undefined : true, ask: needs.find((need) => !context.isAllowed(need)) };
  }
}

function liveOutput(send: (text: string) => void) {
  let batch: Capture | undefined;
  let timer: NodeJS.Timeout | undefined;
  function flush(): void {
    clearTimeout(timer);
    if (batch) send(batch.toString());
    batch = undefined;
  }
  function add(text: string): void {
    if (!batch) timer = setTimeout(flush, LIVE_MS);
    batch ??= new Capture(LIVE_CHARACTERS);
    batch.add(text);
  }
  return { add, flush };
}
