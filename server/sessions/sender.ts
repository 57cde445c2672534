import { firstSegment, shown } from '../context/history.ts';
import type { Environment } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { SendRequest } from '../contract/runs.ts';
import type { Pin } from '../contract/settings.ts';
import type { Accounts } from '../providers/accounts.ts';
import { type Credentials, type Route, routeOf } from '../providers/credentials.ts';
import { splitModel } from '../providers/endpoint.ts';
import type { Queue } from '../queue/queue.ts';
import type { NewRun, RunRecord, RunTable } from '../queue/run-table.ts';
import type { EventLog } from '../store/event-log.ts';
import { sha256 } from '../store/hash.ts';
import type { Store } from '../store/store.ts';
import { type Message, previewOf, toMessage } from './message.ts';
import { type Chore, MESSAGE_KIND, type MessageInput, type MessageRun, type MessageState } from './message-run.ts';
import type { Pins } from './pin/pins.ts';
import type { Resolver } from './pin/resolver.ts';
import type { Role } from './role.ts';
import type { ActiveRun } from './run/active-run.ts';
import type { RunEnvironments } from './run/run-environments.ts';
import type { RunKeys } from './run/run-keys.ts';
import type { SessionMaker } from './session-maker.ts';
import type { Place, SessionRecord, SessionTable } from './session-table.ts';
import { requireWorkspace, type Sessions } from './sessions.ts';

export interface SenderParts {
  store: Store;
  log: EventLog;
  accounts: Accounts;
  credentials: Credentials;
  runs: RunTable;
  queue: Queue;
  sessionTable: SessionTable;
  sessions: Sessions;
  maker: SessionMaker;
  pins: Pins;
  resolver: Resolver;
  runKeys: RunKeys;
  environments: RunEnvironments;
  reviewer: Role;
}

export interface NewReview {
  place: Place;
  pin: Pin;
  title: string;
  text: string;
  /** From `routeFor`, perhaps long ago. */
  route: Route;
  /** The caller's, if it is still known. Without it, a run that needs their key waits for it. */
  env: Environment | undefined;
}

type Acceptance = Pick<NewRun, 'steers' | 'idempotency'> & {
  input: MessageInput;
  state: Pick<MessageState, 'preview' | 'route'> & Partial<MessageState>;
  env: Environment | undefined;
};

const refusal = (message: string, hint: string) => new SpoolError('invalid_request', message, hint);

/** Turns a message or a chore into a run in the queue, or refuses it with nothing written. */
export class Sender {
  constructor(private readonly parts: SenderParts) {}

  async send(name: string, request: SendRequest, idempotencyKey: string | undefined): Promise<RunRecord> {
    const { store, queue, runs, sessionTable, sessions, pins, resolver, runKeys, reviewer } = this.parts;
    const { input, busy, env, config = {}, profile } = request;
    const message = toMessage(input);
    const session = sessions.resolve(name);
    runKeys.offer(env);
    const idempotency = idempotencyKey
      ? { key: idempotencyKey, requestHash: sha256(JSON.stringify([input, busy, config, profile])) }
      : undefined;
    const repeated = () => idempotency && this.earlierRun(session, idempotency.key, idempotency.requestHash);
    const earlier = repeated();
    if (earlier) return earlier;

    if (!session.isReview) requireWorkspace(session);
    const override = await resolver.override(session, pins.read(session.pinHash), request);
    if (override && busy === 'steer')
      throw refusal('A steering message cannot change settings.', 'Use --busy queue or interrupt.');
    if (session.isReview && (override || busy === 'steer' || busy === 'interrupt')) {
      throw refusal(
        'A follow-up cannot steer or interrupt a review, or change its settings.',
        'Send the question alone.',
      );
    }
    const framing = session.isReview ? await reviewer.frame(session, env) : undefined;

    // Nothing below awaits, so no other send comes between the checks and the write.
    return (
      repeated() ??
      store.write(() => {
        const current = sessions.resolve(session.id);
        this.requireRoom(current, busy);
        const { model } = override?.settings ?? {};
        const route = this.routeFor(model ? splitModel(model).provider : this.providerAfterQueue(current), env);
        const active = busy === 'interrupt' && runs.lockHolder(session.id);
        if (active) queue.cancel(active);
        const preview = previewOf(message);
        sessionTable.touch(session.id, preview);
        return this.accept(session, {
          ...{ env, idempotency, steers: busy === 'steer' },
          input: { message, override, notes: framing?.notes },
          state: { preview, route, filesChanged: framing?.filesChanged },
        });
      })
    );
  }

  chore(session: SessionRecord, chore: Chore, env?: Environment): RunRecord {
    const { log, accounts } = this.parts;
    this.requireRoom(session, 'queue');
    if (log.latest(session.id, 'message').length === 0)
      throw refusal('The session has no history yet.', 'Send a message first.');
    const event = chore.kind === 'exclude' ? log.at(session.id, chore.seq) : undefined;
    if (chore.kind === 'exclude' && !(event && shown(event, firstSegment) && !event.type.endsWith('_start'))) {
      throw refusal(
        `Event ${chore.seq} is no message, reply, tool result or note.`,
        '`spool session show SESSION --json` numbers the events.',
      );
    }
    const provider = this.providerAfterQueue(session);
    const route = chore.kind === 'compact' ? this.routeFor(provider, env) : accounts.route(provider);
    return this.accept(session, { env, input: {}, state: { preview: `(${chore.kind})`, route, chore } });
  }

  /** A reviewer's session and its review, within the caller's write. */
  startReview({ place, pin, title, text, route, env }: NewReview): MessageRun {
    const { store, maker } = this.parts;
    const message: Message = { text: text.toWellFormed(), images: [], from: 'review' };
    return store.write(() =>
      this.accept(maker.insert({ place, pin, title, isReview: true }), {
        env,
        input: { message },
        state: { preview: title, route },
      }),
    );
  }

  /** A sub-agent's session and its run. It has its parent's pin, key and environment. */
  delegate({ run, session, pin, provider, working }: ActiveRun, task: string, readOnly: boolean): MessageRun {
    const { maker, environments, runKeys } = this.parts;
    const message: Message = { ...toMessage(task), from: 'agent' };
    const { output_schema, ...config } = pin.config;
    const childPin: Pin = { ...pin, config: { ...config, ...(readOnly && { permissions: 'read-only' }) } };
    const preview = previewOf(message);
    const notes = [
      {
        topic: 'agent',
        text: 'You are a sub-agent. Another agent gave you this task, and will read only your final answer.',
      },
    ];
    const child = this.accept(maker.insert({ place: session, pin: childPin, title: preview, parentId: session.id }), {
      env: environments.callersOf(run.id),
      input: { message, notes },
      state: {
        preview,
        route: run.state.route,
        parentRunId: run.id,
        working: { waitedMs: run.activeMs + (working.waitedMs ?? 0) },
      },
    });
    const access = runKeys.accessFor(run, provider);
    if (access) runKeys.lend(child.id, access);
    return child;
  }

  /** Where the caller's requests to a provider would go. Throws unless one could be sent. */
  routeFor(providerName: string, env: Environment | undefined): Route {
    const { provider, access } = this.parts.accounts.access(providerName, env);
    return routeOf(provider, access);
  }

  private accept({ id: sessionId }: SessionRecord, { state, env, ...rest }: Acceptance): MessageRun {
    const { store, log, queue, accounts, credentials, runKeys, environments } = this.parts;
    const { provider: lane, baseUrl } = state.route;
    return store.write(() => {
      const run = queue.accept({
        kind: MESSAGE_KIND,
        sessionId,
        lane,
        ...rest,
        state: { afterSeq: log.lastSeq(sessionId), steps: 0, ...state },
      });
      environments.keep(run.id, env);
      if (env) runKeys.lend(run.id, credentials.find(accounts.provider(lane), env, baseUrl));
      return run as MessageRun;
    });
  }

  private earlierRun(session: SessionRecord, key: string, requestHash: string): RunRecord | undefined {
    const run = this.parts.runs.findByKey(session.id, key);
    if (!run || run.requestHash === requestHash) return run;
    throw new SpoolError(
      'idempotency_conflict',
      `This Idempotency-Key made ${run.id}, with another body.`,
      'Use a new key for a new message.',
    );
  }

  private requireRoom(session: SessionRecord, busy: SendRequest['busy']): void {
    if (busy === 'reject') this.parts.sessions.requireIdle(session);
    if (this.parts.runs.countOpen(session.id) < limits.openRunsPerSession) return;
    throw new SpoolError(
      'queue_full',
      `The session has ${limits.openRunsPerSession} unfinished runs.`,
      'Wait for some, or cancel them.',
    );
  }

  /** A run that is still queued may switch the model before this one starts. */
  private providerAfterQueue({ id, model }: SessionRecord): string {
    return this.parts.runs.lastOpen(id)?.lane ?? splitModel(model).provider;
  }
}
