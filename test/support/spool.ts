import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { expect, onTestFinished, vi } from 'vitest';
import { isRunning as isAlive } from '../../clients/sdk/daemon.ts';
import type { JsonObject, Page } from '../../server/contract/common.ts';
import type { DaemonFile } from '../../server/contract/daemon.ts';
import type { SessionEvent } from '../../server/contract/events.ts';
import type { Run, SendRequest } from '../../server/contract/runs.ts';
import type { Session } from '../../server/contract/sessions.ts';
import type { WireName } from '../../server/contract/settings.ts';
import { type Files, scratchFolder, writeFiles } from './files.ts';

export const program = join(import.meta.dirname, '../../dist/spool.js');

/** Resolves once `check` stops throwing. */
export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 30_000, interval: 10 });

export { isAlive };

export interface SetUp {
  /** Becomes the provider `fake`, and `fake/model` the user's model. */
  model?: { url: string };
  wire?: WireName;
  /** More keys for `[providers.fake]`. */
  provider?: JsonObject;
  /** More keys for config.toml. */
  config?: JsonObject;
  files?: Files;
  env?: Record<string, string>;
}

export interface CliOptions {
  env?: Record<string, string>;
  cwd?: string;
  stdin?: string;
  program?: string;
}

export interface CliResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** A scratch state folder and workspace, with the built program to drive them. */
export class TestSpool {
  readonly root = scratchFolder();
  readonly home = join(this.root, 'state');
  readonly workspace = join(this.root, 'project');
  readonly env: Record<string, string>;
  private readonly children: ChildProcessWithoutNullStreams[] = [];

  constructor(private readonly setUp: SetUp = {}) {
    // No key and no base URL is inherited, so no test can reach a real provider.
    this.env = { PATH: process.env.PATH ?? '', HOME: this.root, SPOOL_HOME: this.home, ...setUp.env };
    mkdirSync(this.workspace);
    writeFiles(this.workspace, setUp.files ?? {});
    if (setUp.model || setUp.config) this.configure(setUp.config);
    onTestFinished(async () => {
      for (const child of this.children) child.kill('SIGKILL');
      await this.kill();
    });
  }

  /** Rewrites config.toml: the fake provider, then these keys. */
  configure(config: JsonObject = {}): void {
    const { model, wire = 'responses', provider } = this.setUp;
    const fake = model && { fake: { wire, base_url: model.url, ...provider } };
    const providers = { ...fake, ...(config.providers as JsonObject) };
    mkdirSync(this.home, { recursive: true });
    writeFileSync(
      join(this.home, 'config.toml'),
      stringify({ ...(model && { model: 'fake/model' }), ...config, providers }),
    );
  }

  get daemon(): DaemonFile {
    return JSON.parse(readFileSync(join(this.home, 'daemon.json'), 'utf8'));
  }

  async start(env: Record<string, string> = {}): Promise<this> {
    const { child } = this.spawnCli(['daemon', 'run'], { env });
    await eventually(() => expect(this.daemon.pid).toBe(child.pid));
    return this;
  }

  /** Ends this state folder's daemon, whoever started it. */
  async kill(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    if (!existsSync(join(this.home, 'daemon.json'))) return;
    const { pid } = this.daemon;
    if (isAlive(pid)) process.kill(pid, signal);
    await eventually(() => expect(isAlive(pid)).toBe(false));
  }

  async killAndRestart(env: Record<string, string> = {}): Promise<void> {
    await this.kill();
    await this.start(env);
  }

  /** Starts a command. `output` grows while it runs. */
  spawnCli(args: string[], options: CliOptions = {}) {
    const child = spawn(process.execPath, [options.program ?? program, ...args], {
      cwd: options.cwd ?? this.workspace,
      env: { ...this.env, ...options.env },
    });
    this.children.push(child);
    child.stdin.on('error', () => {}).end(options.stdin);
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text;
      });
    }
    const result = once(child, 'close').then(([code]): CliResult => ({ code, ...output }));
    return { child, output, result };
  }

  cli(args: string[], options?: CliOptions): Promise<CliResult> {
    return this.spawnCli(args, options).result;
  }

  /** `route` is a method and a path, such as "GET /v1/runs". */
  fetch(route: string, body?: unknown, headers: Record<string, string> = {}): Promise<Response> {
    const [method, path] = route.split(' ');
    const { url, token } = this.daemon;
    const json = body !== undefined && { 'content-type': 'application/json' };
    return fetch(url + path, {
      method,
      headers: { authorization: `Bearer ${token}`, ...json, ...headers },
      body: JSON.stringify(body),
    });
  }

  /** A call that must succeed. */
  async api<T = JsonObject>(route: string, body?: unknown, headers?: Record<string, string>): Promise<T> {
    const response = await this.fetch(route, body, headers);
    const text = await response.text();
    if (!response.ok) throw new Error(`${route} answered ${response.status}: ${text}`);
    return JSON.parse(text);
  }

  /** A call that must fail. */
  async refusal(route: string, body?: unknown, headers?: Record<string, string>) {
    const response = await this.fetch(route, body, headers);
    expect(response.ok, `${route} is refused`).toBe(false);
    const { error } = (await response.json()) as { error: { code: string; message: string; hint: string } };
    return { status: response.status, ...error };
  }

  createSession(config?: JsonObject, more: JsonObject = {}): Promise<Session> {
    return this.api('POST /v1/sessions', { workspace: this.workspace, config, ...more });
  }

  /** Resolves once the run is accepted. */
  send(session: { id: string }, input: SendRequest['input'], more: Partial<SendRequest> = {}): Promise<Run> {
    return this.api(`POST /v1/sessions/${session.id}/runs`, { input, ...more });
  }

  /** Resolves once the run is final or needs a person. */
  wait(run: { id: string }): Promise<Run> {
    return this.api(`GET /v1/runs/${run.id}?wait=true`);
  }

  async ask(session: { id: string }, input: SendRequest['input'], more?: Partial<SendRequest>): Promise<Run> {
    return this.wait(await this.send(session, input, more));
  }

  run(run: { id: string }): Promise<Run> {
    return this.api(`GET /v1/runs/${run.id}`);
  }

  async events(session: { id: string }): Promise<SessionEvent[]> {
    const events: SessionEvent[] = [];
    for (let cursor: string | null = '0'; cursor !== null; ) {
      const page: Page<SessionEvent> = await this.api(
        `GET /v1/sessions/${session.id}/events?limit=1000&cursor=${cursor}`,
      );
      events.push(...page.items);
      cursor = page.next;
    }
    return events;
  }

  async eventsOfType<Type extends SessionEvent['type']>(session: { id: string }, type: Type) {
    return (await this.events(session)).filter((event) => event.type === type) as Extract<
      SessionEvent,
      { type: Type }
    >[];
  }
}

export const startSpool = (setUp?: SetUp): Promise<TestSpool> => new TestSpool(setUp).start();
