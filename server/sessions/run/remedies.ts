import type { ProviderError } from '../../providers/provider-error.ts';
import type { ActiveRun } from './active-run.ts';
import type { Prefixes } from './prefixes.ts';

/** With no word from the server on its window, it is taken to be this share of the request that it refused. */
const BELOW_REFUSED = 0.9;

/** The server's window is smaller than the pin says. The pin is put right, so that later compactions come in time. */
export function learnWindow(active: ActiveRun, error: ProviderError, refusedTokens: number): void {
  const { pin } = active;
  const window = error.contextWindow ?? Math.floor(refusedTokens * BELOW_REFUSED);
  // A limit on the size of a body says nothing of tokens.
  if (error.rejected === 'bytes' || window >= (pin.config.context_window ?? Infinity)) return;
  active.repin({
    ...pin,
    config: { ...pin.config, context_window: window },
    catalogued: pin.catalogued.filter((key) => key !== 'context_window'),
  });
  active.record.warning(
    `A request overflowed the model's window, which this session now takes to be ${window} tokens.`,
  );
}

/** Leaves out what the provider refuses for good, in a recorded repair. False if there is nothing to leave out. */
export function repair(prefixes: Prefixes, active: ActiveRun, { rejected, message }: ProviderError): boolean {
  if (!rejected) return false;
  const { prefix, record } = active;
  const events = prefixes.eventsOf(active.session.id, prefix);
  if (rejected === 'reasoning') {
    // Any transition leaves out the reasoning before it.
    if (!events.some(({ type, seq }) => type === 'reply' && seq > prefix.view.boundarySeq)) return false;
    record.transition({ kind: 'repair', trigger: `earlier reasoning was refused: ${message}` });
    return true;
  }
  // The newest first: the provider has taken the older ones before.
  const culprit = events.findLast((event) => event.type === 'message' && event.images?.length);
  // An image that got through before is not what made the body too large; the history has grown.
  if (!culprit || (rejected === 'bytes' && culprit.seq < (active.run.state.startSeq ?? 0))) return false;
  record.transition({
    kind: 'repair',
    trigger: `an image of event ${culprit.seq} was refused: ${message}`,
    imagesExcluded: [...prefix.view.imagesExcluded, culprit.seq],
  });
  return true;
}
