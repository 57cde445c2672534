import { SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { SendRequest } from '../contract/runs.ts';
import type { Accounts } from '../providers/accounts.ts';
import { routeOf } from '../providers/credentials.ts';
import { splitModel } from '../providers/endpoint.ts';
import type { Queue } from '../queue/queue.ts';
import type { RunRecord, RunTable } from '../queue/run-table.ts';
import type { EventLog } from '../store/event-log.ts';
import { sha256 } from '../store/hash.ts';
import type { Store } from '../store/store.ts';
import { previewOf, toMessage } from './message.ts';
import { MESSAGE_KIND, type MessageInput, type MessageState } from './message-run.ts';
import type { Pins } from './pins.ts';
import type { RunKeys } from './run-keys.ts';
import type { SessionRecord, SessionTable } from './session-table.ts';
import { requireWorkspace, type Sessions } from './sessions.ts';

export interface SenderParts {
  store: Store;
  log: EventLog;
  accounts: Accounts;
  runs: RunTable;
  queue: Queue;
  sessionTable: SessionTable;
  sessions: Sessions;
  pins: Pins;
  runKeys: RunKeys;
}

/** Turns a message into a run in the queue, or refuses it with nothing written. */
export class Sender {
  constructor(private readonly parts: SenderParts) {}

  async send(name: string, request: SendRequest, idempotencyKey: string | undefined): Promise<RunRecord> {
    const { store, log, accounts, queue, sessionTable, sessions, pins, runKeys } = this.parts;
    const { input, busy, env, config: flags = {} } = request;
    const message = toMessage(input);
    const override = Object.keys(flags).length > 0 ? await pins.resolveOverride(flags) : undefined;
    if (override && busy === 'steer') {
      throw new SpoolError(
        'invalid_request',
        'A steering message cannot change settings.',
        'Use --busy queue or interrupt.',
      );
    }

    // Nothing below awaits, so no other send comes between the checks and the write.
    const session = sessions.resolve(name);
    runKeys.offer(env);
    const idempotency = idempotencyKey
      ? { key: idempotencyKey, requestHash: sha256(JSON.stringify([input, busy, flags])) }
      : undefined;
    const earlier = idempotency && this.earlierRun(session, idempotency.key, idempotency.requestHash);
    if (earlier) return earlier;

    requireWorkspace(session);
    this.requireRoom(session, busy);
    const lane = override?.settings.model
      ? splitModel(override.settings.model).provider
      : this.providerAfterQueue(session);
    const { provider, access } = accounts.access(lane, env);
    const state: MessageState = {
      preview: previewOf(message),
      afterSeq: log.lastSeq(session.id),
      route: routeOf(provider, access),
      steps: 0,
    };
    const run = store.write(() => {
      const active = busy === 'interrupt' && this.parts.runs.lockHolder(session.id);
      if (active) queue.cancel(active);
      sessionTable.touch(session.id, state.preview);
      const input: MessageInput = { message, override };
      return queue.accept({
        kind: MESSAGE_KIND,
        sessionId: session.id,
        lane,
        steers: busy === 'steer',
        idempotency,
        input,
        state,
      });
    });
    runKeys.lend(run.id, access);
    return run;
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
  private providerAfterQueue(session: SessionRecord): string {
    return this.parts.runs.lastOpen(session.id)?.lane ?? splitModel(session.model).provider;
  }
}
