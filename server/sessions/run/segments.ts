import { check } from '../../config/parse.ts';
import { firstSegment, type Segment } from '../../context/history.ts';
import { MANIFEST_VERSION, Manifest } from '../../contract/context.ts';
import { SpoolError } from '../../contract/errors.ts';
import type { EventLog } from '../../store/event-log.ts';

/** What a transition says of itself. The rest goes on as in the segment before. */
export type NewManifest = Pick<Manifest, 'kind' | 'trigger'> & Partial<Manifest>;

export const BY_HAND = 'manual';

/** The segment that a session was in after the event `seq`. A manifest that cannot be read is never guessed at. */
export function segmentAt(log: EventLog, sessionId: string, seq = Infinity): Segment {
  const [event] = log.latest(sessionId, 'transition', 1, seq);
  if (!event) return firstSegment;
  const refuse = (problem: string) =>
    new SpoolError(
      'unreadable_transition',
      `The transition at event ${event.seq} cannot be read: ${problem}`,
      `Upgrade Spool if a newer one wrote it, and send again; or go on from before it with \`spool session fork ${sessionId} --at ${event.seq - 1}\`.`,
    );
  if (event.version !== MANIFEST_VERSION) throw refuse(`its version is ${event.version}, not ${MANIFEST_VERSION}.`);
  const { keepFrom, opening, density, excluded, imagesExcluded, trigger } = check(Manifest, event, refuse);
  const openingWaits = opening !== '' && (trigger === BY_HAND || keepFrom < event.seq);
  return { boundarySeq: event.seq, keepFrom, opening, density, excluded, imagesExcluded, openingWaits };
}

export function nextManifest(log: EventLog, sessionId: string, step: number, given: NewManifest): Manifest {
  const { boundarySeq, openingWaits, ...before } = segmentAt(log, sessionId);
  return { version: MANIFEST_VERSION, step, stallCount: 0, checkpoints: [], ...before, ...given };
}
