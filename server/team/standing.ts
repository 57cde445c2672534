import { filedUnder, type SharedVerdict, type TeamAnswer, type Wanted } from '../contract/team-store.ts';

/** `publisher` is absent from a verdict that was made here and is not published yet. */
export type Candidate = SharedVerdict & { publisher?: string };

function unsuperseded(candidates: Candidate[]): Candidate[] {
  const superseded = new Set(candidates.flatMap(({ supersedes }) => supersedes));
  return candidates.filter(({ id }) => !superseded.has(id));
}

/** Of one key's live verdicts, RED stands. Among equals it is our own, whose conversation is here, else the newest. */
function settle(live: Candidate[], ownId: string | undefined): { stands?: Candidate; notes: string[] } {
  const red = live.filter(({ verdict }) => verdict === 'RED');
  const green = live.filter(({ verdict }) => verdict === 'GREEN');
  const equals = red.length > 0 ? red : green;
  const stands = equals.find(({ id }) => id === ownId) ?? equals.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  if (red.length === 0 || green.length === 0) return { stands, notes: [] };

  const names = (side: Candidate[]) => [...new Set(side.map(({ publisher = 'you' }) => publisher))].join(', ');
  const note = `Verdicts disagree: RED from ${names(red)}, GREEN from ${names(green)}.`;
  return { stands, notes: [`${note} RED stands until a review with --force supersedes it.`] };
}

/** Which verdict stands for each key, of those that are `known` of the team and the check's own. */
export async function settleAll(wanted: Wanted[], known: Candidate[], warnings: string[]): Promise<TeamAnswer> {
  const filed = new Map<string, Candidate[]>(wanted.map((check) => [check.filedUnder, []]));
  for (const candidate of known) filed.get(filedUnder(candidate))?.push(candidate);

  const answer: TeamAnswer = { verdicts: [], notes: new Map(), warnings };
  for (const check of wanted) {
    const { key, kind, own } = check;
    const [fitting, ignored]: [Candidate[], Candidate[]] = [[], []];
    for (const other of filed.get(check.filedUnder) ?? []) {
      // The kind matters: without it, the scope `publish` could stand in for a sign-off.
      const fits = other.id === own?.id || (other.kind === kind && (await check.accepts(other)));
      (fits ? fitting : ignored).push(other);
    }
    if (own && !fitting.some(({ id }) => id === own.id)) fitting.push(own);
    const live: Candidate[] = [];
    for (const other of unsuperseded(fitting))
      if (other.key === key || (await check.carriesOver(other))) live.push(other);

    const { stands, notes } = settle(live, own?.id);
    notes.push(
      ...ignored.map(({ publisher = 'you' }) => `Ignored a verdict from ${publisher} that this eval cannot give.`),
    );
    if (notes.length > 0) answer.notes.set(key, notes);
    if (stands && stands.id !== own?.id) answer.verdicts.push({ publisher: 'you', ...stands, key });
  }
  return answer;
}
