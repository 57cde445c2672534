import type { Pin } from '../contract/settings.ts';
import type { SessionRecord } from './session-table.ts';

export interface ChangingCall {
  sessionId: string;
  runId: string;
  step: number;
  callId: string;
}

/** What sessions changed in their workspaces. */
export class Changes {
  constructor(_parts: object) {}

  async before(
    _call: ChangingCall,
    _paths: string[] | undefined,
    _in: { session: SessionRecord; pin: Pin },
  ): Promise<void> {}

  /** Fingerprints of the workspace, equal whenever it is in the same state. */
  async after(
    _call: ChangingCall,
    _in: { session: SessionRecord; pin: Pin },
  ): Promise<{ before: string; after: string } | undefined> {
    return undefined;
  }

  async changedFiles(_session: SessionRecord): Promise<string[]> {
    return [];
  }

  /** At the daemon's start, and after a session is removed. */
  async collect(): Promise<void> {}
}
