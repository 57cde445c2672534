import type { Environment } from '../contract/common.ts';
import type { SharedVerdict, TeamAnswer, Wanted } from '../contract/team-store.ts';

/** How verifications reach verdicts beyond this state folder. */
export interface SharedVerdicts {
  /** Called once for every verification, with all its keys, before it is accepted. A SpoolError refuses it. */
  lookUp(wanted: Wanted[], asker: { workspace: string; env: Environment | undefined }): Promise<TeamAnswer>;
  /** Called within the write that stores a verdict made here. A command's RED is not passed on. */
  made(verdict: SharedVerdict, origin: { workspace: string; forced: boolean }): void;
  /** Awaited before a verification ends, so that CI does not exit with verdicts unsent. Gives warnings. */
  sent(workspace: string): Promise<string[]>;
}
