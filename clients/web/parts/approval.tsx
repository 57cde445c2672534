import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Approval, ApprovalAnswer } from '../../sdk/portable.ts';
import { unmasked } from '../../sdk/unmasked.ts';
import { useAction } from '../hooks.ts';
import { ProblemNote } from './notes.tsx';

export function ApprovalCard({ approval, children }: { approval: Approval; children?: ComponentChildren }) {
  const { id, question, subject, rule } = approval;
  const [reason, setReason] = useState('');
  const action = useAction();
  const answer = (body: ApprovalAnswer) =>
    action.run((client) => client.call('POST /v1/approvals/:id', { params: { id }, body }));
  const deny = (event: Event) => {
    event.preventDefault();
    answer({ decision: 'deny', reason: reason.trim() || undefined });
  };
  return (
    <form class="card asking stack" aria-label="Approval" tabIndex={-1} onSubmit={deny}>
      <div>
        <h3>{question}</h3>
        {children}
      </div>
      <pre>{unmasked(subject)}</pre>
      <fieldset class="actions" disabled={action.isBusy}>
        <button type="button" class="primary" onClick={() => answer({ decision: 'once' })}>
          Allow once
        </button>
        {rule !== null && (
          <button type="button" title={unmasked(rule)} onClick={() => answer({ decision: 'always' })}>
            Always allow {rule !== subject && <code>{unmasked(rule)}</code>}
          </button>
        )}
        <input
          class="grow"
          aria-label="Reason to deny"
          placeholder="Reason to deny (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        <button type="submit">Deny</button>
      </fieldset>
      <ProblemNote error={action.error} />
    </form>
  );
}
