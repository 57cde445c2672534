import { EventEmitter } from 'node:events';
import type { Page, PageQuery } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { PlacedCheck, Verification, VerificationSummary } from '../contract/reviews.ts';
import { newestFirst, toPage } from '../store/paging.ts';
import type { Store } from '../store/store.ts';
import { findWorkspace } from '../workspace/root.ts';
import { type Dismissals, readDismissals } from './dismissals.ts';
import { placeOfCheck } from './names.ts';
import { type Standing, standingOf } from './standing.ts';
import type { Verdicts } from './verdicts.ts';
import type { VerificationRecord, VerificationTable } from './verification-table.ts';

const LIST_HINT = '`spool verifications` lists the latest. Old records are collected.';

/** A file that breaks while a verification runs excuses nothing. The next verification names the fault. */
function dismissalsOf({ plan, workspace }: VerificationRecord): Dismissals {
  try {
    return plan.dismissals ?? readDismissals(workspace);
  } catch {
    return {};
  }
}

/** Verifications, as clients see and wait for them. `change` fires after the commit. */
export class VerificationViews extends EventEmitter<{ change: [summary: VerificationSummary] }> {
  constructor(
    private readonly store: Store,
    private readonly table: VerificationTable,
    private readonly verdicts: Verdicts,
    private readonly referenceOf: (sessionId: string) => string,
  ) {
    super();
    this.setMaxListeners(0);
  }

  standing(id: string): Standing {
    const record = this.table.find(id);
    if (!record) throw new SpoolError('not_found', `There is no verification "${id}".`, LIST_HINT);
    return standingOf(record, this.table.checks(record), {
      verdict: (verdictId) => this.verdicts.find(verdictId),
      referenceOf: this.referenceOf,
      dismissals: dismissalsOf(record),
    });
  }

  /** Stores and tells how it stands. */
  announce({ verification: { checks, ...before } }: Standing): Verification {
    const summary = { ...before, revision: before.revision + 1 };
    this.table.setSummary(summary);
    this.store.afterCommit(() => this.emit('change', summary));
    return { ...summary, checks };
  }

  /** Resolves once it is final, needs a person or is past the revision `after`. `onAbandon` is given the way to stop waiting. */
  async settled(id: string, onAbandon: (stop: () => void) => void, after = Infinity): Promise<Verification> {
    const isReached = ({ status, revision }: VerificationSummary) => status !== 'RUNNING' || revision > after;
    const { verification } = this.standing(id);
    if (isReached(verification)) return verification;
    await new Promise<void>((resolve) => {
      const listener = (changed: VerificationSummary) => {
        if (changed.id !== id || !isReached(changed)) return;
        this.off('change', listener);
        resolve();
      };
      this.on('change', listener);
      onAbandon(() => this.off('change', listener));
    });
    return this.settled(id, onAbandon, after);
  }

  list({ workspace, cursor, limit }: PageQuery & { workspace?: string | undefined }): Page<VerificationSummary> {
    const rows = this.table.summaries(workspace && findWorkspace(workspace).root, newestFirst(cursor), limit + 1);
    return toPage(
      rows,
      limit,
      ({ position }) => position,
      ({ summary }) => summary,
    );
  }

  findCheck(id: string): PlacedCheck | undefined {
    const place = placeOfCheck(id);
    if (!place || !this.table.find(place.verificationId)) return undefined;
    const { checks, workspace } = this.standing(place.verificationId).verification;
    const check = checks[place.number - 1];
    return check && { ...check, verificationId: place.verificationId, workspace };
  }

  check(id: string): PlacedCheck {
    const check = this.findCheck(id);
    if (check) return check;
    throw new SpoolError('not_found', `There is no check "${id}".`, LIST_HINT);
  }
}

/** A page of a list that is at hand whole. */
export function pageOf<Item>(items: Item[], { cursor, limit }: PageQuery): Page<Item> {
  const from = Number(cursor ?? 0);
  return { items: items.slice(from, from + limit), next: from + limit < items.length ? `${from + limit}` : null };
}
