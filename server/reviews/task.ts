import type { Environment, JsonObject } from '../contract/common.ts';
import type { EvalKind, Priority, ReviewRequest, VerifyRequest } from '../contract/reviews.ts';
import type { Pin } from '../contract/settings.ts';
import type { Route } from '../providers/credentials.ts';
import { sha256 } from '../store/hash.ts';
import type { Policy } from '../workspace/sandbox/rules.ts';
import type { Snapshot } from '../workspace/snapshots/snapshots.ts';
import type { Criteria } from './answer.ts';
import type { Dismissals } from './dismissals.ts';
import type { AnchoredFinding } from './finding-ids.ts';
import type { Scope } from './inputs.ts';

interface TaskOfAnyKind {
  scope: Scope;
  /** Of the scope's files. */
  digest: string;
  /** All in its key that is not a file. */
  settings: JsonObject;
}

export interface AgentTask extends TaskOfAnyKind, Criteria {
  kind: 'agent';
  instruction: string;
  /** Its place in the verification's `reviewers`. */
  reviewer: number;
  /** Set for a part of a change. Its reviewer is shown the diff, and may read the whole snapshot. */
  part?: { diff: string; diffHash: string; diffKey: string; earlier: AnchoredFinding[] };
}

export interface CommandTask extends TaskOfAnyKind {
  kind: 'command';
  command: string[];
  timeout: string;
  mutex?: string | undefined;
  /** Where spool.toml declares the command. */
  keyPath: string;
  /** The tracked files of its scope that no snapshot holds, each as its path and version. */
  denied: [string, string][];
  confinement?: Confinement;
  /** The working tree lacks the commit's files, so it would run without the ignored ones. */
  inCopy?: boolean;
}

/** The sandbox for a command that is about to run an agent's edits. */
export type Confinement = Omit<Policy, 'root' | 'background'>;

export interface HumanTask extends TaskOfAnyKind {
  kind: 'human';
  instruction: string;
}

/** What it takes to give a check its verdict. */
export type Task = AgentTask | CommandTask | HumanTask;

export const partOf = (task: Task | undefined) => (task?.kind === 'agent' ? task.part : undefined);

export const keyOf = (evalId: string, { settings, digest }: Pick<Task, 'settings' | 'digest'>): string =>
  sha256(JSON.stringify([evalId, settings, digest]));

export const isSameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

export interface PlannedCheck {
  eval: string;
  kind: EvalKind;
  key: string;
  /** The numbers of earlier checks, from 1. */
  waitsFor: number[];
  /** Absent if it cannot be reviewed. Its notes say why. */
  task?: Task;
  notes: string[];
}

export const DEFAULT_RED_AT: Priority = 'P1';

export type Request =
  ({ kind: 'verify'; confinement?: Confinement | undefined } & VerifyRequest) | ({ kind: 'review' } & ReviewRequest);

/** What a verification was asked, and of which files. */
export interface Plan {
  /** Without the caller's environment. */
  request: Request;
  subject: string;
  snapshot: Snapshot;
  denyRead: string[];
  /** Those of the commit that is checked. Otherwise the working tree's apply, as they are at each reading. */
  dismissals?: Dismissals | undefined;
}

export const isOfWorkingTree = (request: Request): boolean =>
  request.commit === undefined && !(request.kind === 'review' && request.staged);

export interface Planned {
  /** In place of the subject's own name. */
  subject?: string;
  checks: PlannedCheck[];
  pins: Pin[];
  warnings: string[];
}

export interface Reviewer {
  pin: Pin;
  route: Route;
  /** What one review is expected to cost, until some have been seen. */
  expectedUsd: number;
}

/** What a verification needs to start its checks, also after a restart. It holds no secret. */
export interface Means {
  reviewers: Record<number, Reviewer>;
  env: Environment;
}

/** All that an attempt needs, as it may outlive the verification that started it. */
export interface Job<Kind extends Task = Task> {
  eval: string;
  key: string;
  task: Kind;
  workspace: string;
  tree: string;
  denyRead: string[];
  forced: boolean;
  /** The findings of the eval's last verdict, whose ids are kept. */
  earlier: AnchoredFinding[];
  /** How many re-reviews of a diff lead up to this one, itself included. 0 for a full review. */
  chain: number;
  unshown: Unshown;
}

/** The files whose content is not in a reviewer's first message. */
export interface Unshown {
  /** Those under review, which it must read to their end. */
  toRead: { path: string; lines: number }[];
  /** Those of other artifacts, which it may look up. */
  references: string[];
  binary: string[];
}

export const ALL_SHOWN: Unshown = { toRead: [], references: [], binary: [] };
