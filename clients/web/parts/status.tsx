import type { CheckStatus, Run, VerificationStatus } from '../../sdk/portable.ts';
import { useLive } from '../hooks.ts';
import { sentenceCase } from '../words.ts';

type Status = CheckStatus | VerificationStatus | Run['status'];

const tones: Partial<Record<Uppercase<Status>, string>> = {
  GREEN: 'good',
  DONE: 'good',
  RED: 'bad',
  ERROR: 'bad',
  FAILED: 'bad',
  WAITING: 'warn',
  INCOMPLETE: 'warn',
  RUNNING: 'busy',
};

export const toneOf = (status: Status): string => tones[status.toUpperCase() as Uppercase<Status>] ?? 'plain';

export const Badge = ({ status }: { status: Status }) => (
  <span class={`badge ${toneOf(status)}`}>
    <span class="dot" />
    {status === 'GREEN' || status === 'RED' ? status : sentenceCase(status)}
  </span>
);

export function SessionDot({ id }: { id: string }) {
  const status = useLive().runs.find(({ sessionId }) => sessionId === id)?.status;
  return <span class={`dot ${status ? toneOf(status) : 'idle'}`} title={status} />;
}
