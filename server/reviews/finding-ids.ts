import type { RecordedFinding } from '../contract/reviews.ts';
import { sha256 } from '../store/hash.ts';

/** A finding with the hash of its line's text, by which it is known again when the line has moved. */
export interface AnchoredFinding extends RecordedFinding {
  anchor: string;
}

export type ReportedFinding = Omit<RecordedFinding, 'id'> & { id?: string | null | undefined };

/** The share of their words that two titles must have in common to be about the same problem. */
const SAME_PROBLEM = 0.5;

const anchorOf = (line = ''): string => sha256(line.replace(/\s+/g, '')).slice(0, 16);
const wordsOf = (title: string): string[] => title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [title];

/** Whether the line that a finding was about has been rewritten or removed. */
export const isGone = ({ path, anchor }: AnchoredFinding, linesOf: (path: string) => string[]): boolean =>
  !linesOf(path).some((line) => anchorOf(line) === anchor);

function likeness(a: string, b: string): number {
  const [left, right] = [new Set(wordsOf(a)), new Set(wordsOf(b))];
  return [...left].filter((word) => right.has(word)).length / Math.max(left.size, right.size);
}

/**
 * A new finding's id comes from its eval, file, title and the text of its line, so every machine gives it the
 * same one. A finding that an earlier review had keeps that id, even if it is reworded or its line was edited.
 * A dismissal goes with the id, so when in doubt a finding is a new one.
 */
export function identify(
  scope: string,
  reported: ReportedFinding[],
  linesOf: (path: string) => string[],
  earlier: AnchoredFinding[],
): AnchoredFinding[] {
  const findings = reported.map((each) => ({ ...each, anchor: anchorOf(linesOf(each.path)[each.line - 1]) }));
  type Reported = (typeof findings)[number];
  const sameLine = (now: Reported, then: AnchoredFinding) => now.path === then.path && now.anchor === then.anchor;
  const surestFirst: ((now: Reported, then: AnchoredFinding) => boolean)[] = [
    (now, then) => now.id === then.id,
    (now, then) => sameLine(now, then) && likeness(now.title, then.title) === 1,
    (now, then) => sameLine(now, then) && likeness(now.title, then.title) >= SAME_PROBLEM,
    (now, then) =>
      now.path === then.path &&
      likeness(now.title, then.title) === 1 &&
      (now.line === then.line || isGone(then, linesOf)),
  ];

  const ids = new Map<Reported, string>();
  const taken = new Set<string>();
  const assign = (finding: Reported, id: string) => {
    ids.set(finding, id);
    taken.add(id);
    return id;
  };
  for (const isSame of surestFirst) {
    for (const finding of findings.filter((each) => !ids.has(each))) {
      const match = earlier.find((then) => !taken.has(then.id) && isSame(finding, then));
      if (match) assign(finding, match.id);
    }
  }
  const newId = ({ path, anchor, title }: Reported): string => {
    for (let twin = 0; ; twin++) {
      const id = sha256(JSON.stringify([scope, path, anchor, wordsOf(title), twin])).slice(0, 12);
      if (!taken.has(id)) return id;
    }
  };
  return findings.map((finding) => {
    const { priority, path, line, title, detail, anchor } = finding;
    return { id: ids.get(finding) ?? assign(finding, newId(finding)), priority, path, line, title, detail, anchor };
  });
}
