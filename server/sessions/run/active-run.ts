import type { Prefix } from '../../context/prefix.ts';
import type { Pin } from '../../contract/settings.ts';
import type { Accounts } from '../../providers/accounts.ts';
import type { Provider } from '../../providers/registry.ts';
import type { MessageRun, WorkingState } from '../message-run.ts';
import type { Pins } from '../pin/pins.ts';
import type { SessionRecord } from '../session-table.ts';
import type { Prefixes } from './prefixes.ts';
import { Recorder, type RecorderParts } from './recorder.ts';

export interface ActiveRunParts extends RecorderParts {
  accounts: Accounts;
  pins: Pins;
  prefixes: Prefixes;
}

/** A run while it has a slot, with the session that it holds. */
export class ActiveRun {
  readonly session: SessionRecord;
  readonly record: Recorder;
  pin: Pin;

  constructor(
    private readonly parts: ActiveRunParts,
    readonly run: MessageRun,
    public signal: AbortSignal,
  ) {
    this.session = parts.sessionTable.get(run.sessionId);
    this.record = new Recorder(parts, run, this.session);
    this.pin = parts.pins.read(this.session.pinHash);
  }

  /** Looked up each time, so that an edit to the provider's config reaches a run that is under way. */
  get provider(): Provider {
    return this.parts.accounts.provider(this.run.state.route.provider);
  }

  /** Of the log as it is now. */
  get prefix(): Prefix {
    return this.parts.prefixes.current(this.session.id, this.provider.wire);
  }

  get working(): WorkingState {
    return this.run.state.working ?? {};
  }

  /** It is the review itself, and not a follow-up. */
  get isReview(): boolean {
    return this.session.isReview === 1 && this.run.number === 1;
  }

  repin(pin: Pin): void {
    this.record.repin(this.pin, pin);
    this.pin = pin;
  }
}
