import { writeFiles } from '../support/files.ts';
import { initRepository } from '../support/git.ts';
import { agent, declaring } from '../support/reviews.ts';

/** The main workspace of the fixtures. Their verdicts are of these very files. */
export const files = {
  'AGENTS.md': 'Be careful.\n',
  'good/a.txt': 'fine\n',
  'bad/b.txt': 'BUG\n',
  'spool.toml': `sandbox.allow_hosts = ["example.test"]\n${declaring({
    good: { review: agent(), look: { kind: 'human' } },
    bad: { review: agent() },
  })}`,
};

/** A repository with one change to review. Its reviewer searches for "aardvark", and sees nothing else of `other`. */
export function makeChange(folder: string, other: string): void {
  writeFiles(folder, { 'other.txt': other });
  writeFiles(initRepository(folder, {}), { 'new.txt': 'aardvark\n' });
}

/** They stand in the prefixes, so they are the same on any machine. */
export const workspaces = {
  main: '/tmp/spool-fixture',
  other: '/tmp/spool-fixture-other',
  change: '/tmp/spool-fixture-change',
};

/** What a fixture has in place of all that was particular to the machine that wrote it. */
export const standIns = {
  model: 'http://model.invalid',
  issuer: 'http://issuer.invalid',
  team: 'http://team.invalid',
  daemon: 'http://daemon.invalid',
  daemonToken: 'token-of-the-daemon',
  /** No system gives one so high. */
  pid: '2147483647',
  boot: 'an-earlier-boot',
  mark: 'mark-of-the-command',
};

export const teamTokenOf = (name: string): string => `spool_team_${name}`;

/** What a test needs to know beside what was stored. */
export interface Contents {
  writtenAt: number;
  /** How many events each session has. */
  sessions: Record<string, number>;
  /** The last request of some sessions, less its closing brackets. */
  prefixes: { sessionId: string; length: number; sha256: string }[];
  approvalId: string;
  queuedRunId: string;
  /** Its command was running when the daemon died. */
  cutRunId: string;
  /** It waits out a rate limit, and has a caller's environment. */
  pausedRunId: string;
  /** It ran `seq -s, 4000`, and was shown only the ends. */
  output: { sessionId: string; id: string };
  lockedSessionId: string;
  /** It wrote made.txt, which was undone. */
  undoneSessionId: string;
  loggedOutPageId: string;
  /** This installation, as the issuer knows it. */
  hostId: string;
  /** The state folder's files, less the database. */
  texts: Record<string, string>;
  base64: Record<string, string>;
}
