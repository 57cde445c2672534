import { durableOf, failuresIn } from '../../context/durable.ts';
import { plausible, thresholdOf } from '../../context/estimate.ts';
import { compactionOpening, resetOpening, withoutQuote } from '../../context/opening.ts';
import { Room } from '../../context/room.ts';
import { summaryRequest } from '../../context/summary-request.ts';
import type { TransitionKind } from '../../contract/context.ts';
import { failure, type Outcome } from '../../contract/runs.ts';
import type { ProviderError } from '../../providers/provider-error.ts';
import { contentOf } from '../../providers/wires.ts';
import type { EventLog, StoredEvent, SummaryRequest } from '../../store/event-log.ts';
import type { Changes } from '../changes/changes.ts';
import type { ActiveRun } from './active-run.ts';
import { attempt, type ModelStepParts } from './model-step.ts';
import type { Prefixes } from './prefixes.ts';
import { learnWindow, repair } from './remedies.ts';
import { BY_HAND, type NewManifest } from './segments.ts';

export interface CompactorParts extends ModelStepParts {
  log: EventLog;
  prefixes: Prefixes;
  changes: Changes;
}

const EMPTY_SUMMARIES = 2;
const SUMMARY_OVERFLOWS = 5;
/** A summary request may fill this much of the window, and a history that is retold for it this much of the room. */
const SUMMARY_FILL = 0.95;
const DIGEST_OPENINGS = 2;

/** Starts new segments for one run: by a summary, or from durable material alone. */
export class Compactor {
  /** The segment's events, which one compaction asks for many times. */
  private read: { lastSeq: number; events: StoredEvent[] } | undefined;

  constructor(
    private readonly parts: CompactorParts,
    private readonly active: ActiveRun,
  ) {}

  /** Why the next request must not be sent as it is, if it must not. */
  due(): string | undefined {
    const { pin, working, prefix } = this.active;
    if (working.overflow === 'seen') return 'the provider reported an overflow';
    if (pin.config.context.compact_at === false) return undefined;
    const [tokens, threshold] = [prefix.estimate.tokens, thresholdOf(pin.config)];
    if (tokens <= threshold) return undefined;
    // With only the open task in it, a request that fits at all is best sent whole.
    if (tokens < (pin.config.context_window ?? Infinity) && !this.canFree() && !this.room().tooLarge) return undefined;
    return `about ${tokens} tokens, past the threshold of ${threshold}`;
  }

  /** The provider says that the request was too long. True if a compaction may help. */
  onOverflow(error: ProviderError): boolean {
    const { pin, working, prefix, record } = this.active;
    if (pin.config.context.compact_at === false || working.overflow) return false;
    // A message that is too long in itself says little of the window.
    if (error.contextWindow || this.canFree()) learnWindow(this.active, error, prefix.estimate.tokens);
    const { density, tokens } = prefix.estimate;
    const lowBy = Math.max(1, (error.contextWindow ?? 0) / tokens);
    record.working({ overflow: 'seen', density: plausible(density * lowBy) });
    return true;
  }

  /** One attempt. Returns nothing when the run is to go round again, compacted or not. */
  async makeRoom(trigger: string): Promise<Outcome | undefined> {
    const { tooLarge } = this.room();
    if (tooLarge || !this.canFree()) {
      const window = this.active.pin.config.context_window;
      return failure(
        'context_too_large',
        `Compaction cannot make room in ${window ? `a window of ${window} tokens` : "the model's window"}, because of ${tooLarge ?? 'the message itself'}.`,
        'Shorten that, or use a model with a larger window. If the window is set too low, send with -c context_window=N.',
      );
    }
    if (this.active.pin.config.context.reset !== 'on_compaction') return this.compact(trigger);
    await this.reset('compaction_reset', trigger, 0);
    return undefined;
  }

  async compact(trigger: string, focus?: string): Promise<Outcome | undefined> {
    const { active, parts } = this;
    const { prefix, pin, record, working } = active;
    const { compact_prompt } = pin.config.context;
    const prompt = [
      compact_prompt,
      focus && `The user wants the summary to focus on: ${focus}`,
      working.emptySummaries && 'Keep it short.',
    ]
      .filter(Boolean)
      .join('\n\n');
    const { tokens, density, fixedSize } = prefix.estimate;
    const whole = tokens + prompt.length * density;
    const fits = whole < (pin.config.context_window ?? Infinity) * SUMMARY_FILL;
    const hasFailed = working.overflow || working.summaryOverflows || working.emptySummaries;
    const digestLength = Math.floor((this.room().forOpening * DIGEST_OPENINGS) / 2 ** (working.summaryOverflows ?? 0));
    const asked: SummaryRequest = fits && !hasFailed ? { prompt } : { prompt, digestLength };

    const body = summaryRequest(prefix, () => this.events(), asked);
    const textBytes = asked.digestLength ? body.length : prefix.estimate.size;
    const result = await attempt(parts, active, {
      body,
      quiet: true,
      remedy(error) {
        if (error.code !== 'context_overflow') return repair(parts.prefixes, active, error);
        const summaryOverflows = (working.summaryOverflows ?? 0) + 1;
        learnWindow(active, error, asked.digestLength ? Math.max(body.length, fixedSize) * density : whole);
        record.working({ summaryOverflows });
        return summaryOverflows < SUMMARY_OVERFLOWS;
      },
    });
    if (!result || 'status' in result) return result;

    // One that was cut off is asked for again, and is better than none only after that.
    const isUsable = result.stop === 'complete' || (result.stop === 'length' && working.emptySummaries);
    const summary = isUsable ? contentOf(result).text.trim() : '';
    return parts.store.write(() => {
      record.reply({ ...result, purpose: 'summary', asked });
      if (summary) {
        // It was the last count of this segment's text, and perhaps the only one.
        record.working({ density: Math.max(working.density ?? 0, plausible(result.usage.inputTokens / textBytes)) });
        const room = this.room();
        const keepFrom = Math.min(this.unansweredFrom(), room.tailStart() ?? Infinity);
        const opening = compactionOpening(
          summary,
          durableOf(this.parts.log, this.active.run, this.active.prefix.view, keepFrom),
          room.forOpening,
        );
        return void this.begin({ kind: 'compaction', trigger, keepFrom, opening });
      }
      const emptySummaries = (working.emptySummaries ?? 0) + 1;
      record.working({ emptySummaries });
      if (emptySummaries < EMPTY_SUMMARIES) return undefined;
      const hint = 'Try again, switch the model, or run `spool session reset`.';
      return failure('compaction_failed', 'The model gave no summary, twice. The session is as it was.', hint);
    });
  }

  async reset(kind: TransitionKind, trigger: string, stallCount: number): Promise<void> {
    const { session, pin } = this.active;
    const changedFiles = await this.parts.changes.changedFiles(session);
    const checkpoints = pin.config.context.checkpoint_files;
    const at = session.isReview ? undefined : new Date().toISOString();
    const facts = { kind, trigger, stallCount, checkpoints };
    const keepFrom = this.unansweredFrom();
    const opening = resetOpening(
      { ...facts, at, changedFiles, failures: failuresIn(this.events(), this.active.working.resetFor !== undefined) },
      durableOf(this.parts.log, this.active.run, this.active.prefix.view, keepFrom),
      this.room().forOpening,
    );
    this.parts.store.write(() => this.begin({ ...facts, keepFrom, opening }));
  }

  exclude(seq: number): void {
    const { prefix, record, session } = this.active;
    const { keepFrom, opening, excluded } = prefix.view;
    const event = seq < keepFrom ? this.parts.log.at(session.id, seq) : undefined;
    this.parts.store.write(() => {
      if (event)
        record.warning(
          'That event was compacted, so a summary may speak of it. `spool session reset` drops the summary.',
        );
      const rest = event?.type === 'message' ? withoutQuote(opening, event.text) : opening;
      record.transition({ kind: 'repair', trigger: BY_HAND, opening: rest, excluded: [...excluded, seq] });
    });
  }

  /** The manifest, and what the run must remember of it, in one write. */
  private begin(manifest: NewManifest & { keepFrom: number }): void {
    const { record, working, session } = this.active;
    record.transition({
      ...manifest,
      density: this.density(),
      keepFrom: Math.min(manifest.keepFrom, this.parts.log.lastSeq(session.id) + 1),
    });
    this.read = undefined;
    const { evidence, resetFor, overflow } = working;
    record.working({
      // The new segment has yet to be told the facts.
      preparedSeq: undefined,
      overflow: overflow && 'compacted',
      emptySummaries: undefined,
      summaryOverflows: undefined,
      resetFor: undefined,
      ...(evidence && resetFor && { evidence: { ...evidence, stalls: 0, resets: evidence.resets + 1 } }),
    });
  }

  /** A message that the model has yet to see is kept as it was sent, with its images. */
  private unansweredFrom(): number {
    const { state } = this.active.run;
    return state.chore || state.lastReplySeq ? Infinity : (state.startSeq ?? Infinity);
  }

  private canFree(): boolean {
    const from = this.unansweredFrom();
    const { view } = this.active.prefix;
    // An opening that this run did not make was sized for other times, or another model.
    if (view.opening && view.keepFrom < (this.active.run.state.startSeq ?? 0) && from < Infinity) return true;
    return this.events().some(({ type, seq }) => seq < from && (type === 'reply' || type === 'message'));
  }

  private events(): StoredEvent[] {
    const { session, prefix } = this.active;
    const { lastSeq } = prefix;
    if (this.read?.lastSeq !== lastSeq)
      this.read = { lastSeq, events: this.parts.prefixes.eventsOf(session.id, prefix) };
    return this.read.events;
  }

  private room(): Room {
    return new Room(this.active.prefix, this.events(), this.density());
  }

  private density(): number {
    const { prefix, working } = this.active;
    return Math.max(prefix.estimate.density, working.density ?? 0);
  }
}
