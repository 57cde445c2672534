import { thresholdOf } from '../../context/estimate.ts';
import { summaryRequest } from '../../context/summary-request.ts';
import type { Page, PageQuery } from '../../contract/common.ts';
import type { ContextReport, Transition } from '../../contract/context.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { Accounts } from '../../providers/accounts.ts';
import { splitModel } from '../../providers/endpoint.ts';
import type { EventLog } from '../../store/event-log.ts';
import { toPage } from '../../store/paging.ts';
import type { Prefixes } from '../run/prefixes.ts';
import { lastStepOf, type SessionRecord } from '../session-table.ts';

/** What the model sees of a session, and what it saw. */
export class ContextViews {
  constructor(private readonly parts: { log: EventLog; prefixes: Prefixes; accounts: Accounts }) {}

  report({ id, model }: SessionRecord): ContextReport {
    const { prefixes, accounts } = this.parts;
    const { estimate, settings } = prefixes.current(id, accounts.provider(splitModel(model).provider).wire);
    const { context_window: limit = null, context } = settings.config;
    const compactAt = limit && context.compact_at ? thresholdOf(settings.config) : null;
    return { model, limit, compactAt, tokens: estimate.tokens, parts: estimate.parts() };
  }

  /** Built by the very code that built it then, from the events before its reply. */
  request({ id, totals }: SessionRecord, step: string): Buffer {
    const { log, prefixes } = this.parts;
    const reply = /^\d+$/.test(step) ? log.replyOfStep(id, Number(step)) : undefined;
    if (!reply)
      throw new SpoolError(
        'not_found',
        `The session has no step ${step}.`,
        `Its latest step is ${lastStepOf(totals)}.`,
      );
    const prefix = prefixes.at(id, reply.wire, reply.seq - 1);
    return reply.asked ? summaryRequest(prefix, () => prefixes.eventsOf(id, prefix), reply.asked) : prefix.request();
  }

  transitions({ id }: SessionRecord, { cursor, limit }: PageQuery): Page<Transition> {
    const events = this.parts.log.earliest(id, 'transition', limit + 1, Number(cursor ?? 0));
    return toPage(
      events,
      limit,
      ({ seq }) => seq,
      ({ seq, type, at, ...manifest }) => ({ ...manifest, sessionId: id, triggeredAt: at, boundarySeq: seq }),
    );
  }
}
