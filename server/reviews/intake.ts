import { commandClaim } from '../config/trust.ts';
import type { Environment } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { Verification } from '../contract/reviews.ts';
import type { Pin } from '../contract/settings.ts';
import { splitModel } from '../providers/endpoint.ts';
import { placeOf, repositoryOf } from '../sessions/session-table.ts';
import { randomId } from '../store/hash.ts';
import { findWorkspace } from '../workspace/root.ts';
import { requireRepository } from './base-commit.ts';
import { confine } from './confinement.ts';
import { ownerOfVerification } from './names.ts';
import type { Parts } from './parts.ts';
import { ArtifactPlanner } from './plan-artifacts.ts';
import { ChangePlanner } from './plan-change.ts';
import { Reuse } from './reuse.ts';
import { expectedUsd } from './spending.ts';
import { type Subject, takeSubject } from './subject.ts';
import type { Means, Plan, Planned, Request, Reviewer } from './task.ts';
import type { NewCheck } from './verification-table.ts';
import type { Verifier } from './verifier.ts';

function requireCoherent(request: Request): void {
  const refuse = (flags: string) =>
    new SpoolError('invalid_request', `${flags} contradict each other.`, 'Give one of them.');
  if (request.force && request.reuseOnly) throw refuse('--force and --reuse-only');
  if (request.kind === 'review' && request.staged && request.commit !== undefined)
    throw refuse('--staged and --commit');
}

/** Turns a request into a stored verification, or refuses it before anything is run or paid for. */
export class Intake {
  /** The verifications that keep a snapshot and have no row yet. */
  readonly arriving = new Set<string>();

  constructor(
    private readonly parts: Parts,
    private readonly verifier: Verifier,
  ) {}

  async accept({ env, ...asked }: Request): Promise<Verification> {
    const { store, table, snapshots } = this.parts;
    const request: Request = { ...asked, workspace: findWorkspace(asked.workspace).root };
    requireCoherent(request);
    const id = `ver_${randomId().slice(0, 12)}`;
    this.arriving.add(id);
    try {
      if (request.kind === 'review') await requireRepository(request.workspace);
      const subject = await takeSubject(this.parts, request, env, ownerOfVerification(id));
      const planned = await this.plan(request, subject);
      const { snapshot, denyRead, dismissals, name } = subject;
      const plan: Plan = { request, subject: planned.subject ?? name, snapshot, denyRead, dismissals };
      const { checks: unconfined, warnings } = await new Reuse(this.parts).find(plan, planned, env);
      const checks = await confine(this.parts, plan, unconfined);
      const means = await this.meansFor(request.dryRun || request.reuseOnly ? [] : checks, planned.pins, subject, {
        ...request,
        env,
      });
      return store.write(() => {
        table.insert(id, plan, means, [...planned.warnings, ...warnings], checks);
        return this.verifier.begin(id, env);
      });
    } catch (error) {
      await snapshots.release(ownerOfVerification(id));
      throw error;
    } finally {
      this.arriving.delete(id);
    }
  }

  private plan(request: Request, subject: Subject): Promise<Planned> {
    const { snapshots, inputs, verdicts } = this.parts;
    return request.kind === 'verify'
      ? new ArtifactPlanner(inputs, subject).plan(request.select)
      : new ChangePlanner(snapshots, inputs, verdicts, subject).plan(request);
  }

  /** Only what has to run needs trust or a key. */
  private async meansFor(checks: NewCheck[], pins: Pin[], subject: Subject, request: Request): Promise<Means> {
    const { env, trust: trusted } = request;
    const { trust, sender, environments } = this.parts;
    const tasks = checks.flatMap(({ task, found }) => (task && !found ? [task] : []));
    const commands = tasks.filter((task) => task.kind === 'command');
    const claims = commands.map(({ keyPath, command }) => commandClaim(keyPath, command));
    if (!trusted) trust.require(repositoryOf(placeOf(subject.workspace)), claims, subject.projectFile);
    const reviewers: Record<number, Reviewer> = {};
    for (const [number, pin] of pins.entries()) {
      if (!tasks.some((task) => task.kind === 'agent' && task.reviewer === number)) continue;
      const route = sender.routeFor(splitModel(pin.config.model).provider, env);
      reviewers[number] = { pin, route, expectedUsd: await expectedUsd(pin, request) };
    }
    return { reviewers, env: commands.length > 0 ? environments.scrub(env ?? (process.env as Environment)) : {} };
  }
}
