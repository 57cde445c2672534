import { useAction, useQuery } from '../hooks.ts';
import { Ago, Heading, Scroll, Section } from '../parts/layout.tsx';
import { Empty, Loaded, Note, ProblemNote } from '../parts/notes.tsx';
import { Badge } from '../parts/status.tsx';
import { countsText, folderName, joined, spent } from '../words.ts';
import { ArtifactGraph } from './artifact-graph.tsx';
import { CheckCard } from './check.tsx';
import { nameOf } from './verifications.tsx';

export function VerificationView({ id }: { id: string }) {
  const query = useQuery(
    (client) => client.call('GET /v1/verifications/:id', { params: { id } }),
    [id],
    ['verification'],
  );
  const action = useAction();
  const cancel = () => action.run((client) => client.call('POST /v1/verifications/:id/cancel', { params: { id } }));
  return (
    <Scroll>
      <Loaded query={query}>
        {(verification) => {
          const { kind, workspace, status, usage, saved, warnings, checks, createdAt } = verification;
          const costs = joined(spent(usage) && `spent ${spent(usage)}`, spent(saved) && `reuse saved ${spent(saved)}`);
          return (
            <>
              <Heading
                title={
                  <>
                    {nameOf(verification)} <Badge status={status} />
                  </>
                }
                about={
                  <span title={workspace}>
                    {joined(folderName(workspace), countsText(verification), costs)} · <Ago at={createdAt} />
                  </span>
                }
                actions={
                  status === 'RUNNING' && (
                    <button type="button" onClick={cancel}>
                      Cancel
                    </button>
                  )
                }
              />
              <ProblemNote error={action.error} />
              {warnings.map((warning) => (
                <Note key={warning} tone="warn" message={warning} />
              ))}
              {kind === 'verify' && <ArtifactGraph workspace={workspace} checks={checks} />}
              {checks.length === 0 ? (
                <Empty icon="verify" title="No checks" text="There was nothing to look at." />
              ) : (
                <Section title="Checks">
                  {checks.map((check) => (
                    <CheckCard key={check.id} check={check} workspace={workspace} onChange={query.reload} />
                  ))}
                </Section>
              )}
            </>
          );
        }}
      </Loaded>
    </Scroll>
  );
}
