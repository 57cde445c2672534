import { EventEmitter } from 'node:events';
import { projectFile } from '../config/projects.ts';
import type { Artifact, VerificationSummary } from '../contract/reviews.ts';
import type { Executor } from '../queue/queue.ts';
import { findWorkspace } from '../workspace/root.ts';
import { Attempts } from './attempts.ts';
import { Checkouts } from './checkouts.ts';
import { Collector } from './collector.ts';
import { COMMAND_KIND, CommandExecutor } from './command-executor.ts';
import { Findings } from './findings.ts';
import { Fixes } from './fixes.ts';
import { Graph } from './graph.ts';
import { Inputs } from './inputs.ts';
import { Intake } from './intake.ts';
import type { Ground, Parts } from './parts.ts';
import { ReviewerRole } from './role.ts';
import { Signoffs } from './signoffs.ts';
import { UnseenFiles } from './unseen-files.ts';
import { Verdicts } from './verdicts.ts';
import { VerificationTable } from './verification-table.ts';
import { Verifier } from './verifier.ts';
import { VerificationViews } from './views.ts';

/** The parts of reviews, wired together. `change` fires after the commit. */
export class Reviews extends EventEmitter<{ change: [verification: VerificationSummary] }> {
  readonly verdicts: Verdicts;
  readonly views: VerificationViews;
  readonly verifier: Verifier;
  readonly intake: Intake;
  readonly signoffs: Signoffs;
  readonly findings: Findings;
  readonly fixes: Fixes;
  readonly collector: Collector;
  readonly role: ReviewerRole;
  readonly executors: Record<string, Executor>;
  private readonly parts: Parts;

  constructor(ground: Ground) {
    super();
    this.setMaxListeners(0);
    const { home, store, snapshots, sessions, team, logger } = ground;
    const referenceOf = (sessionId: string) => `${sessions.referencePrefix}/${sessionId}`;
    const verdicts = new Verdicts(store, team);
    const table = new VerificationTable(store, verdicts);
    const inputs = new Inputs(snapshots);
    const views = new VerificationViews(store, table, verdicts, referenceOf);
    const parts: Parts = {
      ...{ ...ground, verdicts, table, inputs, views, referenceOf },
      attempts: new Attempts(store, table),
      checkouts: new Checkouts(home, snapshots, inputs),
      unseen: new UnseenFiles(home, store, snapshots),
      onFault: (err) => logger.error({ err }, 'review fault'),
    };
    this.parts = parts;
    this.verdicts = verdicts;
    this.views = views.on('change', (verification) => this.emit('change', verification));
    this.verifier = new Verifier(parts);
    this.intake = new Intake(parts, this.verifier);
    this.signoffs = new Signoffs(parts, this.verifier);
    this.findings = new Findings(parts, this.verifier);
    this.fixes = new Fixes(parts, this.findings, this.intake);
    this.collector = new Collector(parts, this.verifier, this.intake);
    this.role = new ReviewerRole(parts, this.collector);
    this.executors = { [COMMAND_KIND]: new CommandExecutor(parts) };
  }

  artifacts(folder: string): Artifact[] {
    const { root } = findWorkspace(folder);
    return new Graph(this.parts.projects.current(root).artifacts, projectFile(root)).present();
  }

  /** Carries on with what the last daemon left. */
  resume(): void {
    void this.parts.checkouts.sweep();
    this.verifier.resume();
    this.fixes.resume();
  }

  /** Starts nothing more. What is unfinished goes on at the next start. */
  stop(): void {
    this.verifier.stop();
  }
}
