import { EventEmitter } from 'node:events';
import type { DoctorCheck } from '../contract/daemon.ts';
import type { VerificationSummary } from '../contract/reviews.ts';
import type { Executor } from '../queue/queue.ts';
import type { Role } from '../sessions/role.ts';

export class Reviews extends EventEmitter<{ change: [verification: VerificationSummary] }> {
  readonly role = { sessionNamed: (_name) => undefined } as Role;
  readonly executors: Record<string, Executor> = {};
  constructor(_parts: object) {
    super();
  }
  resume(): void {}
  examine(): DoctorCheck[] {
    return [];
  }
}
