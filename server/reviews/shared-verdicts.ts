import type { Environment, JsonObject, Usage } from '../contract/common.ts';
import type { Colour, EvalKind, RecordedFinding } from '../contract/reviews.ts';

/** All of a verdict that may leave the machine: no prompt, file content or command output. */
export interface SharedVerdict {
  /** Random, and the same on every machine that has this verdict. */
  id: string;
  /** 64 hex digits. */
  key: string;
  kind: EvalKind;
  verdict: Colour;
  findings: RecordedFinding[];
  result: JsonObject;
  usage: Usage;
  incremental: boolean;
  /** Where the reviewer's conversation lives. */
  reference: string | null;
  /** The ids of the verdicts for this key that a forced review replaces. */
  supersedes: string[];
  createdAt: number;
}

export interface TeamVerdict extends SharedVerdict {
  publisher: string;
  /** Shown with each check that uses it, such as that teammates disagree. */
  notes: string[];
}

export interface Asker {
  verificationId: string;
  workspace: string;
}

/** How verifications reach verdicts beyond this state folder. */
export interface SharedVerdicts {
  /**
   * Called once for every verification, before it is accepted, with the keys that have no verdict here:
   * possibly none. Gives at most one verdict a key, and these are kept. A SpoolError refuses the verification.
   */
  lookUp(
    keys: string[],
    asker: Asker & { env: Environment | undefined },
  ): Promise<{ verdicts: TeamVerdict[]; warnings: string[] }>;
  /** Called within the write that stores a verdict made here. A command's RED is not passed on. */
  made(verdict: SharedVerdict, asker: Asker): void;
}
