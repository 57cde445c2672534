import { SpoolError } from '../contract/errors.ts';
import type { PlacedFinding } from '../contract/reviews.ts';
import { findWorkspace } from '../workspace/root.ts';
import { readDismissals, recordDismissal, withDismissal } from './dismissals.ts';
import { placeOfCheck } from './names.ts';
import type { Parts } from './parts.ts';
import type { Verifier } from './verifier.ts';

const compare = (a: string, b: string): number => Number(a > b) - Number(a < b);

/** The findings that stand in a workspace: those of each eval's latest verdict, and of the latest review. */
export class Findings {
  constructor(
    private readonly parts: Parts,
    private readonly verifier: Verifier,
  ) {}

  /** Gravest first. */
  list(folder: string, withDismissed = false): PlacedFinding[] {
    const { verdicts, projects } = this.parts;
    const { root } = findWorkspace(folder);
    const dismissals = readDismissals(root);
    const { artifacts } = projects.current(root);
    const declared = new Set(
      Object.entries(artifacts).flatMap(([artifact, { evals }]) =>
        Object.keys(evals).map((name) => `${artifact}/${name}`),
      ),
    );
    const byId = new Map<string, PlacedFinding>();
    for (const { kind, eval: evalId, verdictId, checkId, redAt } of verdicts.allLatest(root)) {
      const verdict = (kind === 'review' || declared.has(evalId)) && verdicts.find(verdictId);
      if (!verdict) continue;
      const place = { eval: evalId, checkId, verificationId: placeOfCheck(checkId)?.verificationId ?? '' };
      for (const finding of verdict.shared.findings) {
        byId.set(finding.id, { ...withDismissal(finding, redAt, dismissals), ...place, sessionId: verdict.sessionId });
      }
    }
    return [...byId.values()]
      .filter(({ dismissed }) => withDismissed || !dismissed)
      .sort((a, b) => compare(a.priority, b.priority) || compare(a.path, b.path) || a.line - b.line);
  }

  /** `name` is an id, or a unique start of one. */
  named(folder: string, name: string): PlacedFinding {
    const [finding, ...others] = this.list(folder, true).filter(({ id }) => name && id.startsWith(name));
    if (finding && others.length === 0) return finding;
    throw finding
      ? new SpoolError('invalid_request', `"${name}" starts the ids of several findings.`, 'Give more of the id.')
      : new SpoolError('not_found', `There is no finding "${name}" in this workspace.`, '`spool findings` lists them.');
  }

  dismiss(folder: string, name: string, reason: string): PlacedFinding {
    const { table, views } = this.parts;
    const { root } = findWorkspace(folder);
    const finding = this.named(root, name);
    recordDismissal(root, finding, reason);
    if (table.find(finding.verificationId)) views.announce(views.standing(finding.verificationId));
    const newestOpen = table.open().find(({ workspace }) => workspace === root);
    if (newestOpen) this.verifier.wake(newestOpen.id);
    return this.named(root, finding.id);
  }
}
