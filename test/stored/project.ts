import { agent, declaring } from '../support/reviews.ts';

/** The workspace of the stored state folders. Their verdicts are of these very files. */
export const files = {
  'AGENTS.md': 'Be careful.\n',
  'good/a.txt': 'fine\n',
  'bad/b.txt': 'BUG\n',
  'spool.toml': `sandbox.allow_hosts = ["example.test"]\n${declaring({
    good: { review: agent(), look: { kind: 'human' } },
    bad: { review: agent() },
  })}`,
};

/** What a test needs to know beside the SQL. */
export interface Contents {
  workspace: string;
  /** How many events each session has. */
  sessions: Record<string, number>;
  /** The last request of some sessions, less its closing brackets. */
  prefixes: { sessionId: string; length: number; sha256: string }[];
  approvalId: string;
  queuedRunId: string;
}
