import type { Approval, PlacedCheck } from '../../sdk/portable.ts';
import { type Query, useLive, useQuery } from '../hooks.ts';
import { ApprovalCard } from '../parts/approval.tsx';
import { Ago, Section, View } from '../parts/layout.tsx';
import { Empty, Note, ProblemNote } from '../parts/notes.tsx';
import { hrefOf } from '../place.ts';
import { folderName, shortId, titleOf } from '../words.ts';
import { Signoff } from './check.tsx';

function Origin({ sessionId: id, workspace, createdAt }: Approval) {
  const { data } = useQuery((client) => client.call('GET /v1/sessions/:id', { params: { id } }), [id]);
  return (
    <p class="muted">
      <a href={hrefOf(`sessions/${id}`)}>{data ? titleOf(data) : shortId(id)}</a> ·{' '}
      <span title={workspace}>{folderName(workspace)}</span> · <Ago at={createdAt} />
    </p>
  );
}

export function Inbox({ signoffs }: { signoffs: Query<PlacedCheck[]> }) {
  const { approvals, stuckRuns, connection } = useLive();
  const checks = signoffs.data ?? [];
  const isClear = connection !== 'connecting' && approvals.length + stuckRuns.length + checks.length === 0;
  return (
    <View title="Needs you" about="Work that waits for a person, in every workspace.">
      <ProblemNote error={signoffs.error} />
      {isClear && (
        <Empty icon="check" title="Nothing needs you" text="Approvals and sign-offs appear here as they come." />
      )}
      {approvals.length > 0 && (
        <Section title="Approvals">
          {approvals.map((approval) => (
            <ApprovalCard key={approval.id} approval={approval}>
              <Origin {...approval} />
            </ApprovalCard>
          ))}
        </Section>
      )}
      {checks.length > 0 && (
        <Section title="Sign-offs">
          {checks.map((check) => (
            <div key={check.id} class="card asking stack" tabIndex={-1}>
              <div>
                <h3>{check.eval}</h3>
                <p class="muted">
                  <a href={hrefOf(`verifications/${check.verificationId}`)}>Open the verification</a> ·{' '}
                  <span title={check.workspace}>{folderName(check.workspace)}</span>
                </p>
              </div>
              {check.notes.map((note) => (
                <p key={note}>{note}</p>
              ))}
              <Signoff checkId={check.id} />
            </div>
          ))}
        </Section>
      )}
      {stuckRuns.length > 0 && (
        <Section title="Runs that cannot go on">
          {stuckRuns.map(({ id, sessionId, preview, waitingFor }) => (
            <div key={id} class="card stack" tabIndex={-1}>
              <h3>{sessionId ? <a href={hrefOf(`sessions/${sessionId}`)}>{preview}</a> : preview}</h3>
              {waitingFor && <Note tone="warn" {...waitingFor} />}
            </div>
          ))}
        </Section>
      )}
    </View>
  );
}
