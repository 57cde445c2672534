import type { JsonObject } from '../../server/contract/common.ts';
import type { SessionEvent, SessionEventOf } from '../../server/contract/events.ts';
import type { Busy, InputPart, Run } from '../../server/contract/runs.ts';
import type { Session } from '../../server/contract/sessions.ts';
import type { Pin } from '../../server/contract/settings.ts';
import type { ApiClient, StreamEvent } from './api-client.ts';
import { activeRun, cancel } from './follow.ts';
import { type Question, Questions } from './questions.ts';

type RunEnd = SessionEventOf<'run_end'>;

export interface ConversationListener {
  /** All that happens in the session, whichever client caused it. The next event waits for this one. */
  onEvent(event: StreamEvent): void | Promise<void>;
  onQuestion(question: Question): void;
  /** The stream broke for good, as when the daemon cannot start. The next message opens it again. */
  onError(error: unknown): void;
}

/** A run that was started here. */
export interface Turn {
  run: Run;
  /** Resolves once the listener has had all its events. */
  ended: Promise<RunEnd>;
}

interface OpenTurn {
  run: Run;
  /** Once it is in the log: its own run, or the one that it was steered into. */
  loggedAs?: string;
  carried: JsonObject;
  resolve(end: RunEnd): void;
  reject(error: unknown): void;
}

/** A session that a person has open: one stream for all its runs, their questions, and the settings chosen meanwhile. */
export class Conversation {
  private readonly params: { id: string };
  private readonly questions: Questions;
  private readonly turns = new Map<string, OpenTurn>();
  /** Each goes with every message until a run has started with it: a run cancelled in the queue applies nothing. */
  private readonly chosen: JsonObject = {};
  private seq: number;
  private listening: AbortController | undefined;
  private opened: Promise<void> | undefined;
  private lastTask: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: ApiClient,
    readonly session: Session,
    private readonly listener: ConversationListener,
  ) {
    this.params = { id: session.id };
    this.questions = new Questions(client, session.id);
    this.seq = session.lastSeq;
  }

  get question(): Question | undefined {
    return this.questions.current;
  }

  /** The runs started here that are not in the log yet. */
  get queued(): Run[] {
    return [...this.turns.values()].flatMap(({ run, loggedAs }) => (loggedAs ? [] : run));
  }

  /** Whether this unfinished run was started here. */
  owns(runId: string | null): boolean {
    return runId !== null && this.turns.has(runId);
  }

  /** Follows the session from where it was last seen. */
  listen(): void {
    if (this.listening) return;
    this.listening = new AbortController();
    const { signal } = this.listening;
    this.opened = new Promise((onOpen, onFailure) => {
      this.read(signal, onOpen).catch((error: unknown) => {
        onFailure(error);
        if (!signal.aborted) this.fail(error);
      });
    });
    this.opened.catch(() => {});
  }

  /** Stops listening. Runs go on. */
  close(): void {
    this.listening?.abort();
    this.listening = undefined;
    this.questions.close();
  }

  /** Reads the log from `after` up to what the listener has had, with no live event in between. */
  replay(after: number, onEvent: (event: SessionEvent) => void | Promise<void>): Promise<void> {
    return this.inOrder(async () => {
      for await (const event of this.client.list('GET /v1/sessions/:id/events', {
        params: this.params,
        query: { after },
      })) {
        if (event.seq > this.seq) return;
        await onEvent(event);
      }
    });
  }

  /** What the next message will run with. */
  async settings(): Promise<Pin['config']> {
    const { config } = await this.client.call('GET /v1/sessions/:id/pin', { params: this.params });
    return { ...config, ...this.chosen };
  }

  /** Settings, with config.toml's keys, from the next message on. Invalid ones are refused now. */
  choose(config: JsonObject): Promise<void> {
    return this.inOrder(async () => {
      const body = { workspace: this.session.workspace, config, env: this.client.env };
      await this.client.call('POST /v1/config', { body, repeatable: true });
      Object.assign(this.chosen, config);
    });
  }

  /** A message that cannot steer, as it changes settings or is for a reviewer, is queued. */
  say(input: string | InputPart[], busy: Busy = 'queue'): Promise<Turn> {
    return this.start((config) => {
      const mustQueue = busy === 'steer' && (this.session.isReview || Object.keys(config).length > 0);
      return this.client.send(this.session.id, { input, config, busy: mustQueue ? 'queue' : busy });
    }, this.chosen);
  }

  compact(focus?: string): Promise<Turn> {
    const request = { params: this.params, body: { focus, env: this.client.env } };
    return this.start(() => this.client.call('POST /v1/sessions/:id/compact', request), {});
  }

  /** Cancels the runs started here or, with none, the session's active one. False if there was none at all. */
  async cancel(): Promise<boolean> {
    // The last goes first, so that none starts when the one before it ends.
    const own = await this.inOrder(() => [...this.turns.keys()].reverse());
    const active = own.length === 0 && (await activeRun(this.client, this.session.id));
    for (const id of active ? [active.id] : own) await cancel(this.client, id);
    return own.length > 0 || !!active;
  }

  private start(accept: (config: JsonObject) => Promise<Run>, settings: JsonObject): Promise<Turn> {
    return this.inOrder(async () => {
      // Deltas are not stored, so the stream must be open before the first.
      this.listen();
      await this.opened;
      const carried = { ...settings };
      const run = await accept(carried);
      const ended = new Promise<RunEnd>((resolve, reject) => this.turns.set(run.id, { run, carried, resolve, reject }));
      // The listener hears of a failure, so a caller need not wait for the end.
      ended.catch(() => {});
      // The stream may have broken meanwhile.
      this.listen();
      return { run, ended };
    });
  }

  private fail(error: unknown): void {
    this.close();
    for (const turn of this.turns.values()) turn.reject(error);
    this.turns.clear();
    this.listener.onError(error);
  }

  /** A run's events may come before the answer that names it, so they wait for any send under way. */
  private inOrder<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    const result = this.lastTask.then(task);
    this.lastTask = result.catch(() => {});
    return result;
  }

  private async read(signal: AbortSignal, onOpen: () => void): Promise<void> {
    for await (const event of this.client.events(this.session.id, { after: this.seq, signal })) {
      onOpen();
      await this.inOrder(async () => {
        await this.questions.notice(event);
        signal.throwIfAborted();
        if ('seq' in event) this.seq = event.seq;
        if ('seq' in event) this.startTurns(event);
        await this.listener.onEvent(event);
        if (event.type === 'run_end') this.endTurns(event);
        const question = this.questions.due(this.seq);
        if (question) this.listener.onQuestion(question);
      });
    }
  }

  private startTurns(event: SessionEvent): void {
    const turn = this.turns.get((event.type === 'message' && event.steerRunId) || event.runId || '');
    if (!turn || !event.runId) return;
    turn.loggedAs = event.runId;
    if (event.type !== 'run_start') return;
    for (const [key, value] of Object.entries(turn.carried)) if (this.chosen[key] === value) delete this.chosen[key];
  }

  private endTurns(end: RunEnd): void {
    for (const [id, turn] of this.turns) if (turn.loggedAs === end.runId && this.turns.delete(id)) turn.resolve(end);
  }
}
