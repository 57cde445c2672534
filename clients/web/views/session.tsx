import { Conversation } from '../conversation/conversation.tsx';
import { useQuery } from '../hooks.ts';
import { UsageCharts } from '../parts/chart.tsx';
import { Figures, Heading, Scroll } from '../parts/layout.tsx';
import { Loaded, ProblemNote } from '../parts/notes.tsx';
import { Changes } from '../parts/patch.tsx';
import { hrefOf } from '../place.ts';
import {
  cost,
  counted,
  duration,
  folderName,
  joined,
  percent,
  sentenceCase,
  titleOf,
  tokens,
  totalTokens,
  usageText,
} from '../words.ts';

const tabs = ['conversation', 'changes', 'usage'];

function SessionUsage({ id }: { id: string }) {
  const summary = useQuery((client) => client.call('GET /v1/sessions/:id/summary', { params: { id } }), [id], ['run']);
  return (
    <Loaded query={summary}>
      {({ usage, steps, cacheHitRate, durationMs, toolCalls, recentSteps }) => (
        <>
          <Figures
            of={[
              ['Tokens', tokens(totalTokens(usage)), `${tokens(usage.outputTokens)} of output`],
              ['Cache hit rate', percent(cacheHitRate), `${tokens(usage.cacheReadTokens)} tokens read`],
              ['Cost', usage.costUsd === null ? 'Unknown' : cost(usage.costUsd), 'with its sub-agents'],
              ['Running time', duration(durationMs), counted(steps, 'step')],
            ]}
          />
          <div class="charts">
            <UsageCharts per="step" points={recentSteps.map(({ step, usage }) => ({ label: `Step ${step}`, usage }))} />
            <div class="card tools">
              <h3>Tool calls</h3>
              {Object.keys(toolCalls).length === 0 && <p class="blank muted">None yet</p>}
              {Object.entries(toolCalls).map(([name, { calls, failed }]) => (
                <p key={name}>
                  <code class="grow">{name}</code>
                  {failed > 0 && <span class="bad">{failed} failed</span>}
                  <b>{calls}</b>
                </p>
              ))}
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}

export function SessionView({ id, query }: { id: string; query: URLSearchParams }) {
  const { data: session, error } = useQuery(
    (client) => client.call('GET /v1/sessions/:id', { params: { id } }),
    [id],
    ['run'],
  );
  if (!session) {
    return (
      <Scroll>
        <ProblemNote error={error} />
      </Scroll>
    );
  }
  const tab = tabs.find((name) => name === query.get('tab')) ?? 'conversation';
  const source = session.parentId ?? session.forkedFrom?.sessionId;
  const about = (
    <>
      <span title={session.workspace}>
        {joined(folderName(session.workspace), session.worktree?.branch, session.model, usageText(session.usage))}
      </span>
      {source && (
        <>
          {' · '}
          <a href={hrefOf(`sessions/${source}`)}>{session.parentId ? 'Parent session' : 'Forked from'}</a>
        </>
      )}
    </>
  );
  const links = (
    <nav class="tabs" aria-label="Views of the session">
      {tabs.map((name) => (
        <a key={name} href={hrefOf(`sessions/${id}`, { tab: name })} aria-current={name === tab}>
          {sentenceCase(name)}
        </a>
      ))}
    </nav>
  );
  return (
    <>
      <div class="bar">
        <Heading title={titleOf(session)} about={about} actions={links} />
      </div>
      {tab === 'conversation' ? (
        <Conversation session={session} seq={Number(query.get('seq'))} takesFocus={query.has('ask')} />
      ) : (
        <Scroll>{tab === 'usage' ? <SessionUsage id={session.id} /> : <Changes sessionId={session.id} />}</Scroll>
      )}
    </>
  );
}
